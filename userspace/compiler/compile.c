/* SPDX-License-Identifier: MIT */
/* The order of the passes from optimised IR to machine code. */
#include "compiler/backend/mir.h"
#include "compiler/passes.h"

/* With no more registers than this, a core runs as many threads as it can. */
#define FULL_OCCUPANCY_HALVES 104
#define MAX_LOWERING_ROUNDS 16
#define MAX_LEVELS 65000 /* r0l counts them in 16 bits, and lowering adds a few */

static bool check(struct ir_shader *shader, struct error *error)
{
	unsigned levels = 0;

	if (!ir_validate(shader, error))
		return error_prefix(error, "invalid IR: ");
	ir_foreach(instr, shader) {
		levels += ir_is_construct(instr) - (instr->op == IR_END);
		if (levels > MAX_LEVELS)
			return error_set(
				error, ERROR_UNSUPPORTED,
				"the compiler does not support more than %u levels of branches",
				MAX_LEVELS);
		if (ir_ops[instr->op].flags & IR_API)
			return error_set(error, ERROR_UNSUPPORTED,
					 "%s (%u) is not supported in a %s shader",
					 ir_ops[instr->op].name, instr->base,
					 ir_stage_name(shader->info.stage));
	}
	if (shader->scratch_size_B > COMPILER_MAX_SCRATCH_B)
		return error_set(error, ERROR_UNSUPPORTED,
				 "the compiler does not support more than %u bytes of arrays",
				 COMPILER_MAX_SCRATCH_B);
	return true;
}

static void lower(struct ir_shader *shader)
{
	bool changed = lower_mediump(shader);

	if (lower_operands(shader) || changed)
		ir_optimize(shader);
	if (opt_vectorize(shader))
		ir_optimize(shader);
	changed = lower_addresses(shader);
	for (unsigned round = 0; round < MAX_LOWERING_ROUNDS; round++) {
		changed |= lower_int64(shader);
		changed |= lower_alu(shader);
		if (!changed)
			break;
		ir_optimize(shader);
		changed = false;
	}
	opt_fuse(shader);
	opt_dead_code(shader);
	if (opt_fuse_chains(shader))
		opt_dead_code(shader);
	opt_sink(shader);
}

/* A whole workgroup must fit on one core. The steps are those that Mesa's driver uses. */
static unsigned register_limit(const struct ir_info *info)
{
	static const struct {
		unsigned threads, halves;
	} steps[] = { { 384, 256 }, { 448, 232 }, { 512, 208 }, { 576, 184 }, { 640, 160 },
		      { 704, 144 }, { 768, 136 }, { 832, 128 }, { 896, 112 } };
	const unsigned *size = info->workgroup_size;

	for (unsigned i = 0; i < ARRAY_SIZE(steps); i++) {
		if (size[0] * size[1] * size[2] <= steps[i].threads)
			return steps[i].halves;
	}
	return FULL_OCCUPANCY_HALVES;
}

/* Loads start early if that fits in the registers that the shader needs in any case. */
static bool allocate(struct mir_program *program, struct error *error)
{
	mir_list unallocated = mir_list_for(program->code.count);
	struct error ignored;

	vec_foreach(instr, &program->code)
		vec_push(&unallocated, *instr);

	bool ok = mir_allocate(program, error);
	mir_list plain = program->code;

	program->code = unallocated;
	program->register_limit = ALIGN_UP(program->binary->register_halves, MIR_STEP_HALVES);
	program->may_spill = false;
	if (ok && !program->binary->stats.spills && mir_hide_latency(program) &&
	    mir_allocate(program, &ignored)) {
		vec_free(&plain);
	} else {
		vec_free(&program->code);
		program->code = plain;
	}
	return ok;
}

static bool generate(struct ir_shader *shader, bool hoist, struct compiler_binary *binary,
		     struct error *error)
{
	struct mir_program program = {
		.binary = binary,
		.register_limit = hoist ? FULL_OCCUPANCY_HALVES : register_limit(&shader->info),
		.may_spill = !hoist,
	};

	*binary = (struct compiler_binary){ .scratch_size_B = shader->scratch_size_B,
					    .local_size_B = shader->info.local_size_B };

	bool ok = mir_select(&program, shader, hoist, error);

	if (ok)
		mir_reduce_pressure(&program);
	ok = ok && allocate(&program, error);
	if (ok) {
		mir_add_hints(&program);
		mir_lower_control(&program);
		mir_insert_waits(&program);
		ok = mir_encode(&program, error);
	}
	mir_program_free(&program);
	return ok;
}

bool compiler_compile(const struct ir_shader *original, struct compiler_binary *binary,
		      struct error *error)
{
	struct ir_shader *shader = ir_shader_clone(original);
	bool ok = ir_validate(shader, error) || error_prefix(error, "invalid IR: ");
	struct error first_try;

	*binary = (struct compiler_binary){};
	if (ok)
		ir_optimize(shader);
	ok = ok && check(shader, error);
	if (ok)
		lower(shader);

	/* Constants stay long in registers only if that costs no occupancy. */
	ok = ok && ir_check_size(shader, error) &&
	     (generate(shader, true, binary, &first_try) || generate(shader, false, binary, error));
	ir_shader_destroy(shader);
	return ok;
}

void compiler_binary_free(struct compiler_binary *binary)
{
	free(binary->code);
	binary->code = NULL;
}

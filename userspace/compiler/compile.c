/* SPDX-License-Identifier: MIT */
/* The order of the passes from optimised IR to machine code. */
#include "compiler/backend/mir.h"
#include "compiler/passes.h"

/* With no more registers than this, a core runs as many threads as it can. */
#define FULL_OCCUPANCY_HALVES 104
#define MAX_LOWERING_ROUNDS 16
#define ROOM_FOR_CONSTANTS 64 /* halves that a preshader leaves them */
#define CODE_ALIGN_B 128      /* as Mesa places a preshader */
#define MAX_LEVELS 65000      /* r0l counts them in 16 bits, and lowering adds a few */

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
	opt_narrow(shader);
	opt_fuse(shader);
	opt_dead_code(shader);
	if (opt_fuse_chains(shader))
		opt_dead_code(shader);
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

static bool generate(struct ir_shader *shader, bool hoist, unsigned first_constant,
		     struct compiler_binary *binary, struct error *error)
{
	struct mir_program program = {
		.binary = binary,
		.register_limit = hoist ? FULL_OCCUPANCY_HALVES : register_limit(&shader->info),
		.may_spill = !hoist,
	};

	*binary = (struct compiler_binary){ .scratch_size_B = shader->scratch_size_B,
					    .local_size_B = shader->info.local_size_B,
					    .constants.first_half = first_constant };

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

static void append_preshader(struct compiler_binary *binary,
			     const struct compiler_binary *preshader)
{
	size_t offset_B = ALIGN_UP(binary->size_B, CODE_ALIGN_B);
	uint8_t *code = xcalloc(offset_B + preshader->size_B, 1);

	memcpy(code, binary->code, binary->size_B);
	for (size_t at_B = binary->size_B; at_B < offset_B;)
		at_B += isa_encode(&(struct isa_instr){ .op = ISA_OP_TRAP }, code + at_B);
	memcpy(code + offset_B, preshader->code, preshader->size_B);
	free(binary->code);
	binary->code = code;
	binary->size_B = offset_B + preshader->size_B;
	binary->preshader.offset_B = offset_B;
	binary->preshader.register_halves = preshader->register_halves;
	binary->uniform_halves = MAX(binary->uniform_halves, preshader->uniform_halves);
	binary->stats.instructions += preshader->stats.instructions;
}

/* A preshader has no stack, so if it does not fit in registers, the shader keeps all its work. */
static bool try_preshader(struct ir_shader **shader, unsigned *spare,
			  struct compiler_binary *binary)
{
	struct ir_shader *rest = ir_shader_clone(*shader);
	unsigned next = *spare;
	struct ir_shader *preshader =
		ir_split_preshader(rest, &next, ISA_UNIFORMS - ROOM_FOR_CONSTANTS);
	struct error ignored;
	bool ok = preshader && generate(preshader, true, 0, binary, &ignored);

	ir_shader_destroy(preshader);
	ir_shader_destroy(ok ? *shader : rest);
	if (ok) {
		*shader = rest;
		*spare = next;
	}
	return ok;
}

bool compiler_compile(const struct ir_shader *original, struct compiler_binary *binary,
		      struct error *error)
{
	struct ir_shader *shader = ir_shader_clone(original);
	bool ok = ir_validate(shader, error) || error_prefix(error, "invalid IR: ");
	unsigned spare = shader->info.spare_uniforms;
	struct compiler_binary preshader = {};
	struct error first_try;

	*binary = (struct compiler_binary){};
	if (ok)
		ir_optimize(shader);
	ok = ok && check(shader, error);
	if (ok)
		lower(shader);
	ok = ok && ir_check_size(shader, error);
	if (ok) {
		bool has_preshader = spare && shader->info.wants_preshader &&
				     try_preshader(&shader, &spare, &preshader);

		opt_sink(shader);
		spare = ALIGN_UP(spare, 4);

		/* Constants stay long in registers only if that costs no occupancy. */
		ok = generate(shader, true, spare, binary, &first_try) ||
		     generate(shader, false, spare, binary, error);
		if (ok && has_preshader)
			append_preshader(binary, &preshader);
		if (has_preshader || binary->constants.count)
			binary->uniform_halves =
				MAX(binary->uniform_halves, spare + binary->constants.count);
	}
	compiler_binary_free(&preshader);
	ir_shader_destroy(shader);
	return ok;
}

void compiler_binary_free(struct compiler_binary *binary)
{
	free(binary->code);
	binary->code = NULL;
}

/* SPDX-License-Identifier: MIT */
/* Runs the passes on each stage of a hardware shader, and compiles the result. */
#include "pipeline/lower/lower.h"

void lowering_begin(struct lowering *l, enum ir_stage hardware_stage, const struct variant_key *key,
		    struct hardware_shader *hardware)
{
	*l = (struct lowering){
		.b = ir_at_end(ir_shader_create(hardware_stage, "main")),
		.key = key,
		.hardware = hardware,
	};
	hardware->table_B = sizeof(uint64_t);
}

ir_value array_element(struct ir_builder *b, ir_value array, ir_value index, unsigned element_B)
{
	return ir_address(b, array, ir_imul_imm(b, index, element_B));
}

ir_value load_push(struct ir_builder *b, struct hardware_shader *hardware, struct push push)
{
	unsigned size_B = push_size_B(push.kind);

	vec_foreach(old, &hardware->pushes) {
		if (!memcmp(old, &push, offsetof(struct push, offset_B))) {
			push.offset_B = old->offset_B;
			break;
		}
	}
	if (!push.offset_B) {
		push.offset_B = ALIGN_UP(hardware->table_B, size_B);
		hardware->table_B = push.offset_B + size_B;
		vec_push(&hardware->pushes, push);
	}

	if (push.offset_B + size_B <= TABLE_IN_REGISTERS_B)
		return ir_uniform_reg(b, TABLE_START_HALVES + push.offset_B / 2, size_B * 8);

	ir_value address =
		ir_address(b, ir_uniform_reg(b, TABLE_START_HALVES, 64), ir_uint(b, push.offset_B));
	ir_value words = ir_load_constant(b, address, 32, size_B / 4);

	return size_B == 4 ? words : ir_pack(b, ir_extract(b, words, 0), ir_extract(b, words, 1));
}

static ir_value drop_output(struct ir_builder *b UNUSED, struct ir_instr *instr, void *data)
{
	const uint64_t *needed_slots = data;

	if (instr->op != IR_STORE_OUTPUT || instr->src[0] ||
	    *needed_slots & BIT(instr->base / SLOT_WORDS))
		return NULL;
	return IR_REMOVE;
}

static ir_value replace_sysval(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const struct lowering *l = data;

	if (instr->op != IR_LOAD_SYSVAL)
		return NULL;
	return l->sysvals[instr->base] ? l->sysvals[instr->base] : ir_uint(b, 0);
}

static ir_value collect_output(struct ir_builder *b UNUSED, struct ir_instr *instr, void *data)
{
	struct lowering *l = data;

	if (instr->op != IR_STORE_OUTPUT)
		return NULL;
	l->collected[instr->base] = instr->src[2];
	return IR_REMOVE;
}

void lowering_append(struct lowering *l, const struct ir_shader *stage, uint64_t needed_slots)
{
	struct ir_shader *pruned = ir_shader_clone(stage);

	ir_lower(pruned, drop_output, &needed_slots);
	ir_optimize(pruned);
	ir_inline(&l->b, pruned);

	/* Stages run one after another, so they share the stack. */
	l->b.shader->scratch_size_B = MAX(l->b.shader->scratch_size_B, pruned->scratch_size_B);
	l->hardware->writes_memory |= pruned->info.used.writes_memory;
	ir_shader_destroy(pruned);

	l->info = &stage->info;
	if (stage->info.stage == IR_STAGE_FRAGMENT)
		lower_fragment_inputs(l);
	else if (!l->inputs.base)
		lower_attributes(l);
	lower_records(l);
	lower_resources(l);
	ir_lower(l->b.shader, replace_sysval, l);
	if (!l->outputs.base && stage->info.stage != IR_STAGE_GEOMETRY)
		ir_lower(l->b.shader, collect_output, l);
}

static bool upload(struct hardware_shader *hardware, const struct compiler_binary *binary,
		   struct gpu_vm *vm, enum cmd_shader_kind kind, struct error *error)
{
	if (binary->scratch_size_B > CMD_MAX_SCRATCH_B)
		return error_set(error, ERROR_UNSUPPORTED,
				 "a shader needs %u bytes of stack; the limit is %u",
				 binary->scratch_size_B, CMD_MAX_SCRATCH_B);
	if (binary->local_size_B > CMD_MAX_LOCAL_B)
		return error_set(error, ERROR_INPUT,
				 "a shader needs %u bytes of shared memory; the limit is %u",
				 binary->local_size_B, CMD_MAX_LOCAL_B);

	const struct compiler_constants *constants = &binary->constants;
	size_t constants_at_B = ALIGN_UP(binary->size_B, sizeof(uint64_t));
	size_t constants_B = constants->count * sizeof(*constants->halves);

	hardware->code = gpu_buffer_create(vm, constants_at_B + constants_B, GPU_BUFFER_USC, error);
	if (!hardware->code)
		return false;
	cmd_code_install(vm->device, hardware->code->map, binary->code, binary->size_B);
	memcpy((uint8_t *)hardware->code->map + constants_at_B, constants->halves, constants_B);
	hardware->instructions = binary->stats.instructions;
	hardware->usc = (struct cmd_shader){
		.kind = kind,
		.code = hardware->code->va,
		.register_halves = binary->register_halves,
		.local_size_B = binary->local_size_B,
		.scratch_size_B = compiler_stack_size_B(binary),
		.writes_sample_mask = binary->writes_sample_mask,
		.preshader_halves = binary->preshader.register_halves,
		.uniform_halves = binary->uniform_halves,
	};
	if (binary->preshader.offset_B)
		hardware->usc.preshader = hardware->code->va + binary->preshader.offset_B;
	if (constants->count)
		hardware->usc.uniforms[2] =
			(struct cmd_uniforms){ hardware->code->va + constants_at_B,
					       constants->first_half, constants->count };
	return true;
}

bool lowering_finish(struct lowering *l, struct gpu_vm *vm, enum cmd_shader_kind kind,
		     struct compiler_binary *binary, struct error *error)
{
	struct compiler_binary compiled = { 0 };
	bool ok = !l->unsupported || error_set(error, ERROR_UNSUPPORTED, "%s", l->unsupported);

	if (ok) {
		l->b.shader->info.spare_uniforms =
			TABLE_START_HALVES + MIN(l->hardware->table_B, TABLE_IN_REGISTERS_B) / 2;
		l->b.shader->info.wants_preshader = true;
		ir_optimize(l->b.shader);
		ok = compiler_compile(l->b.shader, &compiled, error) &&
		     upload(l->hardware, &compiled, vm, kind, error);
	}
	if (binary) {
		*binary = compiled;
		binary->code = NULL;
	}
	compiler_binary_free(&compiled);
	ir_shader_destroy(l->b.shader);
	return ok;
}

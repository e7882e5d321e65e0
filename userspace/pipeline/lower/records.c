/* SPDX-License-Identifier: MIT */
/*
 * Inputs and outputs that pass through memory. Dynamic indices are clamped, so that a shader that
 * indexes out of bounds stays within its own patch or primitive.
 */
#include "pipeline/lower/lower.h"

static ir_value word_address(struct ir_builder *b, const struct records *records,
			     const struct ir_instr *instr)
{
	ir_value offset_B = ir_uint(b, 0);

	if (instr->src[1] && records->vertices)
		offset_B =
			ir_imul_imm(b, ir_alu_imm(b, IR_UMIN, instr->src[1], records->vertices - 1),
				    record_size_B(records->slots));
	if (instr->src[0])
		offset_B = ir_iadd(
			b, offset_B,
			ir_imul_imm(b, ir_alu_imm(b, IR_UMIN, instr->src[0], instr->range - 1),
				    sizeof(uint32_t)));

	ir_value constant_B = ir_uint(b, record_offset_B(records->slots, instr->base));

	if (records->base->bits == 32)
		return ir_iadd(b, ir_iadd(b, records->base, offset_B), constant_B);
	return ir_address(b, ir_address(b, records->base, offset_B), constant_B);
}

static ir_value load_word(struct ir_builder *b, const struct records *records,
			  const struct ir_instr *instr)
{
	if (!(records->slots & BIT(instr->base / SLOT_WORDS)))
		return ir_uint(b, 0);

	/* Generated stages copy whole slots, whatever part of them the earlier stage has. */
	if (records->stored && !instr->src[0] && !records->stored[instr->base])
		return ir_uint(b, 0);

	ir_value address = word_address(b, records, instr);

	if (address->bits == 32)
		return ir_emit(b, IR_LOAD_LOCAL, .bits = 32, .src = { address });
	return records->is_constant ? ir_load_constant(b, address, 32, 1) :
				      ir_load_global(b, address, 32, 1);
}

static ir_value store_word(struct ir_builder *b, const struct records *records,
			   const struct ir_instr *instr)
{
	if (!(records->slots & BIT(instr->base / SLOT_WORDS)))
		return IR_REMOVE;

	unsigned end = MIN(instr->base + (instr->src[0] ? instr->range : 1), VERTEX_WORDS);

	for (unsigned word = instr->base; records->stored && word < end; word++)
		records->stored[word] = true;

	ir_value address = word_address(b, records, instr);

	ir_emit(b, address->bits == 32 ? IR_STORE_LOCAL : IR_STORE_GLOBAL,
		.src = { address, instr->src[2] });
	return IR_REMOVE;
}

static ir_value access_record(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const struct lowering *l = data;

	switch (instr->op) {
	case IR_LOAD_INPUT:
		return load_word(b, &l->inputs, instr);
	case IR_LOAD_OUTPUT:
		return load_word(b, &l->outputs, instr);
	case IR_STORE_OUTPUT:
		return l->outputs.base ? store_word(b, &l->outputs, instr) : NULL;
	case IR_LOAD_PATCH_INPUT:
	case IR_LOAD_PATCH_OUTPUT:
		return load_word(b, &l->patch, instr);
	case IR_STORE_PATCH_OUTPUT:
		return store_word(b, &l->patch, instr);
	case IR_PATCH_BARRIER:
		/* A patch is within one SIMD group, so its lanes have already met. */
		ir_emit(b, IR_MEMORY_BARRIER);
		return IR_REMOVE;
	default:
		return NULL;
	}
}

void lower_records(struct lowering *l)
{
	ir_lower(l->b.shader, access_record, l);
}

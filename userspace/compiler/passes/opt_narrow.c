/* SPDX-License-Identifier: MIT */
/*
 * Computes a sum or a select in 16 bits if only its low half is used. Taking a source's low half
 * costs nothing, and the result can then go straight to its place in a vector, with no move.
 */
#include "compiler/passes.h"

static ir_value low_half(struct ir_builder *b, ir_value value)
{
	return ir_is_const(value) ? ir_const(b, 16, value->imm & UINT16_MAX) : ir_u2u(b, value, 16);
}

static ir_value narrow(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	ir_value wide = instr->src[0];

	if (instr->op != IR_U2U || instr->bits != 16 || wide->bits != 32 || wide->uses != 1 ||
	    wide->parent != instr->parent)
		return NULL;
	if (wide->op == IR_SELECT)
		return ir_select(b, wide->src[0], low_half(b, wide->src[1]),
				 low_half(b, wide->src[2]));

	/* A product would no longer be part of the sum's instruction. */
	if ((wide->op != IR_IADD && wide->op != IR_ISUB) || wide->src[0]->op == IR_IMUL ||
	    wide->src[1]->op == IR_IMUL)
		return NULL;

	ir_value x = low_half(b, wide->src[0]);

	return ir_alu(b, wide->op, x, low_half(b, wide->src[1]));
}

bool opt_narrow(struct ir_shader *shader)
{
	ir_number(shader);
	return ir_lower(shader, narrow, NULL);
}

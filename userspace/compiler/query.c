/* SPDX-License-Identifier: MIT */
/* Questions about instructions that several passes ask. */
#include "compiler/passes.h"

#define MAX_LOOK_BACK 6

bool ir_is_pure(const struct ir_instr *instr)
{
	if (instr->op == IR_LOAD_GLOBAL)
		return instr->flags & IR_CONSTANT;
	if (instr->op == IR_SPECIAL_REG)
		return instr->base != IR_SPECIAL_ACTIVE_RANK &&
		       instr->base != IR_SPECIAL_ACTIVE_COUNT &&
		       instr->base != IR_SPECIAL_COVERAGE && instr->base != IR_SPECIAL_NOT_HELPER;
	return ir_ops[instr->op].flags & IR_PURE;
}

bool ir_has_effect(const struct ir_instr *instr)
{
	return !(ir_ops[instr->op].flags & (IR_PURE | IR_READS));
}

static unsigned trailing_zeros(const struct ir_instr *value, unsigned depth)
{
	if (ir_is_const(value))
		return value->imm ? __builtin_ctzll(value->imm) : value->bits;
	if (!depth--)
		return 0;

	unsigned x, y;

	switch (value->op) {
	case IR_U2U:
	case IR_I2I:
		x = trailing_zeros(value->src[0], depth);
		return MIN(x, value->bits);
	case IR_IADD:
	case IR_ISUB:
	case IR_IOR:
	case IR_IAND:
	case IR_IMUL:
		x = trailing_zeros(value->src[0], depth);
		y = trailing_zeros(value->src[1], depth);
		if (value->op == IR_IMUL)
			return MIN(x + y, value->bits);
		return value->op == IR_IAND ? MAX(x, y) : MIN(x, y);
	default:
		return 0;
	}
}

unsigned ir_trailing_zeros(const struct ir_instr *value)
{
	return trailing_zeros(value, MAX_LOOK_BACK);
}

unsigned ir_element_size_B(const struct ir_instr *access)
{
	switch (access->format) {
	case IR_FORMAT_AUTO:
		return (access->bits ? access->bits : access->src[1]->bits) / 8;
	case IR_FORMAT_I8:
	case IR_FORMAT_UNORM8:
	case IR_FORMAT_SNORM8:
		return 1;
	case IR_FORMAT_I16:
	case IR_FORMAT_F16:
	case IR_FORMAT_UNORM16:
	case IR_FORMAT_SNORM16:
		return 2;
	case IR_FORMAT_I32:
		return 4;
	default:
		return 0;
	}
}

void ir_resolve(struct ir_shader *shader)
{
	ir_foreach(instr, shader) {
		ir_foreach_source(src, instr) {
			while ((*src)->replacement)
				*src = (*src)->replacement;
		}
	}
}

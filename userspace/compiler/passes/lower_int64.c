/* SPDX-License-Identifier: MIT */
/* Splits 64-bit arithmetic into words. The hardware has sums, and products of 32-bit factors. */
#include "compiler/passes.h"

struct words {
	ir_value low, high;
};

static struct words split(struct ir_builder *b, ir_value value)
{
	return (struct words){ ir_unpack(b, value, 0), ir_unpack(b, value, 1) };
}

static bool is_narrow(ir_value value)
{
	return ir_is_extension(value) || (ir_is_const(value) && (int64_t)value->imm >= INT32_MIN &&
					  (int64_t)value->imm <= UINT32_MAX);
}

static ir_value multiply(struct ir_builder *b, ir_value left, ir_value right)
{
	if ((is_narrow(left) && is_narrow(right)) ||
	    (ir_is_const(right) && is_power_of_two(right->imm) &&
	     right->imm <= BIT(IR_MAX_ADD_SHIFT)))
		return NULL;

	struct words x = split(b, left), y = split(b, right);
	struct words product = split(b, ir_imul(b, ir_u2u(b, x.low, 64), ir_u2u(b, y.low, 64)));
	ir_value cross = ir_iadd(b, ir_imul(b, x.low, y.high), ir_imul(b, x.high, y.low));

	return ir_pack(b, product.low, ir_iadd(b, product.high, cross));
}

static ir_value shift(struct ir_builder *b, enum ir_op op, struct words x, ir_value count)
{
	bool left = op == IR_ISHL;
	enum ir_op back = left ? IR_USHR : IR_ISHL;
	ir_value giver = left ? x.low : x.high, taker = left ? x.high : x.low;
	ir_value bits = ir_alu_imm(b, IR_IAND, count, 31), far = ir_alu_imm(b, IR_UGE, count, 32);
	ir_value fill = op == IR_ISHR ? ir_alu_imm(b, IR_ISHR, x.high, 31) : ir_uint(b, 0);
	ir_value moved = ir_alu(b, op, giver, bits);

	/* In two steps, because a shift by 32 is undefined. */
	ir_value crossing = ir_is_const(count) && count->imm % 32 ?
				    ir_alu_imm(b, back, giver, 32 - count->imm % 32) :
				    ir_alu(b, back, ir_alu_imm(b, back, giver, 1),
					   ir_alu_imm(b, IR_IXOR, bits, 31));

	taker = ir_ior(b, ir_alu(b, left ? IR_ISHL : IR_USHR, taker, bits), crossing);
	taker = ir_select(b, far, moved, taker);
	giver = ir_select(b, far, fill, moved);
	return left ? ir_pack(b, giver, taker) : ir_pack(b, taker, giver);
}

static ir_value less(struct ir_builder *b, enum ir_op op, struct words x, struct words y)
{
	return ir_select(b, ir_ieq(b, x.high, y.high), ir_ult(b, x.low, y.low),
			 ir_alu(b, op, x.high, y.high));
}

static ir_value choose(struct ir_builder *b, ir_value condition, struct words x, struct words y)
{
	return ir_pack(b, ir_select(b, condition, x.low, y.low),
		       ir_select(b, condition, x.high, y.high));
}

static ir_value lower_binary(struct ir_builder *b, enum ir_op op, struct words x, struct words y)
{
	switch (op) {
	case IR_IAND:
	case IR_IOR:
	case IR_IXOR:
		return ir_pack(b, ir_alu(b, op, x.low, y.low), ir_alu(b, op, x.high, y.high));
	case IR_IEQ:
	case IR_INE:
		return ir_alu(b, op == IR_IEQ ? IR_IAND : IR_IOR, ir_alu(b, op, x.low, y.low),
			      ir_alu(b, op, x.high, y.high));
	case IR_ILT:
	case IR_ULT:
		return less(b, op, x, y);
	case IR_IGE:
	case IR_UGE:
		return ir_inot(b, less(b, op == IR_IGE ? IR_ILT : IR_ULT, x, y));
	case IR_IMIN:
	case IR_UMIN:
		return choose(b, less(b, op == IR_IMIN ? IR_ILT : IR_ULT, x, y), x, y);
	default:
		return choose(b, less(b, op == IR_IMAX ? IR_ILT : IR_ULT, x, y), y, x);
	}
}

static ir_value lower_unary(struct ir_builder *b, enum ir_op op, ir_value value)
{
	struct words x = split(b, value);
	ir_value bit;

	switch (op) {
	case IR_INOT:
		return ir_pack(b, ir_inot(b, x.low), ir_inot(b, x.high));
	case IR_IABS:
		return choose(b, ir_alu_imm(b, IR_ILT, x.high, 0), split(b, ir_ineg(b, value)), x);
	case IR_BIT_COUNT:
		return ir_u2u(b, ir_iadd(b, ir_bit_count(b, x.low), ir_bit_count(b, x.high)), 64);
	case IR_BIT_REVERSE:
		return ir_pack(b, ir_bit_reverse(b, x.high), ir_bit_reverse(b, x.low));
	default:
		bit = ir_iadd_imm(b, ir_find_msb(b, x.high), 32);
		bit = ir_select(b, ir_alu_imm(b, IR_IEQ, x.high, 0), ir_find_msb(b, x.low), bit);
		return ir_i2i(b, bit, 64);
	}
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	ir_value x = instr->src[0], y = instr->src[1];

	if (instr->op == IR_SELECT && instr->bits == 64)
		return choose(b, x, split(b, y), split(b, instr->src[2]));
	if (!ir_ops[instr->op].alu_sources || x->bits != 64)
		return NULL;

	switch (instr->op) {
	case IR_IMUL:
		return multiply(b, x, y);
	case IR_ISHL ... IR_USHR:
		return shift(b, instr->op, split(b, x), y);
	case IR_INOT ... IR_FIND_MSB:
		return lower_unary(b, instr->op, x);
	case IR_IMIN ... IR_IXOR:
	case IR_IEQ ... IR_UGE:
		return lower_binary(b, instr->op, split(b, x), split(b, y));
	default:
		return NULL;
	}
}

bool lower_int64(struct ir_shader *shader)
{
	return ir_lower(shader, lower, NULL);
}

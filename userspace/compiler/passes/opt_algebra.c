/* SPDX-License-Identifier: MIT */
/*
 * Folds constants, propagates copies and applies identities. It also keeps a canonical form:
 * a constant is the second source and the outermost term, and a constant left shift is a product.
 */
#include <math.h>

#include "compiler/passes.h"

static ir_value simplify(struct ir_builder *b, struct ir_instr *instr, void *data);

/* Simplifies what a rule has just built, so that chains of rules need no further round. */
static ir_value again(struct ir_builder *b, ir_value value)
{
	struct ir_builder in_front = { .shader = b->shader, .before = value };

	return simplify(&in_front, value, NULL) ?: value;
}

static ir_value alu(struct ir_builder *b, enum ir_op op, ir_value x, ir_value y)
{
	return again(b, ir_alu(b, op, x, y));
}

static ir_value alu_imm(struct ir_builder *b, enum ir_op op, ir_value x, uint64_t y)
{
	return again(b, ir_alu_imm(b, op, x, y));
}

static ir_value resize(struct ir_builder *b, enum ir_op op, ir_value x, unsigned bits)
{
	return x->bits == bits ? x : again(b, ir_convert(b, op, x, bits));
}

static bool is_float(ir_value value, double number)
{
	return ir_is_const(value) && value->imm == ir_float_bits(number, value->bits);
}

static ir_value simplify_integer_imm(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0], constant = instr->src[1];
	uint64_t y = constant->imm, ones = BIT_MASK(x->bits);

	switch (instr->op) {
	case IR_IADD:
		if (ir_is_op_imm(x, IR_IADD))
			return alu_imm(b, IR_IADD, x->src[0], x->src[1]->imm + y);
		if (x->op == IR_ISUB && ir_is_const(x->src[0]))
			return ir_isub(b, ir_const(b, x->bits, x->src[0]->imm + y), x->src[1]);
		return y ? NULL : x;
	case IR_ISUB:
		return alu_imm(b, IR_IADD, x, -y);
	case IR_IMUL:
		if (ir_is_op_imm(x, IR_IMUL))
			return alu_imm(b, IR_IMUL, x->src[0], x->src[1]->imm * y);
		if (ir_is_op_imm(x, IR_IADD) && x->uses <= 1)
			return alu_imm(b, IR_IADD, alu_imm(b, IR_IMUL, x->src[0], y),
				       x->src[1]->imm * y);
		return y == 0 ? constant : y == 1 ? x : y == ones ? ir_ineg(b, x) : NULL;
	case IR_ISHL:
		return alu_imm(b, IR_IMUL, x, y < x->bits ? BIT(y) : 0);
	case IR_ISHR:
	case IR_USHR:
		if (ir_is_op_imm(x, instr->op) && x->src[1]->imm + y < x->bits)
			return ir_alu_imm(b, instr->op, x->src[0], x->src[1]->imm + y);
		if (x->bits == 64 && y <= 32 && ir_is_op_imm(x, IR_IMUL) &&
		    x->src[1]->imm == BIT(32)) {
			ir_value low = resize(b, IR_U2U, x->src[0], 32);

			low = resize(b, instr->op == IR_ISHR ? IR_I2I : IR_U2U, low, 64);
			return alu_imm(b, IR_IMUL, low, BIT(32 - y));
		}
		return y ? NULL : x;
	case IR_UDIV:
		return is_power_of_two(y) ? alu_imm(b, IR_USHR, x, __builtin_ctzll(y)) : NULL;
	case IR_UMOD:
		return is_power_of_two(y) ? alu_imm(b, IR_IAND, x, y - 1) : NULL;
	case IR_IDIV:
		return y == 1 ? x : NULL;
	case IR_IAND:
		if (ir_is_op_imm(x, IR_IAND))
			return alu_imm(b, IR_IAND, x->src[0], x->src[1]->imm & y);
		if (y == 31 && x->bits <= 32 && x->op == IR_FIND_MSB &&
		    ir_is_op_imm(x->src[0], IR_IOR) && x->src[0]->src[1]->imm)
			return x;
		if (x->bits == 64 && y <= UINT32_MAX)
			return resize(b, IR_U2U, alu_imm(b, IR_IAND, resize(b, IR_U2U, x, 32), y),
				      64);
		return y == 0 ? constant : y == ones ? x : NULL;
	case IR_IOR:
		if (y <= BIT_MASK(ir_trailing_zeros(x)) && x->bits > 1)
			return alu_imm(b, IR_IADD, x, y);
		return y == 0 ? x : y == ones ? constant : NULL;
	case IR_IXOR:
		return y == 0 ? x : y == ones ? alu(b, IR_INOT, x, NULL) : NULL;
	case IR_UMIN:
		return y == 0 ? constant : y == ones ? x : NULL;
	case IR_UMAX:
		return y == 0 ? x : NULL;
	case IR_ULT:
	case IR_UGE:
		return y ? NULL : ir_bool(b, instr->op == IR_UGE);
	default:
		return NULL;
	}
}

static ir_value simplify_equality(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];
	bool equal = instr->op == IR_IEQ;

	if (x == y)
		return ir_bool(b, equal);
	if (x->bits == 1) {
		ir_value differ = alu(b, IR_IXOR, x, y);

		return equal ? alu(b, IR_INOT, differ, NULL) : differ;
	}
	if (!ir_is_const(y))
		return NULL;
	if (x->op == IR_U2U && x->src[0]->bits < x->bits && x->src[0]->bits != 8)
		return y->imm > BIT_MASK(x->src[0]->bits) ?
			       ir_bool(b, !equal) :
			       alu_imm(b, instr->op, x->src[0], y->imm);
	if (ir_is_op_imm(x, IR_IADD))
		return alu_imm(b, instr->op, x->src[0], y->imm - x->src[1]->imm);
	if (x->op == IR_SELECT && ir_is_const(x->src[1]) && ir_is_const(x->src[2]))
		return again(b, ir_select(b, x->src[0],
					  ir_bool(b, (x->src[1]->imm == y->imm) == equal),
					  ir_bool(b, (x->src[2]->imm == y->imm) == equal)));
	return NULL;
}

static ir_value simplify_not(struct ir_builder *b, ir_value x)
{
	static const enum ir_op opposites[][2] = {
		{ IR_IEQ, IR_INE }, { IR_ILT, IR_IGE }, { IR_ULT, IR_UGE }, { IR_FEQ, IR_FNE }
	};

	if (x->op == IR_INOT)
		return x->src[0];
	for (unsigned i = 0; i < ARRAY_SIZE(opposites) * 2; i++) {
		if (x->op == opposites[i / 2][i % 2])
			return ir_alu(b, opposites[i / 2][!(i % 2)], x->src[0], x->src[1]);
	}
	return NULL;
}

static ir_value simplify_select(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value condition = instr->src[0], x = instr->src[1], y = instr->src[2];

	if (ir_is_const(condition))
		return condition->imm ? x : y;
	if (x == y || y->op == IR_UNDEF || (ir_is_const(x) && ir_is_imm(y, x->imm)))
		return x;
	if (x->op == IR_UNDEF)
		return y;
	if (condition->op == IR_INOT)
		return again(b, ir_select(b, condition->src[0], y, x));
	if (instr->bits != 1 || (!ir_is_const(x) && !ir_is_const(y)))
		return NULL;
	if (ir_is_imm(x, true))
		return alu(b, IR_IOR, condition, y);
	if (ir_is_imm(y, false))
		return alu(b, IR_IAND, condition, x);
	condition = alu(b, IR_INOT, condition, NULL);
	return ir_is_const(x) ? alu(b, IR_IAND, condition, y) : alu(b, IR_IOR, condition, x);
}

static ir_value simplify_resize(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0];
	bool narrows = instr->bits < x->bits;

	if (x->bits == instr->bits)
		return x;
	/* The hardware extends to 64 bits only from a register's width. */
	if (instr->bits == 64 && x->bits < 16)
		return ir_convert(b, instr->op, resize(b, instr->op, x, 32), 64);
	if ((x->op == IR_U2U || x->op == IR_I2I) && (instr->bits < 64 || x->src[0]->bits >= 16) &&
	    (narrows || (x->src[0]->bits < x->bits && (x->op == IR_U2U || instr->op == IR_I2I))))
		return resize(b, x->op, x->src[0], instr->bits);
	if (instr->op == IR_U2U && x->op == IR_U2U && x->bits == 8 && x->src[0]->bits == 32 &&
	    instr->bits == 32)
		return alu_imm(b, IR_IAND, x->src[0], UINT8_MAX);
	if (!narrows)
		return NULL;
	if (x->op == IR_PACK)
		return resize(b, IR_U2U, x->src[0], instr->bits);
	if (x->bits == 64 && x->uses <= 1 && (x->op == IR_IADD || x->op == IR_IMUL)) {
		/* One level a round, which bounds the recursion. */
		ir_value first = ir_u2u(b, x->src[0], instr->bits);

		return ir_alu(b, x->op, first, ir_u2u(b, x->src[1], instr->bits));
	}
	return instr->op == IR_I2I ? ir_u2u(b, x, instr->bits) : NULL;
}

static ir_value simplify_unpack(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0];

	if (x->op == IR_PACK)
		return x->src[instr->base];
	if (x->op == IR_UNDEF)
		return ir_undef(b, instr->bits);
	if ((x->op != IR_U2U && x->op != IR_I2I) || x->src[0]->bits > instr->bits)
		return NULL;

	ir_value low = resize(b, x->op, x->src[0], instr->bits);

	if (instr->base == 0)
		return low;
	return x->op == IR_U2U ? ir_const(b, instr->bits, 0) :
				 ir_alu_imm(b, IR_ISHR, low, instr->bits - 1);
}

/* A conversion can read either half of a register. */
static ir_value simplify_to_float(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0];
	bool high = x->op == IR_USHR && ir_is_imm(x->src[1], 16);
	bool low = x->op == IR_IAND && ir_is_imm(x->src[1], UINT16_MAX);

	if (x->bits != 32 || (!high && !low))
		return NULL;
	return ir_u2f(b, ir_unpack(b, x->src[0], high), instr->bits);
}

static ir_value simplify_vec(struct ir_instr *instr)
{
	ir_value whole = instr->src[0]->src[0];

	for (unsigned i = 0; i < instr->comps; i++) {
		if (instr->src[i]->op != IR_EXTRACT || instr->src[i]->base != i ||
		    instr->src[i]->src[0] != whole)
			return NULL;
	}
	return whole->comps == instr->comps ? whole : NULL;
}

/* A power of two changes no digit, so x * c * d is x * (c * d), but for the ends of the range. */
static ir_value join_factors(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];
	int exponent;

	if (instr->bits != 32 || !ir_is_const(y) || !ir_is_op_imm(x, IR_FMUL) ||
	    (instr->flags | x->flags) & (IR_EXACT | IR_RELAXED))
		return NULL;

	double c = ir_float_value(x->src[1]), d = ir_float_value(y);
	bool scales = fabs(frexp(c, &exponent)) == 0.5 || fabs(frexp(d, &exponent)) == 0.5;

	return scales && isnormal((float)(c * d)) ? alu(b, IR_FMUL, x->src[0], ir_float(b, c * d)) :
						    NULL;
}

static ir_value simplify_float(struct ir_builder *b, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];
	bool exact = instr->flags & IR_EXACT;

	b->flags = instr->flags;
	switch (instr->op) {
	case IR_FNEG:
		return x->op == IR_FNEG ? x->src[0] : NULL;
	case IR_FABS:
		return x->op == IR_FNEG || x->op == IR_FABS ? ir_fabs(b, x->src[0]) : NULL;
	case IR_FADD:
		return !exact && (is_float(y, 0) || is_float(y, -0.0)) ? x : NULL;
	case IR_FMUL:
		if (!exact && is_float(y, 0))
			return y;
		if (!exact && (is_float(y, 1) || is_float(y, -1)))
			return is_float(y, 1) ? x : ir_fneg(b, x);
		return join_factors(b, instr);
	case IR_FDIV:
		return exact ? NULL : alu(b, IR_FMUL, x, alu(b, IR_FRCP, y, NULL));
	case IR_FMIN:
		if (is_float(y, 1) && x->op == IR_FMAX && is_float(x->src[1], 0))
			return ir_fsat(b, x->src[0]);
		return x == y ? x : NULL;
	case IR_F2F:
		return x->op == IR_F2F && x->src[0]->bits == 16 ? x->src[0] : NULL;
	default:
		return NULL;
	}
}

/* Moves a constant offset into the instruction, and drops the stores of undefined outputs. */
static ir_value simplify_io(struct ir_instr *instr)
{
	ir_value offset = instr->src[0];

	if (instr->src[2] && instr->src[2]->op == IR_UNDEF)
		return IR_REMOVE;
	if (!offset || !ir_is_const(offset))
		return NULL;
	instr->base += offset->imm < instr->range ? offset->imm : 0;
	instr->src[0] = NULL;
	instr->range = 0;
	return instr;
}

static ir_value simplify(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	const struct ir_op_info *info = &ir_ops[instr->op];
	uint64_t folded;

	if (ir_evaluate(instr, &folded))
		return ir_const(b, instr->bits, folded);
	if (info->alu_sources && instr->src[0]->op == IR_UNDEF &&
	    (!instr->src[1] || instr->src[1]->op == IR_UNDEF))
		return ir_undef(b, instr->bits);
	if (info->flags & IR_COMMUTES && ir_is_const(instr->src[0])) {
		ir_value constant = instr->src[0];

		instr->src[0] = instr->src[1];
		instr->src[1] = constant;
	}
	if (info->flags & IR_FLOAT)
		return simplify_float(b, instr);

	ir_value x = instr->src[0], y = instr->src[1];

	switch (instr->op) {
	case IR_EXTRACT:
		return x->op == IR_VEC ? x->src[instr->base] : NULL;
	case IR_VEC:
		return simplify_vec(instr);
	case IR_PACK:
		if (x->op == IR_UNPACK && y->op == IR_UNPACK && x->src[0] == y->src[0] &&
		    x->base < y->base)
			return x->src[0];
		return ir_is_imm(y, 0) ? resize(b, IR_U2U, x, instr->bits) : NULL;
	case IR_UNPACK:
		return simplify_unpack(b, instr);
	case IR_SELECT:
		return simplify_select(b, instr);
	case IR_U2U:
	case IR_I2I:
		return simplify_resize(b, instr);
	case IR_U2F:
	case IR_I2F:
		return simplify_to_float(b, instr);
	case IR_INOT:
		return simplify_not(b, x);
	case IR_INEG:
		return x->op == IR_INEG ? x->src[0] : NULL;
	case IR_IEQ:
	case IR_INE:
		return simplify_equality(b, instr);
	case IR_IADD:
		for (unsigned i = 0; i < 2 && !ir_is_const(y); i++) {
			ir_value term = instr->src[i], other = instr->src[!i];

			if (ir_is_op_imm(term, IR_IADD) && term->uses <= 1)
				return ir_iadd(b, alu(b, IR_IADD, term->src[0], other),
					       term->src[1]);
			if (term->op == IR_INEG)
				return ir_isub(b, other, term->src[0]);
		}
		break;
	case IR_ISUB:
		if (ir_is_const(x) && y->op == IR_ISUB && ir_is_const(y->src[0]))
			return alu_imm(b, IR_IADD, y->src[1], x->imm - y->src[0]->imm);
		/* fall through */
	case IR_IXOR:
		if (x == y)
			return ir_const(b, instr->bits, 0);
		break;
	case IR_IAND:
	case IR_IOR:
		if (x == y)
			return x;
		break;
	case IR_LOAD_INPUT ... IR_STORE_PATCH_OUTPUT:
	case IR_LOAD_UNIFORM:
		return simplify_io(instr);
	default:
		break;
	}
	return info->alu_sources == 2 && ir_is_const(y) ? simplify_integer_imm(b, instr) : NULL;
}

bool opt_algebra(struct ir_shader *shader)
{
	ir_number(shader);
	return ir_lower(shader, simplify, NULL);
}

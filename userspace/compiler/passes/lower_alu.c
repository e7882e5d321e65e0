/* SPDX-License-Identifier: MIT */
/* Rewrites the arithmetic of up to 32 bits that has no instruction: division, and narrow forms. */
#include "compiler/passes.h"

/* The hardware's reciprocal is within 1 ULP. A step of Newton's method rounds it correctly. */
static ir_value exact_reciprocal(struct ir_builder *b, ir_value x)
{
	ir_value guess = ir_frcp(b, x);

	return ir_ffma(b, ir_ffma(b, ir_fneg(b, x), guess, ir_float(b, 1)), guess, guess);
}

/* Markstein's correction rounds a quotient correctly, but only given a reciprocal that is. */
static ir_value float_divide(struct ir_builder *b, ir_value x, ir_value y)
{
	ir_value reciprocal = exact_reciprocal(b, y), guess = ir_fmul(b, x, reciprocal);
	ir_value better = ir_ffma(b, ir_ffma(b, ir_fneg(b, y), guess, x), reciprocal, guess);

	/* It is NaN where an operand is infinite or the divisor is zero, and loses a zero's sign.
	 */
	return ir_select(b, ir_flt(b, ir_float(b, 0), ir_fabs(b, better)), better,
			 ir_fmul(b, x, ir_frcp(b, y)));
}

/* Granlund and Montgomery, "Division by invariant integers using multiplication". */
static ir_value divide_by_constant(struct ir_builder *b, ir_value x, uint32_t divisor)
{
	unsigned log2 = 31 - __builtin_clz(divisor);
	uint64_t scale = BIT(32 + log2), factor = scale / divisor + 1;

	if (is_power_of_two(divisor))
		return ir_alu_imm(b, IR_USHR, x, log2);
	if (factor * divisor - scale <= BIT(log2))
		return ir_alu_imm(b, IR_USHR, ir_alu_imm(b, IR_UMUL_HIGH, x, factor), log2);

	ir_value high =
		ir_alu_imm(b, IR_UMUL_HIGH, x, ((unsigned __int128)scale * 2) / divisor + 1);

	return ir_alu_imm(b, IR_USHR,
			  ir_iadd(b, ir_alu_imm(b, IR_USHR, ir_isub(b, x, high), 1), high), log2);
}

/* Rodeheffer, "Software integer division": an estimate of 2^32 / y that is never too large. */
static ir_value divide(struct ir_builder *b, ir_value x, ir_value y)
{
	if (ir_is_const(y) && y->imm)
		return divide_by_constant(b, x, y->imm);

	ir_value estimate =
		ir_fmul(b, exact_reciprocal(b, ir_u2f(b, y, 32)), ir_float(b, 0x1.fffffcp31f));
	ir_value inverse = ir_f2u(b, estimate, 32);

	inverse = ir_iadd(b, inverse, ir_umul_high(b, inverse, ir_imul(b, inverse, ir_ineg(b, y))));

	ir_value quotient = ir_umul_high(b, x, inverse);

	/* It is short by two at most. */
	for (unsigned i = 0; i < 2; i++) {
		ir_value rest = ir_isub(b, x, ir_imul(b, quotient, y));

		quotient = ir_iadd(b, quotient, ir_u2u(b, ir_uge(b, rest, y), 32));
	}
	return quotient;
}

static ir_value absolute(struct ir_builder *b, ir_value x)
{
	return ir_is_const(x) ? ir_const(b, x->bits, llabs(sign_extend(x->imm, x->bits))) :
				ir_imax(b, x, ir_ineg(b, x));
}

static ir_value signed_divide(struct ir_builder *b, ir_value x, ir_value y)
{
	bool is_positive = ir_is_const(y) && sign_extend(y->imm, y->bits) > 0;
	ir_value differ = ir_alu_imm(b, IR_ILT, is_positive ? x : ir_ixor(b, x, y), 0);

	/* A shift rounds down, so a negative number is first raised by all but one step. */
	if (is_positive && is_power_of_two(y->imm))
		return ir_alu_imm(b, IR_ISHR,
				  ir_select(b, differ, ir_iadd_imm(b, x, y->imm - 1), x),
				  __builtin_ctzll(y->imm));

	ir_value quotient = divide(b, absolute(b, x), absolute(b, y));

	return ir_select(b, differ, ir_ineg(b, quotient), quotient);
}

static bool is_signed(enum ir_op op)
{
	return op == IR_IABS || op == IR_IMUL_HIGH || op == IR_IDIV || op == IR_IREM ||
	       op == IR_IMIN || op == IR_IMAX || op == IR_ISHR || op == IR_ILT || op == IR_IGE ||
	       op == IR_I2F;
}

static bool must_widen(const struct ir_instr *instr)
{
	unsigned bits = instr->src[0]->bits;

	switch (instr->op) {
	case IR_BIT_COUNT:
	case IR_BIT_REVERSE:
	case IR_FIND_MSB:
	case IR_UMUL_HIGH ... IR_IREM:
		return bits < 32;
	case IR_U2U:
	case IR_I2I:
		return false;
	default:
		return bits == 8;
	}
}

static ir_value widen(struct ir_builder *b, struct ir_instr *instr)
{
	enum ir_op extend = is_signed(instr->op) ? IR_I2I : IR_U2U;
	unsigned bits = instr->src[0]->bits;
	ir_value x = ir_convert(b, extend, instr->src[0], 32), wide;
	ir_value y = instr->src[1] ? ir_convert(b, extend, instr->src[1], 32) : NULL;

	if (instr->op == IR_U2F || instr->op == IR_I2F)
		return ir_convert(b, instr->op, x, instr->bits);
	if (instr->op == IR_UMUL_HIGH || instr->op == IR_IMUL_HIGH)
		wide = ir_alu_imm(b, IR_USHR, ir_imul(b, x, y), bits);
	else if (instr->op == IR_BIT_REVERSE)
		wide = ir_alu_imm(b, IR_USHR, ir_bit_reverse(b, x), 32 - bits);
	else
		wide = ir_alu(b, instr->op, x, y);
	return ir_u2u(b, wide, instr->bits);
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	ir_value x = instr->src[0], y = instr->src[1];

	if (!ir_ops[instr->op].alu_sources || x->bits == 64)
		return NULL;
	if (must_widen(instr))
		return widen(b, instr);

	switch (instr->op) {
	case IR_I2I:
		if (x->bits != 8)
			return NULL;
		x = ir_alu_imm(b, IR_ISHR, ir_alu_imm(b, IR_ISHL, ir_u2u(b, x, 32), 24), 24);
		return ir_i2i(b, x, instr->bits);
	case IR_F2U:
	case IR_F2I:
		return instr->bits == 8 ? ir_u2u(b, ir_convert(b, instr->op, x, 16), 8) : NULL;
	case IR_IABS:
		return absolute(b, x);
	case IR_UDIV:
		return divide(b, x, y);
	case IR_UMOD:
		return ir_isub(b, x, ir_imul(b, divide(b, x, y), y));
	case IR_IDIV:
		return signed_divide(b, x, y);
	case IR_IREM:
		return ir_isub(b, x, ir_imul(b, signed_divide(b, x, y), y));
	case IR_FDIV:
		b->flags = IR_EXACT;
		return float_divide(b, x, y);
	default:
		return NULL;
	}
}

bool lower_alu(struct ir_shader *shader)
{
	return ir_lower(shader, lower, NULL);
}

/* SPDX-License-Identifier: MIT */
/*
 * Selects float arithmetic and conversions. These rules are implied by Mesa:
 *
 * - There is no float move, negation or change of size. Each is an add, with modifiers.
 * - There is no square root. It is x times a reciprocal root that stays finite at 0, where the
 *   plain one would give 0 * infinity.
 * - Minimum and maximum are selects, with conditions of their own under which NaN loses.
 */
#include <math.h>

#include "compiler/backend/select.h"

static const enum isa_op unary_ops[IR_OP_COUNT] = {
	[IR_FFLOOR] = ISA_OP_FLOOR, [IR_FCEIL] = ISA_OP_CEIL, [IR_FTRUNC] = ISA_OP_TRUNC,
	[IR_FROUND] = ISA_OP_RINT,  [IR_FRCP] = ISA_OP_RCP,   [IR_FRSQRT] = ISA_OP_RSQRT,
	[IR_FLOG2] = ISA_OP_LOG2,   [IR_FEXP2] = ISA_OP_EXP2, [IR_DDX] = ISA_OP_DFDX,
	[IR_DDY] = ISA_OP_DFDY,
};

static bool is_arithmetic(ir_value value)
{
	return value->op == IR_FADD || value->op == IR_FMUL || value->op == IR_FFMA;
}

static void select_arithmetic(struct selector *s, struct mir_operand dest, ir_value value,
			      bool saturate)
{
	bool half = value->bits == 16;
	struct mir_operand operands[MIR_OPERANDS] = { dest };
	enum isa_op op = value->op == IR_FADD ? (half ? ISA_OP_HADD : ISA_OP_FADD) :
			 value->op == IR_FMUL ? (half ? ISA_OP_HMUL : ISA_OP_FMUL) :
						(half ? ISA_OP_HFMA : ISA_OP_FFMA);

	ir_foreach_source(src, value)
		operands[1 + (src - value->src)] = select_float(s, *src, half);
	select_emit(s, MIR_PURE, FIELDS(op, .saturate = saturate), operands);
}

/* Adding -0 changes nothing, not even the sign of a zero. */
static void select_float_move(struct selector *s, struct ir_instr *instr, ir_value value)
{
	struct mir_operand x = select_float(s, value, false);
	bool half = instr->bits == 16 && value->bits == 16;

	EMIT(s, MIR_PURE, (half ? ISA_OP_HADD : ISA_OP_FADD, .saturate = instr->op == IR_FSAT),
	     select_result(s, instr), x, select_float_number(s, -0.0, 32));
}

static struct mir_operand step(struct selector *s, enum isa_op op, struct mir_operand x,
			       struct mir_operand y, struct mir_operand z)
{
	struct mir_operand result = mir_new_vreg(s->program, ISA_32, 1);

	EMIT(s, MIR_PURE, (op), result, x, y, z);
	return result;
}

/*
 * The hardware takes quadrants from 0 to 4, which is 4 * fract(x / 2 pi), and a cosine is a quarter
 * turn ahead. One instruction folds that to t in [-1, 1], and t times the other's result is the
 * sine (implied by Mesa).
 */
static void select_sine(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand x = select_float(s, instr->src[0], false), none = {};
	struct mir_operand per_radian = select_float_number(s, 1 / (2 * M_PI), 32);
	struct mir_operand turns =
		instr->op == IR_FSIN ?
			step(s, ISA_OP_FMUL, x, per_radian, none) :
			step(s, ISA_OP_FFMA, x, per_radian, select_float_number(s, 0.25, 32));
	struct mir_operand whole = step(s, ISA_OP_FLOOR, turns, none, none);

	whole.isa.neg = true;
	turns = step(s, ISA_OP_FADD, turns, whole, none);
	x = step(s, ISA_OP_FMUL, turns, select_float_number(s, 4, 32), none);
	x = step(s, ISA_OP_SIN_FOLD, x, none, none);
	EMIT(s, MIR_PURE, (ISA_OP_FMUL), select_result(s, instr),
	     step(s, ISA_OP_SIN_RATIO, x, none, none), x);
}

static void select_float_extreme(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand x = select_integer(s, instr->src[0]),
			   y = select_integer(s, instr->src[1]);
	struct condition c = { x, y, true, instr->op == IR_FMIN ? ISA_FCOND_MIN : ISA_FCOND_MAX };

	if (x.isa.file == ISA_IMM)
		c.x = select_float(s, instr->src[0], true);
	if (y.isa.file == ISA_IMM)
		c.y = select_float(s, instr->src[1], true);
	select_compare(s, select_result(s, instr), c, x, y);
}

static void select_convert(struct selector *s, struct ir_instr *instr, enum isa_convert narrow,
			   enum isa_convert wide)
{
	bool to_float = instr->op == IR_U2F || instr->op == IR_I2F;
	ir_value x = instr->src[0];

	EMIT(s, MIR_PURE,
	     (ISA_OP_CONVERT, .convert = (to_float ? x : instr)->bits == 32 ? wide : narrow,
	      .round = to_float ? ISA_ROUND_EVEN : ISA_ROUND_ZERO),
	     select_result(s, instr), select_stored(s, x, x->bits));
}

bool select_float_op(struct selector *s, struct ir_instr *instr)
{
	ir_value x = instr->src[0];
	struct mir_operand operand;

	switch (instr->op) {
	case IR_FADD:
	case IR_FMUL:
	case IR_FFMA:
		select_arithmetic(s, select_result(s, instr), instr, false);
		break;
	case IR_FSAT:
		if (is_arithmetic(x) && x->uses == 1 && x->parent == instr->parent)
			select_arithmetic(s, select_result(s, instr), x, true);
		else
			select_float_move(s, instr, x);
		break;
	case IR_FNEG:
	case IR_FABS:
		select_float_move(s, instr, instr);
		break;
	case IR_F2F:
		select_float_move(s, instr, x);
		break;
	case IR_FFLOOR ... IR_FRSQRT:
	case IR_FLOG2:
	case IR_FEXP2:
	case IR_DDX:
	case IR_DDY:
		EMIT(s, MIR_PURE, (unary_ops[instr->op]), select_result(s, instr),
		     select_float(s, x, false));
		break;
	case IR_FSQRT:
		operand = select_float(s, x, false);
		EMIT(s, MIR_PURE, (ISA_OP_FMUL), select_result(s, instr), operand,
		     step(s, ISA_OP_RSQRT_FINITE, operand, NO_OPERAND, NO_OPERAND));
		break;
	case IR_FSIN:
	case IR_FCOS:
		select_sine(s, instr);
		break;
	case IR_FMIN:
	case IR_FMAX:
		select_float_extreme(s, instr);
		break;
	case IR_U2F:
		select_convert(s, instr, ISA_CONVERT_U16_TO_F, ISA_CONVERT_U32_TO_F);
		break;
	case IR_I2F:
		select_convert(s, instr, ISA_CONVERT_S16_TO_F, ISA_CONVERT_S32_TO_F);
		break;
	case IR_F2U:
		select_convert(s, instr, ISA_CONVERT_F_TO_U16, ISA_CONVERT_F_TO_U32);
		break;
	case IR_F2I:
		select_convert(s, instr, ISA_CONVERT_F_TO_S16, ISA_CONVERT_F_TO_S32);
		break;
	default:
		return false;
	}
	return true;
}

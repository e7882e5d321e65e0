/* SPDX-License-Identifier: MIT */
/*
 * Selects integer and boolean arithmetic, selects and changes of width. It follows applegpu, which
 * checks the integer instructions on an M1:
 *
 * - iadd and imad can negate and shift their last source, so they also subtract and scale.
 * - Logical shifts are bit-field instructions on a base of 0: bfi to the left, bfeil to the right.
 * - A shift count has 7 bits, not 5, so a count of 32 does not act as 0.
 */
#include "compiler/backend/select.h"

/* A source of iadd or imad, which extend each by its own flag. */
static struct mir_operand extended(struct selector *s, ir_value value)
{
	bool sign = true;

	if (ir_is_const(value) && value->bits == 64 && (int64_t)value->imm >= INT32_MIN &&
	    (int64_t)value->imm <= UINT32_MAX) {
		struct mir_operand word = select_number(s, (uint32_t)value->imm, 32);

		word.isa.sx = (int64_t)value->imm < 0;
		return word;
	}
	if (ir_is_extension(value)) {
		sign = value->op == IR_I2I;
		value = value->src[0];
	}

	struct mir_operand operand = select_integer(s, value);

	operand.isa.sx = sign && operand.isa.file != ISA_IMM;
	return operand;
}

static bool is_small_shift(ir_value value)
{
	return ir_is_op_imm(value, IR_IMUL) && is_power_of_two(value->src[1]->imm) &&
	       value->src[1]->imm <= BIT(IR_MAX_ADD_SHIFT);
}

static bool is_small_negative(ir_value value)
{
	return ir_is_const(value) && value->imm > UINT8_MAX &&
	       (-value->imm & BIT_MASK(value->bits)) <= UINT8_MAX;
}

static bool is_foldable_product(ir_value value, const struct ir_instr *user)
{
	return value->op == IR_IMUL && value->uses == 1 && value->parent == user->parent &&
	       !is_small_shift(value);
}

/* result = x + y or x - y, where x may be NULL for zero. */
static void select_sum(struct selector *s, struct ir_instr *instr, ir_value x, ir_value y,
		       bool subtract)
{
	bool product = x && is_foldable_product(x, instr);
	struct mir_operand a = x ? extended(s, product ? x->src[0] : x) : IMMEDIATE(0), last;
	unsigned shift = is_small_shift(y) ? __builtin_ctzll(y->src[1]->imm) : 0;

	if (is_small_negative(y)) {
		last = IMMEDIATE((uint8_t)-y->imm);
		subtract = !subtract;
	} else {
		last = extended(s, shift ? y->src[0] : y);
	}
	last.isa.neg = subtract;
	if (product) {
		struct mir_operand b = extended(s, x->src[1]);

		EMIT(s, MIR_PURE, (ISA_OP_IMAD, .shift = shift), select_result(s, instr), a, b,
		     last);
	} else {
		EMIT(s, MIR_PURE, (ISA_OP_IADD, .shift = shift), select_result(s, instr), a, last);
	}
}

static void select_add(struct selector *s, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];
	bool swap = is_foldable_product(y, instr) ||
		    (is_small_shift(x) && !is_small_shift(y) && !is_small_negative(y));

	select_sum(s, instr, swap ? y : x, swap ? x : y, false);
}

static void select_multiply(struct selector *s, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];

	if (is_small_shift(instr)) {
		select_sum(s, instr, NULL, instr, false);
	} else if (ir_is_const(y) && is_power_of_two(y->imm) && instr->bits < 64) {
		EMIT(s, MIR_PURE, (ISA_OP_BFI), select_result(s, instr), IMMEDIATE(0),
		     select_integer(s, x), IMMEDIATE(__builtin_ctzll(y->imm)));
	} else {
		struct mir_operand a = extended(s, x), b = extended(s, y);

		EMIT(s, MIR_PURE, (ISA_OP_IMAD), select_result(s, instr), a, b, IMMEDIATE(0));
	}
}

static void select_multiply_high(struct selector *s, struct ir_instr *instr)
{
	struct mir_operand x = select_integer(s, instr->src[0]),
			   y = select_integer(s, instr->src[1]);
	struct mir_operand product = mir_new_vreg(s->program, ISA_64, 1);

	x.isa.sx = instr->op == IR_IMUL_HIGH && x.isa.file != ISA_IMM;
	y.isa.sx = instr->op == IR_IMUL_HIGH && y.isa.file != ISA_IMM;
	EMIT(s, MIR_PURE, (ISA_OP_IMAD), product, x, y, IMMEDIATE(0));
	s->places[instr->index] = select_part(product, 2, ISA_32);
}

static void select_binary(struct selector *s, struct ir_instr *instr, struct isa_instr isa,
			  bool after_zero)
{
	struct mir_operand operands[MIR_OPERANDS] = { select_result(s, instr), IMMEDIATE(0),
						      IMMEDIATE(0) };

	ir_foreach_source(src, instr)
		operands[1 + after_zero + (src - instr->src)] = select_integer(s, *src);
	if (!instr->src[1] && isa.op != ISA_OP_BITOP)
		operands[2] = NO_OPERAND;
	select_emit(s, MIR_PURE, isa, operands);
}

static bool is_comparison(ir_value value)
{
	return ir_ops[value->op].flags & IR_BOOLEAN ||
	       (value->op == IR_INOT && ir_ops[value->src[0]->op].flags & IR_BOOLEAN);
}

static void select_logic(struct selector *s, struct ir_instr *instr, enum isa_logic logic)
{
	ir_value x = instr->src[0], y = instr->src[1];
	bool and = logic == ISA_LOGIC_AND;

	if (instr->bits == 1 && logic != ISA_LOGIC_XOR && (is_comparison(x) || is_comparison(y))) {
		struct mir_operand other = select_integer(s, is_comparison(y) ? x : y);

		select_compare(s, select_result(s, instr),
			       select_condition(s, is_comparison(y) ? y : x),
			       and? other : IMMEDIATE(1), and? IMMEDIATE(0) : other);
	} else if (and&&ir_is_const(y) && is_power_of_two(y->imm + 1) &&
		   (x->op == IR_USHR || y->imm > UINT8_MAX)) {
		bool shifted = x->op == IR_USHR;
		struct mir_operand count = shifted ? select_integer(s, x->src[1]) : IMMEDIATE(0);

		EMIT(s, MIR_PURE, (ISA_OP_BFEIL, .width = __builtin_popcountll(y->imm) % 32),
		     select_result(s, instr), IMMEDIATE(0),
		     select_integer(s, shifted ? x->src[0] : x), count);
	} else if (and&&instr->bits > 1 && y->op == IR_INOT) {
		struct mir_operand kept = select_integer(s, x);

		EMIT(s, MIR_PURE, (ISA_OP_BITOP, .logic = ISA_LOGIC_A_AND_NOT_B),
		     select_result(s, instr), kept, select_integer(s, y->src[0]));
	} else {
		select_binary(s, instr, FIELDS(ISA_OP_BITOP, .logic = logic), false);
	}
}

static void select_extreme(struct selector *s, struct ir_instr *instr, enum isa_icond code)
{
	struct condition c = { .x = select_integer(s, instr->src[0]), .code = code };

	c.y = select_integer(s, instr->src[1]);
	select_compare(s, select_result(s, instr), c, c.x, c.y);
}

static void select_resize(struct selector *s, struct ir_instr *instr)
{
	ir_value x = instr->src[0];

	if (instr->bits < x->bits) {
		s->places[instr->index] = select_stored(s, x, instr->bits);
		return;
	}

	struct mir_operand result = select_result(s, instr);
	struct mir_operand low = select_part(result, 0, MIN(result.isa.size, ISA_32));

	if (instr->op == IR_I2I) {
		EMIT(s, MIR_PURE, (ISA_OP_IADD), result, extended(s, instr), IMMEDIATE(0));
		return;
	}
	if (x->bits == 1)
		select_compare(s, low, select_condition(s, x), IMMEDIATE(1), IMMEDIATE(0));
	else if (x->bits == 32)
		select_move(s, low, x);
	else
		EMIT(s, MIR_PURE,
		     (ISA_OP_BITOP, .logic = x->bits == 8 ? ISA_LOGIC_AND : ISA_LOGIC_MOV), low,
		     select_integer(s, x), IMMEDIATE(x->bits == 8 ? UINT8_MAX : 0));
	if (instr->bits == 64)
		EMIT(s, MIR_PURE, (ISA_OP_MOV_IMM32), select_part(result, 2, ISA_32), IMMEDIATE(0));
}

static bool has_wide_form(const struct ir_instr *instr)
{
	return instr->op == IR_IADD || instr->op == IR_ISUB || instr->op == IR_INEG ||
	       instr->op == IR_IMUL || instr->op == IR_U2U || instr->op == IR_I2I;
}

bool select_integer_op(struct selector *s, struct ir_instr *instr)
{
	ir_value x = instr->src[0], y = instr->src[1];

	if (ir_ops[instr->op].alu_sources && (instr->bits == 64 || x->bits == 64) &&
	    !has_wide_form(instr)) {
		select_fail(s, instr);
		return true;
	}
	if (ir_ops[instr->op].flags & IR_BOOLEAN || (instr->op == IR_INOT && instr->bits == 1)) {
		select_compare(s, select_result(s, instr), select_condition(s, instr), IMMEDIATE(1),
			       IMMEDIATE(0));
		return true;
	}
	if (instr->op == IR_SELECT) {
		struct mir_operand if_true = select_integer(s, y);
		struct mir_operand if_false = select_integer(s, instr->src[2]);

		select_compare(s, select_result(s, instr), select_condition(s, x), if_true,
			       if_false);
		return true;
	}

	/* clang-format off */
	switch (instr->op) {
	case IR_IADD: select_add(s, instr); break;
	case IR_ISUB: select_sum(s, instr, x, y, true); break;
	case IR_INEG: select_sum(s, instr, NULL, x, true); break;
	case IR_IMUL: select_multiply(s, instr); break;
	case IR_UMUL_HIGH: case IR_IMUL_HIGH: select_multiply_high(s, instr); break;
	case IR_IMIN: select_extreme(s, instr, ISA_ICOND_SLT); break;
	case IR_IMAX: select_extreme(s, instr, ISA_ICOND_SGT); break;
	case IR_UMIN: select_extreme(s, instr, ISA_ICOND_ULT); break;
	case IR_UMAX: select_extreme(s, instr, ISA_ICOND_UGT); break;
	case IR_IAND: select_logic(s, instr, ISA_LOGIC_AND); break;
	case IR_IOR: select_logic(s, instr, ISA_LOGIC_OR); break;
	case IR_IXOR: select_logic(s, instr, ISA_LOGIC_XOR); break;
	case IR_INOT: select_binary(s, instr, FIELDS(ISA_OP_BITOP, .logic = ISA_LOGIC_NOT), false); break;
	case IR_ISHL: select_binary(s, instr, FIELDS(ISA_OP_BFI), true); break;
	case IR_USHR: select_binary(s, instr, FIELDS(ISA_OP_BFEIL), true); break;
	case IR_ISHR: select_binary(s, instr, FIELDS(ISA_OP_ASR), false); break;
	case IR_BIT_COUNT: select_binary(s, instr, FIELDS(ISA_OP_POPCOUNT), false); break;
	case IR_BIT_REVERSE: select_binary(s, instr, FIELDS(ISA_OP_BITREV), false); break;
	case IR_FIND_MSB: select_binary(s, instr, FIELDS(ISA_OP_FIND_MSB), false); break;
	case IR_U2U: case IR_I2I: select_resize(s, instr); break;
	default: return false;
	}
	/* clang-format on */
	return true;
}

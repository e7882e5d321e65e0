/* SPDX-License-Identifier: MIT */
/*
 * Does relaxed arithmetic in 16 bits, and narrows the selects, phis and comparisons that take its
 * results. opt_algebra then drops the conversions in between.
 */
#include "compiler/passes.h"

/* The three ways in which 16 bits become 32. Sets of them are masks. */
static const enum ir_op widenings[] = { IR_F2F, IR_I2I, IR_U2U };

enum {
	AS_FLOAT = 1 << 0,
	AS_SIGNED = 1 << 1,
	AS_UNSIGNED = 1 << 2,
	ANY_WAY = AS_FLOAT | AS_SIGNED | AS_UNSIGNED,
};

static enum ir_op widening(unsigned ways)
{
	return widenings[__builtin_ctz(ways)];
}

static unsigned widened_as(ir_value value)
{
	for (unsigned i = 0; i < ARRAY_SIZE(widenings); i++) {
		if (value->op == widenings[i] && value->bits == 32 && value->src[0]->bits == 16)
			return BIT(i);
	}
	return 0;
}

/* The ways in which a value can pass through 16 bits unchanged. */
static unsigned fits_as(ir_value value)
{
	if (value->bits != 32)
		return 0;
	if (!ir_is_const(value))
		return value->op == IR_UNDEF ? ANY_WAY : widened_as(value);

	struct ir_instr half = { .bits = 16, .imm = ir_float_bits(ir_float_value(value), 16) };

	return (ir_float_bits(ir_float_value(&half), 32) == value->imm) * AS_FLOAT |
	       ((int16_t)value->imm == (int32_t)value->imm) * AS_SIGNED |
	       (value->imm <= UINT16_MAX) * AS_UNSIGNED;
}

static unsigned both_fit_as(ir_value x, ir_value y)
{
	return fits_as(x) & fits_as(y) & (widened_as(x) | widened_as(y));
}

static unsigned narrows_as(const struct ir_instr *instr)
{
	switch (instr->op) {
	case IR_SELECT:
		return both_fit_as(instr->src[1], instr->src[2]);
	case IR_IEQ:
	case IR_INE:
	case IR_ULT:
	case IR_UGE:
		return both_fit_as(instr->src[0], instr->src[1]) & AS_UNSIGNED ?:
			       both_fit_as(instr->src[0], instr->src[1]) & AS_SIGNED;
	case IR_ILT:
	case IR_IGE:
		return both_fit_as(instr->src[0], instr->src[1]) & AS_SIGNED;
	case IR_INEG ... IR_IABS:
	case IR_IADD ... IR_IMUL:
	case IR_IMIN ... IR_USHR:
		if (instr->bits != 32 || !(instr->flags & IR_SHORT))
			return 0;
		return instr->flags & IR_SIGNED ? AS_SIGNED : AS_UNSIGNED;
	case IR_U2U ... IR_F2F:
		return 0;
	default:
		return instr->bits == 32 && instr->flags & IR_RELAXED &&
				       ir_ops[instr->op].flags & IR_FLOAT ?
			       AS_FLOAT :
			       0;
	}
}

static ir_value narrow(struct ir_builder *b, ir_value value, unsigned ways)
{
	return ir_convert(b, widening(ways) == IR_F2F ? IR_F2F : IR_U2U, value, 16);
}

static ir_value narrow_arithmetic(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	bool shifts = instr->op >= IR_ISHL && instr->op <= IR_USHR;
	unsigned ways = narrows_as(instr);
	struct ir_instr copy = *instr;

	if (!ways)
		return NULL;
	ir_foreach_source(src, &copy) {
		if ((*src)->bits == 32 && !(shifts && src != copy.src))
			*src = narrow(b, *src, ways);
	}
	if (instr->bits == 1)
		return ir_insert(b, &copy);
	copy.bits = 16;
	return ir_convert(b, widening(ways), ir_insert(b, &copy), 32);
}

struct phi_inputs {
	uint8_t misfits, widened; /* ways */
	ir_value wide;
};

static unsigned phi_ways(const struct phi_inputs *inputs)
{
	return inputs->widened & ~inputs->misfits;
}

static ir_value narrow_input(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const struct phi_inputs *phis = data;

	if (instr->op != IR_SET_PHI || !phi_ways(&phis[instr->target->index]))
		return NULL;
	instr->src[0] = narrow(b, instr->src[0], phi_ways(&phis[instr->target->index]));
	return instr;
}

static bool narrow_phis(struct ir_shader *shader)
{
	struct phi_inputs *phis = xcalloc(ir_number(shader) + 1, sizeof(*phis));

	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI && instr->src[0] != instr->target) {
			phis[instr->target->index].misfits |= ~fits_as(instr->src[0]);
			phis[instr->target->index].widened |= widened_as(instr->src[0]);
		}
	}

	bool changed = ir_lower(shader, narrow_input, phis);

	ir_foreach(instr, shader) {
		struct ir_builder b = { .shader = shader, .before = instr->next };

		ir_foreach_source(src, instr) {
			if ((*src)->op == IR_PHI && phis[(*src)->index].wide)
				*src = phis[(*src)->index].wide;
		}
		if (instr->op == IR_PHI && phi_ways(&phis[instr->index])) {
			instr->bits = 16;
			phis[instr->index].wide =
				ir_convert(&b, widening(phi_ways(&phis[instr->index])), instr, 32);
		}
	}
	free(phis);
	return changed;
}

static bool is_relaxed(const struct ir_shader *shader)
{
	ir_foreach(instr, shader) {
		if (instr->flags & (IR_RELAXED | IR_SHORT))
			return true;
	}
	return false;
}

bool lower_mediump(struct ir_shader *shader)
{
	if (!is_relaxed(shader))
		return false;

	bool changed = ir_lower(shader, narrow_arithmetic, NULL);

	/* A narrowed phi may let its comparisons and selects follow. */
	if (!narrow_phis(shader))
		return changed;
	ir_lower(shader, narrow_arithmetic, NULL);
	return true;
}

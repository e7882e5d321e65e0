/* SPDX-License-Identifier: MIT */
/*
 * Does relaxed float arithmetic in 16 bits, and narrows the selects and phis that carry its
 * results. opt_algebra then drops the conversions in between. Integers keep their 32 bits.
 */
#include "compiler/passes.h"

static bool is_widened(ir_value value)
{
	return value->op == IR_F2F && value->bits == 32;
}

static bool fits_half(ir_value value)
{
	struct ir_instr half = { .bits = 16 };

	if (!ir_is_const(value))
		return is_widened(value) || value->op == IR_UNDEF;
	half.imm = ir_float_bits(ir_float_value(value), 16);
	return ir_float_bits(ir_float_value(&half), 32) == value->imm;
}

static ir_value narrow_arithmetic(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	bool select = instr->op == IR_SELECT;

	if (instr->bits != 32 || (instr->op >= IR_U2U && instr->op <= IR_F2F))
		return NULL;
	if (select ? !fits_half(instr->src[1]) || !fits_half(instr->src[2]) ||
			     !(is_widened(instr->src[1]) || is_widened(instr->src[2])) :
		     !(instr->flags & IR_RELAXED && ir_ops[instr->op].flags & IR_FLOAT))
		return NULL;

	struct ir_instr narrow = *instr;

	narrow.bits = 16;
	ir_foreach_source(src, &narrow) {
		if ((*src)->bits == 32)
			*src = ir_f2f(b, *src, 16);
	}
	return ir_f2f(b, ir_insert(b, &narrow), 32);
}

enum {
	SOME_HALF = 1,
	SOME_FULL = 2
};

static ir_value narrow_input(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const uint8_t *inputs = data;

	if (instr->op == IR_SET_PHI && inputs[instr->target->index] == SOME_HALF) {
		instr->src[0] = ir_f2f(b, instr->src[0], 16);
		return instr;
	}
	return NULL;
}

static bool narrow_phis(struct ir_shader *shader)
{
	uint32_t count = ir_number(shader);
	uint8_t *inputs = xcalloc(count + 1, 1);
	ir_value *widened = xcalloc(count + 1, sizeof(*widened));

	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI && instr->src[0] != instr->target)
			inputs[instr->target->index] |=
				instr->src[0]->bits != 32 || !fits_half(instr->src[0]) ?
					SOME_FULL :
					is_widened(instr->src[0]) * SOME_HALF;
	}

	bool changed = ir_lower(shader, narrow_input, inputs);

	ir_foreach(instr, shader) {
		struct ir_builder b = { .shader = shader, .before = instr->next };

		ir_foreach_source(src, instr) {
			if ((*src)->op == IR_PHI && widened[(*src)->index])
				*src = widened[(*src)->index];
		}
		if (instr->op == IR_PHI && inputs[instr->index] == SOME_HALF) {
			instr->bits = 16;
			widened[instr->index] = ir_f2f(&b, instr, 32);
		}
	}
	free(inputs);
	free(widened);
	return changed;
}

bool lower_mediump(struct ir_shader *shader)
{
	bool changed = ir_lower(shader, narrow_arithmetic, NULL);

	return narrow_phis(shader) || changed;
}

/* SPDX-License-Identifier: MIT */
/* A fragment shader's inputs and system values become varyings and special registers. */
#include "pipeline/lower/lower.h"

static ir_value load_varying(struct ir_builder *b, uint32_t varying, enum ir_interp interp)
{
	return ir_emit(b, IR_LOAD_VARYING, .bits = 32, .base = varying, .mode = interp);
}

static ir_value frag_coord(struct ir_builder *b, struct lowering *l, unsigned axis)
{
	ir_value pixel = ir_special_reg(b, IR_SPECIAL_GLOBAL_X + axis);

	if (axis == 1 && l->info->fragment.origin_upper_left) {
		ir_value height =
			load_push(b, l->hardware, (struct push){ .kind = PUSH_TARGET_HEIGHT });

		pixel = ir_isub(b, ir_iadd_imm(b, height, -1), pixel);
	}
	return ir_fadd(b, ir_u2f(b, pixel, 32),
		       ir_float(b, l->info->fragment.pixel_center_integer ? 0 : 0.5f));
}

/* One binding fills both coefficients, so x must be in use whenever y is. */
static ir_value point_coord_y(struct ir_builder *b)
{
	ir_value x = load_varying(b, VARYING_POINT_X, IR_INTERP_LINEAR);
	ir_value y = load_varying(b, VARYING_POINT_Y, IR_INTERP_LINEAR);

	return ir_emit(b, IR_FFMA, .bits = 32, .flags = IR_EXACT, .src = { x, ir_float(b, 0), y });
}

static ir_value special_is_zero(struct ir_builder *b, enum ir_special special)
{
	return ir_u2u(b, ir_alu_imm(b, IR_IEQ, ir_special_reg(b, special), 0), 32);
}

static ir_value replace_input(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	if (instr->op == IR_LOAD_INPUT)
		return load_varying(b, instr->base, instr->mode);
	if (instr->op != IR_LOAD_SYSVAL)
		return NULL;

	switch (instr->base) {
	case IR_SYSVAL_FRAG_COORD_X:
	case IR_SYSVAL_FRAG_COORD_Y:
		return frag_coord(b, data, instr->base - IR_SYSVAL_FRAG_COORD_X);
	case IR_SYSVAL_FRAG_COORD_Z:
		return load_varying(b, VARYING_Z, IR_INTERP_LINEAR);
	case IR_SYSVAL_FRAG_COORD_W:
		return load_varying(b, COMPILER_VARYING_W, IR_INTERP_LINEAR);
	case IR_SYSVAL_POINT_COORD_X:
		return load_varying(b, VARYING_POINT_X, IR_INTERP_LINEAR);
	case IR_SYSVAL_POINT_COORD_Y:
		return point_coord_y(b);
	case IR_SYSVAL_PRIMITIVE_ID:
		return load_varying(b, IR_SLOT_PRIMITIVE_ID * SLOT_WORDS, IR_INTERP_FLAT);
	case IR_SYSVAL_FRONT_FACING:
		return special_is_zero(b, IR_SPECIAL_BACK_FACING);
	case IR_SYSVAL_HELPER_INVOCATION:
		return special_is_zero(b, IR_SPECIAL_NOT_HELPER);
	case IR_SYSVAL_SAMPLE_MASK:
		return ir_special_reg(b, IR_SPECIAL_INPUT_COVERAGE);
	default:
		return NULL;
	}
}

void lower_fragment_inputs(struct lowering *l)
{
	ir_lower(l->b.shader, replace_input, l);
}

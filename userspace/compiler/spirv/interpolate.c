/* SPDX-License-Identifier: MIT */
/*
 * The interpolateAt functions. Targets have one sample, at the pixel's centre, so only an offset
 * changes the value. Slopes are taken at the top of the shader, where whole quads are running.
 */
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/spirv/reader.h"

enum {
	OPERAND_INPUT = 4,
	OPERAND_OFFSET
};

/* An input's private copy is followed by three more of its shape. */
enum plane {
	VALUE,
	SLOPE_X,
	SLOPE_Y,
	IS_PERSPECTIVE,
	PLANE_COUNT
};

static ir_value slope(struct ir_builder *b, enum plane plane, ir_value x)
{
	return ir_emit(b, plane == SLOPE_X ? IR_DDX : IR_DDY, .bits = 32, .src = { x });
}

/* With perspective it is value / w that is linear on the screen. */
static ir_value plane_word(struct spv_reader *r, enum plane plane, ir_value value)
{
	struct ir_builder *b = r->b;

	if (plane == VALUE)
		return value;
	if (value->op != IR_LOAD_INPUT || value->mode == IR_INTERP_FLAT)
		return ir_const(b, value->bits, 0);
	if (plane == IS_PERSPECTIVE)
		return ir_uint(b, value->mode == IR_INTERP_SMOOTH);
	if (value->mode == IR_INTERP_LINEAR)
		return slope(b, plane, value);
	return ir_fsub(b, slope(b, plane, ir_fmul(b, value, r->inverse_w[VALUE])),
		       ir_fmul(b, value, r->inverse_w[plane]));
}

static struct spv_pointer in_plane(struct spv_pointer p, enum plane plane)
{
	p.offset_B += plane * p.plane_B;
	return p;
}

struct spv_pointer spv_interpolable_copy(struct spv_reader *r, struct spv_pointer input)
{
	const struct spv_type *type = input.type;
	struct spv_pointer copy = spv_private(r, type);
	ir_value *values = spv_alloc(r, type->scalars, sizeof(ir_value));
	struct spv_value words = { .type = type,
				   .comps = spv_alloc(r, type->scalars, sizeof(ir_value)) };

	copy.plane_B = copy.dynamic->range;
	copy.dynamic->range *= PLANE_COUNT;
	r->inverse_w[VALUE] = ir_sysval(r->b, IR_SYSVAL_FRAG_COORD_W);
	for (enum plane plane = SLOPE_X; plane <= SLOPE_Y; plane++)
		r->inverse_w[plane] = slope(r->b, plane, r->inverse_w[VALUE]);

	spv_load(r, input, values);
	for (enum plane plane = VALUE; plane < PLANE_COUNT; plane++) {
		for (uint32_t i = 0; i < type->scalars; i++)
			words.comps[i] = plane_word(r, plane, values[i]);
		spv_store(r, in_plane(copy, plane), words);
	}
	return copy;
}

void spv_interpolate(struct spv_reader *r, const struct spv_instr *in, struct spv_value result)
{
	struct spv_pointer input = spv_pointer(r, in, OPERAND_INPUT);
	ir_value planes[PLANE_COUNT][IR_MAX_COMPS];
	struct ir_builder *b = r->b;

	if (!input.plane_B || input.type->scalars != result.type->scalars ||
	    result.type->scalars > IR_MAX_COMPS)
		spv_invalid(r, "only a fragment shader's inputs can be interpolated");
	spv_load(r, input, result.comps);
	if (in->words[3] != GLSLstd450InterpolateAtOffset)
		return;

	ir_value x = spv_comp(r, in, OPERAND_OFFSET, 0), y = spv_comp(r, in, OPERAND_OFFSET, 1);
	ir_value *w = r->inverse_w;

	b->flags &= ~IR_RELAXED;

	ir_value new_w = ir_frcp(b, ir_ffma(b, w[SLOPE_X], x, ir_ffma(b, w[SLOPE_Y], y, w[VALUE])));

	for (enum plane plane = SLOPE_X; plane < PLANE_COUNT; plane++)
		spv_load(r, in_plane(input, plane), planes[plane]);
	for (uint32_t i = 0; i < result.type->scalars; i++) {
		ir_value step =
			ir_ffma(b, planes[SLOPE_X][i], x, ir_fmul(b, planes[SLOPE_Y][i], y));
		ir_value perspective = ir_alu_imm(b, IR_INE, planes[IS_PERSPECTIVE][i], 0);

		result.comps[i] = ir_ffma(b, step, ir_select(b, perspective, new_w, ir_float(b, 1)),
					  result.comps[i]);
	}
}

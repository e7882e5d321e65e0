// SPDX-License-Identifier: MIT
/*
 * The plane equations of a primitive's depth and varyings, which fill the coefficient registers.
 *
 * - Varying slots are W first, then Z if the state selects it, and then the shader's outputs. A
 *   perspective varying's plane is that of v/w, and the shader divides by the plane of 1/w (Mesa's
 *   docs/drivers/asahi.rst).
 * - A plane is measured from the corner of its tile, not of the frame (measured on an M2 Max),
 *   which keeps its floats precise in a large frame.
 * - A constant plane's slopes read as the least subnormal (measured too), which counts as zero.
 */
#include <float.h>

#include "model/raster/fragment.h"
#include "model/simd.h"

#define SLOT_W 0
#define SLOT_Z 1
#define W_WORD 3

/* In subpixels, from the corner that plane equations are measured from. */
static double from_corner(int32_t subpixels, int tile_min)
{
	return subpixels - (tile_min - tile_min % TILE_SIDE) * SUBPIXELS;
}

INLINE void find_weights(struct surface *surface, const struct tile *tile)
{
	const struct screen_vertex *v = surface->primitive->vertices;
	double x1 = v[1].x - v[0].x, y1 = v[1].y - v[0].y, x2 = v[2].x - v[0].x,
	       y2 = v[2].y - v[0].y;
	double(*weights)[3] = surface->weights;

	memset(weights, 0, sizeof(surface->weights));
	if (surface->primitive->vertex_count == 3) {
		double scale = SUBPIXELS / (x1 * y2 - x2 * y1);

		weights[0][0] = y2 * scale;
		weights[0][1] = -x2 * scale;
		weights[1][0] = -y1 * scale;
		weights[1][1] = x1 * scale;
	} else if (surface->primitive->vertex_count == 2) {
		double scale = SUBPIXELS / (x1 * x1 + y1 * y1);

		weights[0][0] = x1 * scale;
		weights[0][1] = y1 * scale;
	}
	for (unsigned i = 0; i < 2; i++)
		weights[i][2] = -(weights[i][0] * from_corner(v->x, tile->box.min_x) +
				  weights[i][1] * from_corner(v->y, tile->box.min_y)) /
				SUBPIXELS;
}

INLINE struct plane_equation plane_through(const struct surface *surface, const double values[3])
{
	const double(*w)[3] = surface->weights;
	double d1 = values[1] - values[0], d2 = values[2] - values[0];

	if (values[0] == values[1] && values[0] == values[2])
		return (struct plane_equation){ FLT_TRUE_MIN, FLT_TRUE_MIN, values[0] };
	return (struct plane_equation){
		bits_float(float_result(d1 * w[0][0] + d2 * w[1][0])),
		bits_float(float_result(d1 * w[0][1] + d2 * w[1][1])),
		bits_float(float_result(d1 * w[0][2] + d2 * w[1][2] + values[0])),
	};
}

/*
 * A unit is the last bit of the primitive's greatest depth, as a float. With DBIAS_IS_INT it is the
 * whole depth range, and the driver scales the constant for its format. Both are implied by Mesa's
 * hk_cmd_draw.c, which passes Vulkan's tests of the exact offset.
 */
static float depth_bias(const struct surface *surface, const struct tile *tile)
{
	const struct g13_depth_bias *bias = &surface->primitive->draw->ppp->depth_bias;
	const struct screen_vertex *v = surface->primitive->vertices;
	float unit = 1;
	int exponent;

	if (!(tile->render->command->flags & DRM_ASAHI_RENDER_DBIAS_IS_INT)) {
		frexpf(fmaxf(fmaxf(fabsf(v[0].z), fabsf(v[1].z)), fabsf(v[2].z)), &exponent);
		unit = ldexpf(1, exponent - 1 - FLOAT_MANTISSA_BITS);
	}

	float offset = bias->units * unit +
		       bias->slope * fmaxf(fabsf(surface->depth.a), fabsf(surface->depth.b));

	return bias->clamp > 0 ? fminf(offset, bias->clamp) :
	       bias->clamp < 0 ? fmaxf(offset, bias->clamp) :
				 offset;
}

SIMD_FUNCTION(void, surface_init)
(struct surface *surface, const struct tile *tile, const struct primitive *primitive)
{
	const struct screen_vertex *v = primitive->vertices;

	surface->primitive = primitive;
	find_weights(surface, tile);
	surface->depth = plane_through(surface, (double[]){ v[0].z, v[1].z, v[2].z });
	if (primitive->draw->ppp->control.depth_bias)
		surface->depth.c += depth_bias(surface, tile);
}

static struct plane_equation point_coordinate(const struct surface *surface,
					      const struct tile *tile,
					      const struct coefficient *coefficient)
{
	const struct primitive *primitive = surface->primitive;
	const struct screen_vertex *v = primitive->vertices;
	bool vertical = coefficient->component == 1;
	double scale = coefficient->shade_model == G13_SHADE_MODEL_PERSPECTIVE ? v->inverse_w : 1;
	double slope = scale / primitive_point_size(primitive);
	double centre =
		vertical ? from_corner(v->y, tile->box.min_y) : from_corner(v->x, tile->box.min_x);

	if (vertical &&
	    primitive->draw->ppp->sides[0].object.object_type == G13_OBJECT_TYPE_POINT_UV10)
		slope = -slope;
	return (struct plane_equation){ vertical ? 0 : slope, vertical ? slope : 0,
					scale / 2 - slope * centre / SUBPIXELS };
}

/* Flat values keep their bits. */
static struct plane_equation flat(enum g13_shade_model model, uint32_t bits)
{
	struct plane_equation plane = { 0 };

	memcpy(model == G13_SHADE_MODEL_FLAT_1 ? &plane.b : &plane.c, &bits, sizeof(bits));
	return plane;
}

static struct plane_equation varying(const struct surface *surface, enum g13_shade_model model,
				     unsigned word)
{
	const struct primitive *primitive = surface->primitive;
	const uint32_t *const *corners = primitive->corners;
	double values[3];

	switch (model) {
	case G13_SHADE_MODEL_FLAT_0:
		return flat(model, corners[0][word]);
	case G13_SHADE_MODEL_FLAT_1:
		return flat(model, corners[1][word]);
	case G13_SHADE_MODEL_FLAT_2:
		return flat(model, corners[2][word]);
	default:
		break;
	}

	for (unsigned i = 0; i < 3; i++) {
		const struct screen_vertex *v = &primitive->vertices[i];
		double weights[3] = { 1.0 - v->weights[0] - v->weights[1], v->weights[0],
				      v->weights[1] };
		double sum = 0, total = 0;

		/* Multiplying by a corner's w turns a clip-space weight into a screen-space one. */
		for (unsigned c = 0; c < 3; c++) {
			if (weights[c] == 0)
				continue;
			if (model == G13_SHADE_MODEL_LINEAR)
				total += weights[c] *= bits_float(corners[c][W_WORD]);
			sum += weights[c] * bits_float(corners[c][word]);
		}
		values[i] = model == G13_SHADE_MODEL_LINEAR ? sum / total : sum * v->inverse_w;
	}
	return plane_through(surface, values);
}

static unsigned slot_word(const struct ppp *ppp, unsigned slot)
{
	return POSITION_WORDS + slot - 1 - ppp->select.frag_z;
}

INLINE struct plane_equation from_slot(const struct surface *surface,
				       const struct coefficient *coefficient)
{
	const struct screen_vertex *v = surface->primitive->vertices;
	const struct ppp *ppp = surface->primitive->draw->ppp;
	unsigned word = slot_word(ppp, coefficient->slot);

	if (coefficient->slot == SLOT_W)
		return plane_through(surface,
				     (double[]){ v[0].inverse_w, v[1].inverse_w, v[2].inverse_w });
	if (coefficient->slot == SLOT_Z && ppp->select.frag_z)
		return surface->depth;

	/* Mesa binds inputs that the vertex shader does not write to whichever slots come first. */
	if (word >= ppp->point_size_word)
		return (struct plane_equation){ 0 };
	return varying(surface, coefficient->shade_model, word);
}

/* As varying() and plane_through(), for a run of words of a primitive that is not clipped. */
INLINE void find_run(struct surface *surface, enum g13_shade_model model, unsigned first,
		     unsigned word, unsigned count)
{
	const struct primitive *primitive = surface->primitive;
	const double(*w)[3] = surface->weights;

	for (unsigned at = 0; at < count; at += PART_LANES / 2) {
		vdouble values[3];

		for (unsigned c = 0; c < 3; c++)
			values[c] = v_widen((vfloat)V(primitive->corners[c][word + at]), 0) *
				    (model == G13_SHADE_MODEL_LINEAR ?
					     1.0 :
					     primitive->vertices[c].inverse_w);

		vdouble d1 = values[1] - values[0], d2 = values[2] - values[0];
		vint is_constant = (vint)((values[0] == values[1]) & (values[0] == values[2]));
		vdouble c =
			v_select(is_constant, values[0], d1 * w[0][2] + d2 * w[1][2] + values[0]);
		vdouble marks = (vdouble)(is_constant & (vint)v_doubles(1));
		vint is_flat = v_narrow(marks, marks) != 0;

		for (unsigned n = 0; n < 2; n++) {
			vdouble slopes = d1 * w[0][n] + d2 * w[1][n];

			V(surface->planes[n][first + at]) =
				(vfloat)v_select(is_flat, v_words(float_bits(FLT_TRUE_MIN)),
						 v_result(v_narrow(slopes, slopes)));
		}
		V(surface->planes[2][first + at]) = (vfloat)v_result(v_narrow(c, c));
	}
}

SIMD_FUNCTION(void, surface_find_coefficients)(struct surface *surface, const struct tile *tile)
{
	const struct primitive *primitive = surface->primitive;
	const struct fragment_program *program = primitive->draw->fragment;
	const struct ppp *ppp = primitive->draw->ppp;

	for (unsigned i = 0, count; i < program->coefficient_count; i += count) {
		const struct coefficient *coefficient = &program->coefficients[i];
		enum g13_shade_model model = coefficient->shade_model;
		unsigned word = slot_word(ppp, coefficient->slot);
		struct plane_equation plane;

		count = 1;
		if (coefficient->source == G13_CF_SOURCE_PRIMITIVE_ID) {
			plane = flat(model, primitive->id);
		} else if (coefficient->source == G13_CF_SOURCE_POINT_COORD) {
			plane = point_coordinate(surface, tile, coefficient);
		} else if (primitive->is_whole && word >= POSITION_WORDS &&
			   word < ppp->point_size_word &&
			   (model == G13_SHADE_MODEL_LINEAR ||
			    model == G13_SHADE_MODEL_PERSPECTIVE)) {
			count = MIN(coefficient->run, ppp->point_size_word - word);
			find_run(surface, model, i, word, count);
			continue;
		} else {
			plane = from_slot(surface, coefficient);
		}
		memcpy(&surface->planes[0][i], &plane.a, sizeof(float));
		memcpy(&surface->planes[1][i], &plane.b, sizeof(float));
		memcpy(&surface->planes[2][i], &plane.c, sizeof(float));
	}
}

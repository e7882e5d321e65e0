// SPDX-License-Identifier: MIT
/*
 * The depth and stencil tests, and occlusion counting.
 *
 * - Each face has two depth functions and two bits that forbid depth writes, in its ppp_face and
 *   its ppp_object. Both functions must pass, and depth is written unless both bits are set
 *   (assumed from how Mesa fills them).
 * - The hardware tests before the shader, unless the pass type is punch-through. Then the shader
 *   triggers the tests, with sample_mask or zs_emit (implied by Mesa's lib/agx_linker.c).
 * - A NaN from the shader fails the depth test, even if the function is "always" (implied by Mesa's
 *   compiler/agx_nir_lower_frag_sidefx.c, which makes the function "never" in that way).
 * - Depth is clamped to the view's range, and occlusion counters are added to (assumed).
 */
#include "model/raster/fragment.h"

/* The function's three bits stand for less, equal and greater. */
INLINE bool passes(enum g13_zs_func function, float value, float stored)
{
	return (value < stored ? function : value == stored ? function >> 1 : function >> 2) & 1;
}

static uint8_t stencil_apply(enum g13_stencil_op op, uint8_t stored, uint8_t reference)
{
	switch (op) {
	case G13_STENCIL_OP_ZERO:
		return 0;
	case G13_STENCIL_OP_REPLACE:
		return reference;
	case G13_STENCIL_OP_INCREMENT_SATURATE:
		return stored + (stored < UINT8_MAX);
	case G13_STENCIL_OP_DECREMENT_SATURATE:
		return stored - (stored > 0);
	case G13_STENCIL_OP_INVERT:
		return ~stored;
	case G13_STENCIL_OP_INCREMENT_WRAP:
		return stored + 1;
	case G13_STENCIL_OP_DECREMENT_WRAP:
		return stored - 1;
	default:
		return stored;
	}
}

static bool stencil_test(const struct g13_ppp_stencil *state, uint8_t reference, uint8_t *stored,
			 bool depth_passes)
{
	bool pass = passes(state->func, reference & state->read_mask, *stored & state->read_mask);
	enum g13_stencil_op op = !pass        ? state->stencil_fail :
				 depth_passes ? state->depth_pass :
						state->depth_fail;

	*stored ^= (*stored ^ stencil_apply(op, *stored, reference)) & state->write_mask;
	return pass;
}

/* One sample of 32 pixels. */
struct fragments {
	const struct surface *surface;
	unsigned sample;
	const float *x, *y;
	float left, top; /* to add to them */
	float *depths;
	uint8_t *stencils;
	struct depth_override override;
};

INLINE void find_depths(const struct render *render, const struct fragments *in,
			float *restrict depths)
{
	const struct primitive *primitive = in->surface->primitive;
	const struct ppp_view *view = &primitive->draw->ppp->views[primitive->view];
	float x = in->left + render->sample_positions[in->sample].x / (float)SUBPIXELS;
	float y = in->top + render->sample_positions[in->sample].y / (float)SUBPIXELS;

	if (in->override.depths)
		memcpy(depths, in->override.depths, sizeof(lane_floats));
	else
		foreach_lane(i)
			depths[i] = plane_at(in->surface->depth, in->x[i] + x, in->y[i] + y);
	foreach_lane(i)
		depths[i] = float_clamp(depths[i], view->min_z, view->max_z);
	if (depth_is_unorm(render))
		foreach_lane(i)
			depths[i] = (int32_t)float_to_unorm(depths[i], 16);
}

static void report(struct tile *tile, const struct fragments *in, uint32_t lanes,
		   uint32_t passed_depth, uint32_t passed_both)
{
	lane_floats depths;
	lane_bits x, y;

	find_depths(tile->render, in, depths);
	foreach_lane(i) {
		x[i] = (tile->box.min_x & -TILE_SIDE) + (int)(in->x[i] + in->left);
		y[i] = (tile->box.min_y & -TILE_SIDE) + (int)(in->y[i] + in->top);
	}
	observe(tile->worker, EVENT_TESTS,
		.tests = &(struct sample_tests){ in->surface->primitive, in->sample, lanes,
						 passed_depth, passed_both, x, y, depths,
						 in->depths, in->stencils });
}

INLINE uint32_t test(struct tile *tile, const struct fragments *in, uint32_t lanes)
{
	const struct primitive *primitive = in->surface->primitive;
	const struct ppp *ppp = primitive->draw->ppp;
	const struct ppp_side *side = &ppp->sides[primitive->back_facing];
	enum g13_zs_func function = side->face.depth_func & side->object.depth_func;
	bool writes = ppp_writes_depth(side);
	uint32_t passed = lanes;
	float *stored = in->depths;
	lane_floats depths;

	if (in->override.depths)
		passed &= lanes_where(i, !isnan(bits_float(in->override.depths[i])));
	if (writes || function != G13_ZS_FUNC_ALWAYS) {
		find_depths(tile->render, in, depths);
		passed &= lanes_where(i, passes(function, depths[i], stored[i]));
	}

	uint32_t passed_depth = passed;

	if (!ppp->control.two_sided_stencil)
		side = ppp->sides;
	foreach_bit(i, ppp->control.stencil_test ? lanes : 0) {
		uint8_t reference = in->override.references ? in->override.references[i] :
							      side->face.stencil_reference;

		if (!stencil_test(&side->stencil, reference, &in->stencils[i], passed >> i & 1))
			passed &= ~BIT(i);
	}

	if (writes && passed)
		foreach_lane(i) {
			uint32_t old = float_bits(stored[i]);

			stored[i] = bits_float(
				old ^ ((old ^ float_bits(depths[i])) & -(passed >> i & 1)));
		}
	tile->passed_samples += __builtin_popcount(passed);
	if (observed(tile->worker, EVENT_TESTS))
		report(tile, in, lanes, passed_depth, passed);
	return passed;
}

VECTORISED uint32_t depth_test_block(struct tile *tile, const struct surface *surface,
				     unsigned block, unsigned sample, uint32_t lanes)
{
	lane_floats x, y;
	struct fragments in = {
		.surface = surface,
		.sample = sample,
		.x = x,
		.y = y,
		.left = tile->box.min_x % TILE_SIDE + (int)pixel_x(block * LANES),
		.top = tile->box.min_y % TILE_SIDE + (int)pixel_y(block * LANES),
		.depths = &tile->depth[sample][block * LANES],
		.stencils = &tile->stencil[sample][block * LANES],
	};

	foreach_lane(i) {
		x[i] = block_x[i];
		y[i] = block_y[i];
	}
	return test(tile, &in, lanes);
}

VECTORISED uint32_t depth_test_quads(struct tile *tile, unsigned sample, uint32_t lanes,
				     struct depth_override override)
{
	const struct quads *quads = &tile->quads;
	lane_floats depths = { 0 };
	uint8_t stencils[LANES];
	struct fragments in = {
		.sample = sample,
		.x = quads->centre_x,
		.y = quads->centre_y,
		.left = -0.5f,
		.top = -0.5f,
		.depths = depths,
		.stencils = stencils,
		.override = override,
	};
	uint32_t passed = 0, alike = 0;

	foreach_bit(i, lanes) {
		depths[i] = tile->depth[sample][quads->pixels[i]];
		stencils[i] = tile->stencil[sample][quads->pixels[i]];
	}

	for (unsigned q = 0; q < WAVE_QUADS; q++) {
		in.surface = quads->surfaces[q];
		alike |= lanes & BIT_MASK(QUAD_LANES) << q * QUAD_LANES;
		if (alike && (q + 1 == WAVE_QUADS || quads->surfaces[q + 1] != in.surface)) {
			passed |= test(tile, &in, alike);
			alike = 0;
		}
	}

	foreach_bit(i, lanes) {
		tile->depth[sample][quads->pixels[i]] = depths[i];
		tile->stencil[sample][quads->pixels[i]] = stencils[i];
	}
	return passed;
}

void depth_count(struct tile *tile)
{
	uint64_t passed = tile->passed_samples;

	tile->passed_samples = 0;
	if (!passed || tile->draw->ppp->control.visibility == G13_VISIBILITY_NONE)
		return;

	const struct ppp *ppp = tile->draw->ppp;
	uint64_t slot =
		tile->render->command->isp_oclqry_base / sizeof(uint64_t) + ppp->occlusion_index;

	mmu_sync(tile->worker);
	observe_range(tile->worker, UNIT_OCCLUSION, slot * sizeof(uint64_t), sizeof(uint64_t));

	uint64_t *counter =
		mmu_map(tile->worker, slot * sizeof(uint64_t), true, "occlusion counter");

	if (ppp->control.visibility == G13_VISIBILITY_COUNTING)
		__atomic_fetch_add(counter, passed, __ATOMIC_RELAXED);
	else
		__atomic_fetch_or(counter, 1, __ATOMIC_RELAXED);
}

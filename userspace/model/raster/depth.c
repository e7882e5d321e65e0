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
#include "model/raster/plane.h"

/* The function's three bits stand for less, equal and greater. */
INLINE uint32_t passing(enum g13_zs_func function, uint32_t less, uint32_t equal)
{
	return (less & -(function & 1)) | (equal & -(function >> 1 & 1)) |
	       (~(less | equal) & -(function >> 2 & 1));
}

INLINE vint stencil_apply(enum g13_stencil_op op, vint stored, vint reference)
{
	switch (op) {
	case G13_STENCIL_OP_ZERO:
		return v_ints(0);
	case G13_STENCIL_OP_REPLACE:
		return reference;
	case G13_STENCIL_OP_INCREMENT_SATURATE:
		return stored - (stored < UINT8_MAX);
	case G13_STENCIL_OP_DECREMENT_SATURATE:
		return stored + (stored > 0);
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

/* One sample of 32 pixels. */
struct fragments {
	unsigned sample;
	const float *x, *y;
	float left, top; /* to add to them, for the pixels' corners */
	float *depths;
	uint8_t *stencils;
	struct depth_override override;
};

/* Gives the lanes that pass both tests. */
static uint32_t test_stencil(const struct primitive *primitive, uint8_t *stencils,
			     const uint32_t *references, uint32_t lanes, uint32_t passed_depth)
{
	const struct ppp *ppp = primitive->draw->ppp;
	const struct ppp_side *side =
		&ppp->sides[ppp->control.two_sided_stencil && primitive->back_facing];
	const struct g13_ppp_stencil *state = &side->stencil;
	int read_mask = state->read_mask, write_mask = state->write_mask;
	uint32_t passed = 0;
	lane_ints values;

	foreach_lane(i)
		values[i] = stencils[i];
	foreach_part(i) {
		vint stored = V(values[i]);
		vint reference = references ? (vint)V(references[i]) & UINT8_MAX :
					      v_ints(side->face.stencil_reference);
		vint a = reference & read_mask, b = stored & read_mask;
		uint32_t passes = passing(state->func, v_lanes(a < b, i), v_lanes(a == b, i));
		vint next = v_select(v_mask(passed_depth, i),
				     stencil_apply(state->depth_pass, stored, reference),
				     stencil_apply(state->depth_fail, stored, reference));

		next = v_select(v_mask(passes, i), next,
				stencil_apply(state->stencil_fail, stored, reference));
		V(values[i]) = v_select(v_mask(lanes, i) & write_mask, next, stored);
		passed |= passes & BIT_MASK(PART_LANES) << i;
	}
	foreach_lane(i)
		stencils[i] = values[i];
	return passed & passed_depth;
}

/* What a primitive's tests need, found once for all of its blocks. */
struct depth_test {
	const struct primitive *primitive;
	struct plane_equation plane;
	enum g13_zs_func function;
	float min_z, max_z;
	bool writes, is_unorm, tests_stencil, is_observed;
};

INLINE struct depth_test set_up(const struct tile *tile, const struct surface *surface)
{
	const struct primitive *primitive = surface->primitive;
	const struct ppp *ppp = primitive->draw->ppp;
	const struct ppp_side *side = &ppp->sides[primitive->back_facing];

	return (struct depth_test){
		primitive,
		surface->depth,
		side->face.depth_func & side->object.depth_func,
		ppp->views[primitive->view].min_z,
		ppp->views[primitive->view].max_z,
		ppp_writes_depth(side),
		depth_is_unorm(tile->render),
		ppp->control.stencil_test,
		observed(tile->worker, EVENT_TESTS),
	};
}

INLINE void find_depths(const struct render *render, const struct depth_test *test,
			const struct fragments *in, float *depths)
{
	float x = in->left + render->sample_positions[in->sample].x / (float)SUBPIXELS;
	float y = in->top + render->sample_positions[in->sample].y / (float)SUBPIXELS;

	foreach_part(i) {
		vfloat depth = in->override.depths ?
				       (vfloat)V(in->override.depths[i]) :
				       plane_at(wide_all(test->plane.a), wide_all(test->plane.b),
						wide_all(test->plane.c), wide_of(V(in->x[i]) + x),
						wide_of(V(in->y[i]) + y));

		depth = v_clamp(depth, test->min_z, test->max_z);
		V(depths[i]) = test->is_unorm ?
				       v_to_floats(v_round(v_clamp(depth, 0, 1) * UINT16_MAX)) :
				       depth;
	}
}

static __attribute__((noinline)) void report(struct tile *tile, struct depth_test test,
					     struct fragments in, uint32_t lanes,
					     uint32_t passed_depth, uint32_t passed_both)
{
	lane_floats depths;
	lane_bits x, y;

	find_depths(tile->render, &test, &in, depths);
	foreach_lane(i) {
		x[i] = (tile->box.min_x & -TILE_SIDE) + (int)(in.x[i] + in.left);
		y[i] = (tile->box.min_y & -TILE_SIDE) + (int)(in.y[i] + in.top);
	}
	observe(tile->worker, EVENT_TESTS,
		.tests = &(struct sample_tests){ test.primitive, in.sample, lanes, passed_depth,
						 passed_both, x, y, depths, in.depths,
						 in.stencils });
}

INLINE uint32_t run_tests(struct tile *tile, const struct depth_test *test,
			  const struct fragments *in, uint32_t lanes)
{
	uint32_t passed_depth = lanes, less = 0, equal = 0;
	lane_floats depths = { 0 };

	if (in->override.depths)
		passed_depth &= lanes_with(i, !isnan(bits_float(in->override.depths[i])));
	if (test->writes || test->function != G13_ZS_FUNC_ALWAYS) {
		find_depths(tile->render, test, in, depths);
		foreach_part(i) {
			less |= v_lanes(V(depths[i]) < V(in->depths[i]), i);
			equal |= v_lanes(V(depths[i]) == V(in->depths[i]), i);
		}
		passed_depth &= passing(test->function, less, equal);
	}

	uint32_t passed = !test->tests_stencil ?
				  passed_depth :
				  test_stencil(test->primitive, in->stencils,
					       in->override.references, lanes, passed_depth);

	if (test->writes)
		foreach_part(i)
			V(in->depths[i]) =
				v_select(v_mask(passed, i), V(depths[i]), V(in->depths[i]));
	tile->passed_samples += __builtin_popcount(passed);
	if (unlikely(test->is_observed))
		report(tile, *test, *in, lanes, passed_depth, passed);
	return passed;
}

SIMD_FUNCTION(bool, depth_test_blocks)
(struct tile *tile, const struct surface *surface, struct covered_block *blocks, unsigned count)
{
	const struct depth_test test = set_up(tile, surface);
	int left = tile->box.min_x & (TILE_SIDE - 1), top = tile->box.min_y & (TILE_SIDE - 1);
	uint32_t any = 0;
	lane_floats x, y;

	foreach_part(i) {
		V(x[i]) = v_to_floats(V(block_x[i]));
		V(y[i]) = v_to_floats(V(block_y[i]));
	}
	for (unsigned s = 0; s < tile->render->tile.samples; s++) {
		for (struct covered_block *at = blocks; at < blocks + count; at++) {
			const struct fragments in = {
				s,
				x,
				y,
				left + block_left(at->block),
				top + block_top(at->block),
				&tile->depth[s][at->block * LANES],
				.stencils = &tile->stencil[s][at->block * LANES],
			};

			if (at->live.lanes[s])
				any |= at->live.lanes[s] =
					run_tests(tile, &test, &in, at->live.lanes[s]);
		}
	}
	return any;
}

SIMD_FUNCTION(uint32_t, depth_test_quads)
(struct tile *tile, unsigned sample, uint32_t lanes, struct depth_override override)
{
	const struct quads *quads = &tile->quads;
	bool has_stencils =
		tile->draw->ppp->control.stencil_test || observed(tile->worker, EVENT_TESTS);
	uint32_t passed = 0, alike = 0;
	uint8_t stencils[LANES] = { 0 };
	lane_floats depths;
	const struct fragments in = { sample, quads->centre_x, quads->centre_y, -0.5f,
				      -0.5f,  depths,          stencils,        override };

	foreach_part(i)
		V(depths[i]) = (vfloat)v_gather(tile->depth[sample],
						V(quads->pixels[i]) * (int)sizeof(float));
	foreach_bit(i, has_stencils ? lanes : 0)
		stencils[i] = tile->stencil[sample][quads->pixels[i]];

	for (unsigned q = 0; q < WAVE_QUADS; q++) {
		alike |= lanes & BIT_MASK(QUAD_LANES) << q * QUAD_LANES;
		if (alike &&
		    (q + 1 == WAVE_QUADS || quads->surfaces[q + 1] != quads->surfaces[q])) {
			const struct depth_test test = set_up(tile, quads->surfaces[q]);

			passed |= run_tests(tile, &test, &in, alike);
			alike = 0;
		}
	}

	foreach_part(i)
		v_scatter_lanes(tile->depth[sample], V(quads->pixels[i]) * (int)sizeof(float),
				(vuint)V(depths[i]), passed, i);
	foreach_bit(i, has_stencils ? lanes : 0)
		tile->stencil[sample][quads->pixels[i]] = stencils[i];
	return passed;
}

SIMD_FUNCTION(void, depth_count)(struct tile *tile)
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

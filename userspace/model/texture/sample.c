// SPDX-License-Identifier: MIT
/*
 * Choosing faces and levels. Measured on an M2 Max: the LOD follows the longer derivative, and has
 * 8 fraction bits; the sampler's limits apply before a level is chosen; and a LOD halfway between
 * two levels takes the finer. The anisotropic filter is assumed to be as Vulkan describes it.
 */
#include "model/texture/sample.h"

#include <float.h>

#include "model/texture/cube.h"
#include "model/texture/filter.h"

/* 1.4215^2 - 2 */
#define DIAGONAL_EXCESS 0.0207f

INLINE struct direction direction_of(const lane_floats axes[3], unsigned lane)
{
	return (struct direction){ axes[0][lane], axes[1][lane], axes[2][lane] };
}

static VECTORISED void face_derivatives(const struct lookups *in, const lane_floats change[3],
					lane_floats *restrict out)
{
	foreach_lane(i)
		cube_derivative(direction_of(in->coordinates, i), direction_of(change, i),
				&out[0][i], &out[1][i]);
}

/*
 * Of a derivative, in texels of the first level. A 1D descriptor has one axis, whatever the
 * instruction says. That is implied by Honeykrisp, whose null descriptors are 1D, and pass Vulkan's
 * tests of the LOD of a null 3D or cube texture.
 *
 * On an M2 Max a diagonal is 1.4215 times as long as its side. The angles between are assumed.
 */
INLINE void squared_length(const struct sampling *s, const struct lookups *in,
			   const lane_floats change[3], float *restrict out)
{
	bool is_1d = s->image->dimension == G13_DIMENSION_1D;
	lane_floats on_face[2], sides = { 0 };

	if (s->is_cube && !is_1d) {
		face_derivatives(in, change, on_face);
		change = on_face;
	}
	memset(out, 0, sizeof(lane_floats));
	for (unsigned axis = 0; axis < (is_1d ? 1 : sampling_axes(s)); axis++) {
		float size = s->sampler.pixel_coordinates ?
				     1 :
				     sampling_size(s, s->image->first_level, axis);

		foreach_lane(i) {
			float side = fabsf(change[axis][i] * size);

			out[i] += side * (side + DIAGONAL_EXCESS * sides[i]);
			sides[i] = MIN(sides[i] + side, FLT_MAX);
		}
	}
}

/*
 * Right to 10 bits at mantissas of 1, 1.25, 1.5 and 1.75, and straight between them. That gives
 * every published LOD of a derivative.
 */
INLINE float rough_log2(float value)
{
	int32_t exponent = (int32_t)(float_bits(value) - float_bits(1)) >> FLOAT_MANTISSA_BITS;
	float m = bits_float(float_bits(value) - ((uint32_t)exponent << FLOAT_MANTISSA_BITS));
	float low = MIN((m - 1) * 330, 149.75f + (m - 1.5f) * 269);
	float high = MIN(149.75f + (m - 1.5f) * 228, 256 + (m - 2) * 197);

	return value == 0       ? -INFINITY :
	       value < INFINITY ? exponent + filter_snap(MIN(low, high) / 256) :
				  value;
}

VECTORISED void sample_lod(const struct sampling *s, const struct lookups *in,
			   const lane_floats dx[3], const lane_floats dy[3], float *restrict lod,
			   struct probes *probes)
{
	lane_floats x2, y2;

	squared_length(s, in, dx, x2);
	squared_length(s, in, dy, y2);
	foreach_lane(i)
		lod[i] = rough_log2(sqrtf(MAX(x2[i], y2[i])));
	if (!sampling_is_anisotropic(s))
		return;

	/* Probes closer than a texel would add nothing. */
	foreach_lane(i) {
		float ratio = sqrtf(MAX(x2[i], y2[i]) / MAX(MIN(x2[i], y2[i]), 1));

		probes->count[i] =
			float_clamp(ceilf(filter_snap(ratio)), 1, s->sampler.max_anisotropy);
		lod[i] -= rough_log2(float_clamp(ratio, 1, probes->count[i]));
	}
	for (unsigned axis = 0; axis < s->axes; axis++)
		foreach_lane(i)
			probes->span[axis][i] = x2[i] >= y2[i] ? dx[axis][i] : dy[axis][i];
}

INLINE float clamp_lod(const struct sampling *s, float lod)
{
	return float_clamp(filter_snap(lod), s->sampler.min_lod_64ths / 64.0f,
			   s->sampler.max_lod_64ths / 64.0f);
}

/* Relative to the first level, with the fraction of the next that is blended in. */
INLINE void select_levels(const struct sampling *s, const float *lod, bool may_blend,
			  float *restrict levels)
{
	bool blends = may_blend && s->sampler.mip_filter == G13_MIP_FILTER_LINEAR;
	float last = s->sampler.mip_filter == G13_MIP_FILTER_NONE ?
			     0 :
			     s->image->last_level - s->image->first_level;

	foreach_lane(i) {
		float level = float_clamp(clamp_lod(s, lod[i]), 0, last);

		levels[i] = blends ? level : ceilf(level + 0.5f) - 1;
	}
}

VECTORISED void sample_query_lod(const struct sampling *s, const float *lod, union lane_texels *out)
{
	memset(out, 0, sizeof(*out));
	select_levels(s, lod, true, out->f[0]);
	foreach_lane(i)
		out->u[1][i] = float_result(lod[i]);
}

static VECTORISED void project(const struct sampling *s, const struct lookups *in,
			       struct lookups *restrict out)
{
	unsigned last = MAX(s->image->levels->layers / CUBE_FACES, 1) - 1;

	*out = *in;
	foreach_lane(i)
		out->layer[i] = MIN(in->layer[i], last) * CUBE_FACES +
				cube_project(direction_of(in->coordinates, i),
					     &out->coordinates[0][i], &out->coordinates[1][i]);
}

/* Gives `in` itself unless the texture is a cube. */
INLINE const struct lookups *on_faces(const struct sampling *s, const struct lookups *in,
				      struct lookups *scratch)
{
	if (s->is_cube)
		project(s, in, scratch);
	return s->is_cube ? scratch : in;
}

INLINE void swizzle_channel(const struct sampling *s, const union lane_texels *texels,
			    enum g13_swizzle from, uint32_t *restrict out)
{
	uint32_t constant = from == G13_SWIZZLE_ONE ? texel_one(&s->image->format) : 0;
	const uint32_t *channel = texels->u[MIN(from, G13_SWIZZLE_A)];
	uint32_t keep = from <= G13_SWIZZLE_A ? UINT32_MAX : 0;

	foreach_lane(i)
		out[i] = (channel[i] & keep) | constant;
}

INLINE bool is_nearest(const struct sampling *s, enum g13_filter filter)
{
	if (filter == G13_FILTER_BICUBIC)
		worker_fault(s->worker, MODEL_FAULT_UNIMPLEMENTED, "bicubic filtering");
	return filter == G13_FILTER_NEAREST || texel_is_integer(&s->image->format);
}

void sample_first_level(const struct sampling *s, const struct lookups *in, uint32_t lanes,
			union lane_texels *out)
{
	bool nearest = is_nearest(s, s->sampler.magnify);
	union lane_texels texels;
	struct lookups scratch;

	in = on_faces(s, in, &scratch);
	if (nearest && window_pick_bytes(s, in, lanes, out))
		return;
	filter_levels(s, in, NULL, nearest, lanes, &texels);
	blend_end(s, &texels, out);
}

VECTORISED void sample_filter(const struct sampling *s, const struct lookups *in, const float *lod,
			      uint32_t lanes, union lane_texels *out)
{
	union lane_texels texels, others, next;
	lane_floats selected;
	lane_bits levels[2];
	lane_ints weights;
	struct lookups scratch;

	in = on_faces(s, in, &scratch);
	select_levels(s, lod, !texel_is_integer(&s->image->format), selected);
	foreach_lane(i) {
		weights[i] = (int)(selected[i] * WEIGHT_ONE) & (WEIGHT_ONE - 1);
		levels[0][i] = s->image->first_level + (int)selected[i];
		levels[1][i] = levels[0][i] + (weights[i] > 0);
	}

	uint32_t blended = lanes_where(i, weights[i] > 0);
	uint32_t minified = s->sampler.minify == s->sampler.magnify ?
				    0 :
				    lanes_where(i, clamp_lod(s, lod[i]) > 0);

	for (uint32_t left = lanes, alike; left; left &= ~alike) {
		bool nearest =
			is_nearest(s, left & minified ? s->sampler.minify : s->sampler.magnify);
		union lane_texels *to = left == lanes ? &texels : &others;

		alike = (left & minified) ?: left;
		filter_levels(s, in, levels[0], nearest, alike, to);
		if (alike & blended) {
			filter_levels(s, in, levels[1], nearest, alike & blended, &next);
			blend_linear(s, to, &next, weights);
		}
		if (to != &texels)
			lanes_merge(&texels, to, alike);
	}
	blend_end(s, &texels, out);
}

void sample_probes(const struct sampling *s, const struct lookups *in, const struct probes *probes,
		   const float *lod, uint32_t lanes, union lane_texels *out)
{
	struct lookups moved = *in;

	for (unsigned n = 0; lanes; n++) {
		lane_floats weight = { 0 };
		union lane_texels texels;
		uint32_t unfinished = 0;

		foreach_bit(i, lanes) {
			float along = (n + 1) / (probes->count[i] + 1) - 0.5f;

			for (unsigned axis = 0; probes->count[i] > 1 && axis < s->axes; axis++)
				moved.coordinates[axis][i] =
					in->coordinates[axis][i] + along * probes->span[axis][i];
			weight[i] = 1.0f / (n + 1);
			unfinished |= (uint32_t)(n + 1 < probes->count[i]) << i;
		}
		sample_filter(s, &moved, lod, lanes, n ? &texels : out);
		if (n)
			blend_floats(s, out, &texels, weight);
		lanes = unfinished;
	}
}

VECTORISED void sample_gather(const struct sampling *s, const struct lookups *in, unsigned channel,
			      uint32_t lanes, union lane_texels *out)
{
	static const unsigned order[4] = { 2, 3, 1, 0 };
	enum g13_swizzle from = s->compares ? G13_SWIZZLE_R : s->image->swizzle[channel];
	union lane_texels corners[4];
	struct lookups scratch;

	filter_corners(s, on_faces(s, in, &scratch), lanes, corners);
	for (unsigned c = 0; c < 4; c++)
		swizzle_channel(s, &corners[order[c]], from, out->u[c]);
}

VECTORISED void sample_fetch(const struct sampling *s, const struct lookups *in, const float *lod,
			     uint32_t lanes, union lane_texels *out)
{
	union lane_texels texels;
	lane_floats selected;
	lane_bits levels;

	select_levels(s, lod, false, selected);
	foreach_lane(i)
		levels[i] = s->image->first_level + (int)selected[i];
	filter_fetch(s, in, levels, lanes, &texels);
	for (unsigned c = 0; c < 4; c++)
		swizzle_channel(s, &texels, s->image->swizzle[c], out->u[c]);
}

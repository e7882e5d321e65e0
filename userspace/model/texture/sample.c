// SPDX-License-Identifier: MIT
/*
 * Choosing faces and levels, and swizzling the result. The LOD and the anisotropic filter are
 * assumed to be as the Vulkan specification describes them. A LOD halfway between two levels takes
 * the finer (measured on an M2 Max).
 */
#include "model/texture/sample.h"

#include "model/texture/cube.h"
#include "model/texture/filter.h"

static void face_derivatives(const struct lookups *in, const lane_floats change[3],
			     lane_floats out[2])
{
	foreach_lane(i) {
		float st[2];

		cube_derivative((float[]){ in->coordinates[0][i], in->coordinates[1][i],
					   in->coordinates[2][i] },
				(float[]){ change[0][i], change[1][i], change[2][i] }, st);
		out[0][i] = st[0];
		out[1][i] = st[1];
	}
}

/*
 * Of a derivative, in texels of the first level. A 1D descriptor has one axis, whatever the
 * instruction says. That is implied by Honeykrisp, whose null descriptors are 1D, and pass Vulkan's
 * tests of the LOD of a null 3D or cube texture.
 */
INLINE void squared_length(const struct sampling *s, const struct lookups *in,
			   const lane_floats change[3], float *restrict out)
{
	bool is_1d = s->image->dimension == G13_DIMENSION_1D;
	lane_floats on_face[2];

	if (s->is_cube && !is_1d) {
		face_derivatives(in, change, on_face);
		change = on_face;
	}
	memset(out, 0, sizeof(lane_floats));
	for (unsigned axis = 0; axis < (is_1d ? 1 : sampling_axes(s)); axis++) {
		float size = s->sampler.pixel_coordinates ?
				     1 :
				     sampling_size(s, s->image->first_level, axis);

		foreach_lane(i)
			out[i] += (change[axis][i] * size) * (change[axis][i] * size);
	}
}

VECTORISED void sample_lod(const struct sampling *s, const struct lookups *in,
			   const lane_floats dx[3], const lane_floats dy[3], float *restrict lod,
			   struct probes *probes)
{
	lane_floats x2, y2;

	squared_length(s, in, dx, x2);
	squared_length(s, in, dy, y2);
	foreach_lane(i)
		lod[i] = 0.5f * float_log2(fabsf(MAX(x2[i], y2[i])));
	if (!sampling_is_anisotropic(s))
		return;

	/* Probes closer than a texel would add nothing. */
	foreach_lane(i) {
		float ratio = sqrtf(MAX(x2[i], y2[i]) / MAX(MIN(x2[i], y2[i]), 1));

		probes->count[i] =
			float_clamp(ceilf(filter_snap(ratio)), 1, s->sampler.max_anisotropy);
		lod[i] -= float_log2(float_clamp(ratio, 1, probes->count[i]));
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
	memcpy(out->f[1], lod, sizeof(lane_floats));
}

/* Gives `in` itself unless the texture is a cube. */
static const struct lookups *on_faces(const struct sampling *s, const struct lookups *in,
				      uint32_t lanes, struct lookups *scratch)
{
	unsigned cubes = MAX(s->image->levels->layers / CUBE_FACES, 1);

	if (!s->is_cube)
		return in;

	*scratch = *in;
	foreach_bit(i, lanes) {
		float direction[3] = { in->coordinates[0][i], in->coordinates[1][i],
				       in->coordinates[2][i] },
		      st[2];

		scratch->layer[i] =
			MIN(in->layer[i], cubes - 1) * CUBE_FACES + cube_project(direction, st);
		scratch->coordinates[0][i] = st[0];
		scratch->coordinates[1][i] = st[1];
	}
	return scratch;
}

INLINE void swizzle_channel(const struct sampling *s, const union lane_texels *texels,
			    enum g13_swizzle from, uint32_t lanes, uint32_t *restrict out)
{
	uint32_t constant = from == G13_SWIZZLE_ONE ? texel_one(&s->image->format) : 0;
	const uint32_t *channel = texels->u[MIN(from, G13_SWIZZLE_A)];
	uint32_t keep = from <= G13_SWIZZLE_A ? UINT32_MAX : 0;

	if (lanes == UINT32_MAX) {
		foreach_lane(i)
			out[i] = (channel[i] & keep) | constant;
		return;
	}
	foreach_lane(i) {
		uint32_t value = (channel[i] & keep) | constant;

		out[i] ^= (out[i] ^ value) & -(lanes >> i & 1);
	}
}

/* Changes only `lanes`. */
INLINE void swizzle(const struct sampling *s, const union lane_texels *texels, uint32_t lanes,
		    union lane_texels *out)
{
	for (unsigned c = 0; c < 4; c++)
		swizzle_channel(s, texels, s->image->swizzle[c], lanes, out->u[c]);
}

INLINE bool is_nearest(const struct sampling *s, enum g13_filter filter)
{
	if (filter == G13_FILTER_BICUBIC)
		worker_fault(s->worker, MODEL_FAULT_UNIMPLEMENTED, "bicubic filtering");
	return filter == G13_FILTER_NEAREST || texel_is_integer(&s->image->format);
}

VECTORISED void sample_first_level(const struct sampling *s, const struct lookups *in,
				   uint32_t lanes, union lane_texels *out)
{
	union lane_texels texels;
	struct lookups scratch;

	filter_level(s, on_faces(s, in, lanes, &scratch), s->image->first_level,
		     is_nearest(s, s->sampler.magnify), lanes, &texels);
	swizzle(s, &texels, UINT32_MAX, out);
}

VECTORISED void sample_filter(const struct sampling *s, const struct lookups *in, const float *lod,
			      uint32_t lanes, union lane_texels *out)
{
	bool is_integer = texel_is_integer(&s->image->format);
	lane_floats fractions;
	lane_bits levels, filters;
	struct lookups scratch;

	in = on_faces(s, in, lanes, &scratch);
	select_levels(s, lod, !is_integer, fractions);
	foreach_lane(i) {
		filters[i] = clamp_lod(s, lod[i]) > 0 ? s->sampler.minify : s->sampler.magnify;
		levels[i] = s->image->first_level + (int)fractions[i];
		fractions[i] -= (int)fractions[i];
	}

	uint32_t blended = lanes_where(i, fractions[i] > 0);

	memset(out, 0, sizeof(*out));
	for (uint32_t alike; lanes; lanes &= ~alike) {
		unsigned first = __builtin_ctz(lanes);
		bool nearest = is_nearest(s, filters[first]);
		union lane_texels texels, next;

		alike = lanes & lanes_like(levels, first) & lanes_like(filters, first);
		filter_level(s, in, levels[first], nearest, alike, &texels);
		if (alike & blended) {
			filter_level(s, in, levels[first] + 1, nearest, alike & blended, &next);
			filter_blend(&texels, &next, fractions);
		}
		swizzle(s, &texels, alike, out);
	}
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
			filter_blend(out, &texels, weight);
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

	filter_corners(s, on_faces(s, in, lanes, &scratch), s->image->first_level, lanes, corners);
	memset(out, 0, sizeof(*out));
	for (unsigned c = 0; c < 4; c++)
		swizzle_channel(s, &corners[order[c]], from, lanes, out->u[c]);
}

VECTORISED void sample_fetch(const struct sampling *s, const struct lookups *in, const float *lod,
			     uint32_t lanes, union lane_texels *out)
{
	lane_floats selected;
	lane_bits levels;

	select_levels(s, lod, false, selected);
	foreach_lane(i)
		levels[i] = s->image->first_level + (int)selected[i];

	memset(out, 0, sizeof(*out));
	for (uint32_t alike; lanes; lanes &= ~alike) {
		unsigned first = __builtin_ctz(lanes);
		union lane_texels texels;

		alike = lanes & lanes_like(levels, first);
		filter_fetch(s, in, levels[first], alike, &texels);
		swizzle(s, &texels, alike, out);
	}
}

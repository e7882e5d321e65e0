/* SPDX-License-Identifier: MIT */
/*
 * Texels from one level for each lane, before the swizzle. Cube coordinates must already be on a
 * face. Only the results of `lanes` mean anything.
 */
#pragma once

#include "model/format/srgb.h"
#include "model/texture/sample.h"

/* Weights between texels and between levels are rounded half up (measured on an M2 Max). */
#define WEIGHT_BITS 8
#define WEIGHT_ONE (1 << WEIGHT_BITS)

INLINE float filter_snap(float value)
{
	return ceilf(floorf(value * (2 * WEIGHT_ONE)) / 2) / WEIGHT_ONE;
}

INLINE enum g13_wrap filter_wrap_mode(const struct sampling *s, unsigned axis)
{
	if (s->is_cube && !s->sampler.cube_seams)
		return G13_WRAP_CLAMP_TO_EDGE;
	return axis == 0 ? s->sampler.wrap_s : axis == 1 ? s->sampler.wrap_t : s->sampler.wrap_r;
}

/*
 * `levels` is NULL for the first level. Otherwise it has one of the image's in every lane. The
 * first gives what blend_end() takes, and the second texels.
 */
void filter_levels(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		   bool nearest, uint32_t lanes, union lane_texels *out);
void filter_fetch(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		  uint32_t lanes, union lane_texels *out);

/* The four texels of the first level that a bilinear filter would blend, row by row. */
void filter_corners(const struct sampling *s, const struct lookups *in, uint32_t lanes,
		    union lane_texels corners[4]);

/* The same three, quickly. They may decline, with no effect, and give false. */
bool window_filter(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		   bool nearest, uint32_t lanes, union lane_texels *out);
bool window_fetch(const struct sampling *s, const struct lookups *in, const uint32_t *levels,
		  uint32_t lanes, union lane_texels *out);
bool window_corners(const struct sampling *s, const struct lookups *in, uint32_t lanes,
		    union lane_texels corners[4]);

/* As window_filter() and blend_end(), for the first level's nearest texel of four unorm bytes. */
bool window_pick_bytes(const struct sampling *s, const struct lookups *in, uint32_t lanes,
		       union lane_texels *out);

/* Replaces the first channel with the result of the depth comparison. */
void blend_compare(const struct sampling *s, const struct lookups *in, union lane_texels *texels);

/* Between blend_begin() and blend_end(), such texels are 12-bit integers with a fraction. */
#define FIXED_FRACTION_BITS (2 * WEIGHT_BITS)
#define FIXED_ONE (UINT8_MAX << (SRGB_LINEAR_BITS - 8)) /* unless the channel is sRGB */

INLINE bool blend_is_fixed(const struct sampling *s)
{
	return s->image->has_bytes && !s->compares;
}

void blend_begin(const struct sampling *s, union lane_texels *texels);
void blend_end(const struct sampling *s, const union lane_texels *texels,
	       union lane_texels *out); /* also swizzles */

/* A weight is that of the second texel, up to WEIGHT_ONE. One with no weight may be undefined. */
void blend_linear(const struct sampling *s, union lane_texels *into, const union lane_texels *other,
		  const int32_t *weights);
void blend_bilinear(const struct sampling *s, const union lane_texels corners[4],
		    const lane_ints weights[2], union lane_texels *out);

/* The same for floats of any format, outside those two, with weights up to 1. */
void blend_floats(const struct sampling *s, union lane_texels *into, const union lane_texels *other,
		  const float *weights);

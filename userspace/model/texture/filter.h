/* SPDX-License-Identifier: MIT */
/*
 * Texels from one level, before the swizzle. Cube coordinates must already be on a face. Only the
 * results of `lanes` mean anything.
 */
#pragma once

#include "model/texture/sample.h"

/* Weights between texels and between levels have 8 fraction bits, as Honeykrisp reports. */
INLINE float filter_snap(float value)
{
	return rintf(value * 256) / 256;
}

void filter_level(const struct sampling *s, const struct lookups *in, unsigned level, bool nearest,
		  uint32_t lanes, union lane_texels *out);
void filter_fetch(const struct sampling *s, const struct lookups *in, unsigned level,
		  uint32_t lanes, union lane_texels *out);

/* The four texels that a bilinear filter would blend, row by row. */
void filter_corners(const struct sampling *s, const struct lookups *in, unsigned level,
		    uint32_t lanes, union lane_texels corners[4]);

/* Equal values stay as they are, infinities included. A weight of zero ignores `other`. */
void filter_blend(union lane_texels *into, const union lane_texels *other, const float *weight);

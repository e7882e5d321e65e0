/* SPDX-License-Identifier: MIT */
/* One tessellation level: its rounding, and where it cuts an edge. All is 16.16 fixed point. */
#pragma once

#include "shaders/builtins.h"
#include "shaders/params.h"

#define ONE 0x10000u
#define HALF 0x8000u

/* G13 flushes subnormals when it compares floats, but a subnormal level is live. NaN is not. */
INLINE bool level_is_positive(uint32_t bits)
{
	return bits - 1 < bits_of(INFINITY);
}

/* Clamps a level and rounds it to fixed point, where it is called a factor. */
INLINE uint32_t level_factor(uint32_t bits, uint32_t spacing)
{
	uint32_t lowest = bits_of(spacing == TESS_FRACTIONAL_EVEN ? 2.0f : 1.0f);
	uint32_t highest = bits_of(spacing == TESS_FRACTIONAL_ODD ? 63.0f : 64.0f);
	float level = float_of(umin(umax(bits > bits_of(INFINITY) ? 0 : bits, lowest), highest));

	if (spacing == TESS_EQUAL)
		level = round_up(level);

	/* Floats from 128 to 256 are 2^-16 apart, so the addition rounds, with ties to even. */
	return bits_of(level + 128.0f) - bits_of(128.0f);
}

INLINE uint32_t factor_parity(uint32_t factor, uint32_t spacing)
{
	return (factor >> 16 & (spacing == TESS_EQUAL)) | (spacing == TESS_FRACTIONAL_ODD);
}

/* The segments up to the middle of the edge, with a middle segment counted whole. */
INLINE uint32_t factor_half(uint32_t factor, uint32_t parity)
{
	return (factor + 1 + parity * ONE) / 2;
}

INLINE uint32_t factor_segments(uint32_t factor, uint32_t spacing)
{
	uint32_t parity = factor_parity(factor, spacing);

	return (factor_half(factor, parity) + ONE - 1) / ONE * 2 - parity;
}

/*
 * The cuts of an edge. They blend those of the two nearest whole factors of the same parity. In
 * the first half, they are evenly spaced but for one short segment.
 */
struct ruler {
	uint32_t segments;
	uint32_t step;          /* in 0.32 fixed point, as is `shortfall` */
	uint32_t short_segment; /* none, if past the middle */
	uint32_t shortfall;
};

/* The quotient is at least 1/128 from a tie, so an approximate division rounds correctly too. */
INLINE uint32_t segment_length(uint32_t segments)
{
	return (uint32_t)((float)ONE / (float)segments + 0.5f);
}

INLINE struct ruler ruler_make(uint32_t factor, uint32_t spacing)
{
	uint32_t parity = factor_parity(factor, spacing), middle = factor_half(factor, parity);
	uint32_t whole = middle / ONE - parity, fraction = middle % ONE;
	uint32_t segments = factor_segments(factor, spacing);
	uint32_t coarse = segment_length(2 * whole + parity) * (ONE - fraction);
	uint32_t split = whole ? 2 * (whole - (1u << top_bit(whole))) + 1 : 0;

	return (struct ruler){
		.segments = segments,
		.step = coarse + segment_length(segments) * fraction,
		.short_segment = fraction ? split : segments,
		.shortfall = coarse,
	};
}

/* Cut number j, for 2j < segments. */
INLINE uint32_t ruler_near_cut(struct ruler ruler, uint32_t j)
{
	return (j * ruler.step + (j > ruler.short_segment ? HALF - ruler.shortfall : HALF)) >> 16;
}

/* Cut number j, from 0 to segments. The second half mirrors the first exactly. */
INLINE uint32_t ruler_cut(struct ruler ruler, uint32_t j)
{
	uint32_t mirror = ruler.segments - j, near = ruler_near_cut(ruler, umin(j, mirror));

	return j < mirror ? near : j == mirror ? HALF : ONE - near;
}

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

/*
 * A factor is a level made ready for use: its number of segments, above a 16-bit fraction. That
 * says how far the level has come from the one with two segments fewer, and is 0 once it is there.
 */
INLINE uint32_t factor_make(uint32_t segments, uint32_t fraction)
{
	return segments * ONE + fraction;
}

INLINE uint32_t factor_segments(uint32_t factor)
{
	return factor / ONE;
}

/* Negative levels and NaN come out as the highest. */
INLINE uint32_t level_factor(uint32_t bits, uint32_t spacing)
{
	uint32_t parity = spacing == TESS_FRACTIONAL_ODD;
	uint32_t lowest = bits_of(spacing == TESS_FRACTIONAL_EVEN ? 2.0f : 1.0f);
	float level = float_of(umin(umax(bits, lowest), bits_of(parity ? 63.0f : 64.0f)));

	if (spacing == TESS_EQUAL)
		return factor_make((uint32_t)round_up(level), 0);

	/* Floats from 128 to 256 are 2^-16 apart, so the addition rounds, with ties to even. */
	uint32_t fixed = bits_of(level + 128.0f) - bits_of(128.0f);
	uint32_t pairs = (fixed + 1 + parity * ONE) / 2;

	return factor_make((pairs + ONE - 1) / ONE * 2 - parity, pairs % ONE);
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
	return (uint32_t)(ONE * reciprocal((float)segments) + 0.5f);
}

INLINE struct ruler ruler_make(uint32_t factor)
{
	uint32_t segments = factor_segments(factor), fraction = factor % ONE;
	uint32_t coarse_segments = fraction ? segments - 2 : segments, pairs = coarse_segments / 2;
	uint32_t coarse = segment_length(coarse_segments) * (ONE - fraction);
	uint32_t split = 2 * (pairs & ~(1u << top_bit(pairs | 1))) + (pairs != 0);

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

/* SPDX-License-Identifier: MIT */
/*
 * One tessellation level: its rounding, and where it cuts an edge.
 *
 * The results must be those of D3D11's reference tessellator, bit for bit, as recorded in
 * tests/data/tess-vectors.tsv. So the order of each rounding here is part of the contract.
 * Positions are 16.16 fixed point, from 0 to ONE.
 *
 * The tess_*.h files build on each other: level, patch, then boundary and interior, then fill.
 */
#pragma once

#include "shaders/builtins.h"
#include "shaders/params.h"

#define ONE 0x10000u
#define HALF 0x8000u

/*
 * A subnormal level is live, but G13's float arithmetic flushes subnormals (measured on an M1 by
 * applegpu, and assumed of comparisons). So this tests the bits. Positive floats are 1 to
 * bits_of(INFINITY); +0 wraps round, and NaN and anything with a sign are above.
 */
INLINE bool level_is_positive(uint32_t bits)
{
	return bits - 1 < bits_of(INFINITY);
}

/*
 * A factor is a level made ready for use: its number of segments, above a 16-bit fraction. With
 * fractional spacing, an edge gains two segments at a time, which grow from nothing as the level
 * rises by 2. The fraction says how far they have grown, and is 0 once they are whole:
 *
 *   level  spacing  segments  fraction
 *   2.5    odd      3         3/4, of the way from 1 segment to 3
 *   3      odd      3         0
 *   4.5    even     6         1/4, of the way from 4 to 6
 */
INLINE uint32_t factor_make(uint32_t segments, uint32_t fraction)
{
	return segments * ONE + fraction;
}

INLINE uint32_t factor_segments(uint32_t factor)
{
	return factor / ONE;
}

/*
 * Clamps to [1, 64] for equal spacing, [1, 63] for odd and [2, 64] for even. Positive floats sort
 * as their bits do, so integers can do that. Negative levels and NaN come out as the highest.
 */
INLINE uint32_t level_factor(uint32_t bits, uint32_t spacing)
{
	uint32_t parity = spacing == TESS_FRACTIONAL_ODD;
	uint32_t lowest = bits_of(spacing == TESS_FRACTIONAL_EVEN ? 2.0f : 1.0f);
	float level = float_of(umin(umax(bits, lowest), bits_of(parity ? 63.0f : 64.0f)));

	if (spacing == TESS_EQUAL)
		return factor_make((uint32_t)round_up(level), 0);

	/*
	 * Floats from 128 to 256 are 2^-16 apart. So the addition rounds to 16.16, with ties to
	 * even, and the result's distance in bits from 128 is the fixed-point level.
	 *
	 * Segments come in mirrored pairs: level / 2 of them, or (level + 1) / 2 if a lone middle
	 * segment counts as a pair. The other 1 rounds that halving up. The ceiling then gives the
	 * segments, and the rest the fraction: 2.5, odd, is 1.75 pairs, so 2 * 2 - 1 segments.
	 */
	uint32_t fixed = bits_of(level + 128.0f) - bits_of(128.0f);
	uint32_t pairs = (fixed + 1 + parity * ONE) / 2;

	return factor_make((pairs + ONE - 1) / ONE * 2 - parity, pairs % ONE);
}

/*
 * The cuts of an edge. With n segments and a fraction f, they blend the even cuts of a coarse edge
 * of n - 2 segments with those of a fine edge of n. Number the segments from 0, and let s be the
 * one in the first half that the coarse edge lacks. Both its ends come from coarse cut s, so
 *
 *   cut(j) = (1 - f) * (j > s ? j - 1 : j) / (n - 2) + f * j / n
 *          = j * step - (j > s ? shortfall : 0)
 *
 * where shortfall = (1 - f) / (n - 2) and step = shortfall + f / n. For the even level 4.5, n is 6,
 * f is 1/4 and s is 1. In 48ths, the shortfall is 9 and the step 11:
 *
 *   0          11 13         24         35 37         48
 *   |----------|--|----------|----------|--|----------|
 */
struct ruler {
	uint32_t segments;
	uint32_t step;          /* in 0.32 fixed point, as is `shortfall` */
	uint32_t short_segment; /* none, if past the middle */
	uint32_t shortfall;
};

/*
 * ONE / n, rounded to nearest. The quotient is a multiple of 1 / n and never a tie, so it is at
 * least 1 / 2n from one. A reciprocal that is 1 ulp out, as an M1's is measured to be at times,
 * moves it by at most 1 / 128n. So the hardware's approximation rounds correctly too.
 */
INLINE uint32_t segment_length(uint32_t segments)
{
	return (uint32_t)multiply_add(reciprocal((float)segments), (float)ONE, 0.5f);
}

/*
 * Where the short segment goes: a half edge of 2^k segments doubles by gaining a new one after each
 * old one, from left to right. With `pairs` = 2^k + e segments, the first e old ones have theirs,
 * and fill 2e places. So the next new one is number 2e + 1. For `pairs` from 0 to 8, that gives 0,
 * 1, 1, 3, 1, 3, 5, 7, 1, where the 0 is for a half with no old segment to follow.
 */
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

/* Cut number j, for 2j < segments. HALF rounds the 0.32 sum to 16.16, which is done only once. */
INLINE uint32_t ruler_near_cut(struct ruler ruler, uint32_t j)
{
	return (j * ruler.step + (j > ruler.short_segment ? HALF - ruler.shortfall : HALF)) >> 16;
}

/*
 * Cut number j, from 0 to segments. The second half mirrors the first exactly, because two patches
 * may run along their shared edge in opposite directions, and different cuts would leave cracks.
 */
INLINE uint32_t ruler_cut(struct ruler ruler, uint32_t j)
{
	uint32_t mirror = ruler.segments - j, near = ruler_near_cut(ruler, umin(j, mirror));

	return j < mirror ? near : j == mirror ? HALF : ONE - near;
}

/*
 * Two points of a row of `length` segments. They mirror each other, so one product serves both. The
 * row's last point belongs to whatever follows, so the first takes the middle one as its partner.
 * With an odd length it has none, and comes twice:
 *
 *   length 6   0 1 2 0 2 1        length 5   0 1 2 2 1        (the number of each point's pair)
 */
struct cut_pair {
	uint32_t near, far; /* the cuts */
	uint32_t far_step;  /* along the row. That of `near` is the pair's number. */
};

INLINE uint32_t pair_count(uint32_t length)
{
	return (length + 1) / 2;
}

INLINE struct cut_pair pair_make(uint32_t near, uint32_t number, uint32_t length)
{
	uint32_t middle_step = length % 2 ? 0 : length / 2;

	return (struct cut_pair){ near,
				  number      ? ONE - near :
				  middle_step ? HALF :
						near,
				  number ? length - number : middle_step };
}

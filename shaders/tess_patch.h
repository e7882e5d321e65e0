/* SPDX-License-Identifier: MIT */
/*
 * A patch's factors and counts, and how its results are stored.
 *
 * Points are numbered ring by ring, from the boundary (ring 0) inwards. Each edge has its first
 * point but not its last, which starts the next edge. This is a quad with all levels 3:
 *
 *   v = 1   0  11  10   9     edge 0 is u = 0, from point 0
 *           1  12  15   8     edge 1 is v = 0, from point 3
 *           2  13  14   7     edge 2 is u = 1, from point 6
 *   v = 0   3   4   5   6     edge 3 is v = 1, from point 9
 *
 * A triangle starts in the same way, and its edge 2 runs from (1, 0) back to (0, 1).
 *
 * Triangles follow in the same order, each band between two rings having one for each segment of
 * either. So every point and triangle has a place that can be computed without those before it, and
 * lanes can share a patch. D3D11's reference reaches the same order by walking it serially.
 */
#pragma once

#include "shaders/tess_level.h"

#define UNCUT factor_make(1, 0)

/* Factors. Those that the domain lacks are 0, but a triangle has its inner one twice. */
struct patch {
	uint32_t outer[4];
	uint32_t inner_u, inner_v; /* UNCUT only if all are */
};

/*
 * A patch in local memory, where any lane can read it. It is volatile so that each use loads it
 * afresh: that is one instruction, and keeping it would cost registers for the whole kernel.
 */
typedef LOCAL const volatile struct patch *shared_patch;

INLINE uint32_t domain_edges(enum tess_domain domain)
{
	return domain == TESS_QUADS ? 4 : domain == TESS_TRIANGLES ? 3 : 2;
}

/* An inner level never culls. If it is negative or NaN, it takes the lowest value. */
INLINE uint32_t inner_factor(uint32_t bits, uint32_t spacing)
{
	return level_factor(bits > bits_of(INFINITY) ? 0 : bits, spacing);
}

INLINE struct patch patch_round(const uint32_t levels[6], enum tess_domain domain, uint32_t spacing)
{
	struct patch patch = { 0 };
	uint32_t any = 0;

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++) {
		patch.outer[edge] = level_factor(
			levels[edge], domain == TESS_ISOLINES && edge == 0 ? TESS_EQUAL : spacing);
		any |= patch.outer[edge];
	}
	if (domain == TESS_ISOLINES)
		return patch;

	uint32_t u = inner_factor(levels[4], spacing);
	uint32_t v = domain == TESS_QUADS ? inner_factor(levels[5], spacing) : u;

	/*
	 * If anything is cut at all, there has to be an inner ring for the edges to join. So an
	 * inner level of 1 then counts as just over 1: two segments with equal spacing, and three
	 * with the least fraction with odd. Even spacing never gives UNCUT. No factor here is 0, so
	 * their OR is UNCUT only if each is.
	 */
	uint32_t least = (any | u | v) == UNCUT ? UNCUT :
			 spacing == TESS_EQUAL  ? factor_make(2, 0) :
						  factor_make(3, 1);

	patch.inner_u = u == UNCUT ? least : u;
	patch.inner_v = v == UNCUT ? least : v;
	return patch;
}

/* `from` is a struct tess_levels. Returns false if the patch is culled. */
INLINE bool patch_read(struct patch *patch, enum tess_domain domain, uint32_t spacing,
		       GLOBAL const uint32_t *from)
{
	const uint32_t levels[] = { from[0], from[1], from[2], from[3], from[4], from[5] };
	bool live = true;

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++)
		live = live && level_is_positive(levels[edge]);

	/* With the spacing a constant, the first is much the shorter. */
	if (spacing == TESS_EQUAL)
		*patch = patch_round(levels, domain, TESS_EQUAL);
	else
		*patch = patch_round(levels, domain, spacing);
	return live;
}

struct patch_counts {
	uint32_t boundary; /* points in the outermost ring */
	uint32_t points;
	uint32_t primitives; /* lines or triangles */
};

/*
 * The boundary has B points, one for each outer segment. The I points inside it are:
 *
 * - For a quad, a grid of (nu - 1) by (nv - 1).
 * - For a triangle of n inner segments, 3 (n - 2r) in ring r. If n is odd, they sum to 3 (1 + 3 +
 *   ... + (n - 2)) = 3 (n - 1)^2 / 4. If it is even, they and the centre sum to 3 (2 + 4 + ... + (n
 *   - 2)) + 1 = (3 (n - 1)^2 + 1) / 4. Adding 3 and rounding down gives both.
 *
 * There are then B + 2I - 2 triangles: a polygon of B corners takes B - 2, and each point inside it
 * adds two. A quad with all levels 3 has B = 12 and I = 4, so 16 points and 18 triangles.
 *
 * Each isoline has one point more than it has segments.
 */
INLINE struct patch_counts patch_count(struct patch patch, enum tess_domain domain)
{
	if (domain == TESS_ISOLINES) {
		uint32_t lines = factor_segments(patch.outer[0]);
		uint32_t segments = lines * factor_segments(patch.outer[1]);

		return (struct patch_counts){ .points = segments + lines, .primitives = segments };
	}

	uint32_t across_u = factor_segments(patch.inner_u) - 1,
		 across_v = factor_segments(patch.inner_v) - 1;
	uint32_t inside =
		domain == TESS_QUADS ? across_u * across_v : (3 * across_u * across_u + 3) / 4;
	uint32_t boundary = 0;

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++)
		boundary += factor_segments(patch.outer[edge]);
	return (struct patch_counts){ boundary, boundary + inside, boundary + 2 * inside - 2 };
}

INLINE struct patch_counts shared_count(shared_patch shared, enum tess_domain domain)
{
	struct patch patch = { .inner_u = shared->inner_u, .inner_v = shared->inner_v };

	UNROLL
	for (uint32_t edge = 0; edge < domain_edges(domain); edge++)
		patch.outer[edge] = shared->outer[edge];
	return patch_count(patch, domain);
}

INLINE uint32_t patch_index_count(struct patch_counts counts, enum tess_domain domain,
				  uint32_t output)
{
	if (output == TESS_POINTS)
		return counts.points;
	return counts.primitives * (domain == TESS_ISOLINES ? 2 : 3);
}

/* The lanes that work on one patch: one alone, or a whole SIMD group. */
struct team {
	uint32_t lane, lanes;
};

/* A pattern's two parts. Its indices follow from the numbers of segments alone. */
#define PART_POINTS 1u
#define PART_INDICES 2u

/* Where a patch's results go. Positions count elements from the start of the heap. */
struct sink {
	uint64_t heap;
	uint32_t first_point, first_index;
	uint32_t output;     /* enum tess_output */
	bool wide;           /* U32 indices, rather than U16; a constant */
	uint32_t index_base; /* the index of point 0. Callers add it, once for a whole ring */
	uint32_t parts;      /* that are wanted */
};

INLINE bool sink_takes_primitives(struct sink sink)
{
	return sink.parts & PART_INDICES && sink.output != TESS_POINTS;
}

INLINE void sink_point(struct sink sink, uint32_t number, uint32_t u, uint32_t v)
{
	store_pair(sink.heap, sink.first_point + number, u, v);
}

INLINE void sink_store(struct sink sink, uint32_t position, uint32_t index)
{
	if (sink.wide)
		POINTER(uint32_t, sink.heap)[position] = index;
	else
		POINTER(uint16_t, sink.heap)[position] = index;
}

INLINE void sink_index(struct sink sink, uint32_t number, uint32_t index)
{
	sink_store(sink, sink.first_index + number, index);
}

/* The corners are in D3D's clockwise order. The first stays first in either winding. */
INLINE void sink_corners(struct sink sink, uint32_t position, uint32_t a, uint32_t b, uint32_t c)
{
	bool swap = sink.output == TESS_CCW;

	sink_store(sink, position, a);
	sink_store(sink, position + 1, swap ? c : b);
	sink_store(sink, position + 2, swap ? b : c);
}

INLINE void sink_triangle(struct sink sink, uint32_t number, uint32_t a, uint32_t b, uint32_t c)
{
	sink_corners(sink, sink.first_index + 3 * number, a, b, c);
}

/*
 * The points met on a walk round a ring. The walk ends where it began. If the ring has collapsed to
 * a row or a point, it goes along that and back, so that stitching needs no special case. Either
 * way, a step past the turn meets point number `segments - step`:
 *
 *   step                 0 1 2 3 4
 *   a ring of 4 points   0 1 2 3 0     turn = 3
 *   a row of 3 points    0 1 2 1 0     turn = 2
 */
struct ring {
	uint32_t first_point;
	uint32_t turn; /* the last new point that is met */
	uint32_t fold; /* past that, the sum of a step's point and of first_point + step */
};

INLINE struct ring ring_make(uint32_t first_point, uint32_t segments, bool collapsed)
{
	return (struct ring){ first_point, first_point + (collapsed ? segments / 2 : segments - 1),
			      2 * first_point + segments };
}

/* `unfolded` is the first point plus the step. */
INLINE uint32_t ring_fold(struct ring ring, uint32_t unfolded)
{
	return unfolded > ring.turn ? ring.fold - unfolded : unfolded;
}

INLINE uint32_t ring_point(struct ring ring, uint32_t step)
{
	return ring_fold(ring, ring.first_point + step);
}

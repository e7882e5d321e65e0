/* SPDX-License-Identifier: MIT */
/*
 * A patch's factors and counts, and how its results are stored.
 *
 * Points are numbered ring by ring, from the boundary inwards. Triangles follow in the same order,
 * each band between two rings having one for each segment of either. So every point and triangle
 * has a place that can be computed without those before it, and lanes can share a patch.
 */
#pragma once

#include "shaders/tess_level.h"

/* Named fields, since an array indexed at run time would need scratch memory. */
struct patch {
	uint32_t outer0, outer1, outer2, outer3;
	uint32_t inner_u, inner_v; /* equal for triangles; ONE only if all are */
};

INLINE uint32_t domain_edges(enum tess_domain domain)
{
	return domain == TESS_QUADS ? 4 : domain == TESS_TRIANGLES ? 3 : 2;
}

/* `levels` is a struct tess_levels. Returns false if the patch is culled. */
INLINE bool patch_read(struct patch *patch, enum tess_domain domain, uint32_t spacing,
		       GLOBAL const uint32_t *levels)
{
	uint32_t edges = domain_edges(domain);
	uint32_t outer0 = levels[0], outer1 = levels[1];
	uint32_t outer2 = edges > 2 ? levels[2] : outer0, outer3 = edges > 3 ? levels[3] : outer0;
	bool live = level_is_positive(outer0) && level_is_positive(outer1) &&
		    level_is_positive(outer2) && level_is_positive(outer3);

	*patch = (struct patch){
		.outer0 = level_factor(outer0, domain == TESS_ISOLINES ? TESS_EQUAL : spacing),
		.outer1 = level_factor(outer1, spacing),
	};
	if (domain == TESS_ISOLINES)
		return live;

	patch->outer2 = level_factor(outer2, spacing);
	patch->outer3 = domain == TESS_QUADS ? level_factor(outer3, spacing) : 0;

	uint32_t u = level_factor(levels[4], spacing);
	uint32_t v = domain == TESS_QUADS ? level_factor(levels[5], spacing) : u;

	/* If anything is cut at all, there has to be an inner ring for the edges to join. */
	uint32_t any = patch->outer0 | patch->outer1 | patch->outer2 | patch->outer3 | u | v;
	uint32_t least = any == ONE ? ONE : spacing == TESS_FRACTIONAL_ODD ? ONE + 1 : 2 * ONE;

	patch->inner_u = umax(u, least);
	patch->inner_v = umax(v, least);
	return live;
}

INLINE uint32_t patch_outer(struct patch patch, uint32_t edge)
{
	uint32_t low = edge & 1 ? patch.outer1 : patch.outer0;
	uint32_t high = edge & 1 ? patch.outer3 : patch.outer2;

	return edge & 2 ? high : low;
}

struct patch_counts {
	uint32_t edge_starts; /* a byte for each edge: the number of its first point */
	uint32_t boundary;    /* points in the outermost ring */
	uint32_t points;
	uint32_t primitives; /* lines or triangles */
};

INLINE struct patch_counts patch_count(struct patch patch, enum tess_domain domain,
				       uint32_t spacing)
{
	if (domain == TESS_ISOLINES) {
		uint32_t lines = patch.outer0 / ONE;
		uint32_t segments = lines * factor_segments(patch.outer1, spacing);

		return (struct patch_counts){ .points = segments + lines, .primitives = segments };
	}

	uint32_t start1 = factor_segments(patch.outer0, spacing);
	uint32_t start2 = start1 + factor_segments(patch.outer1, spacing);
	uint32_t start3 = start2 + factor_segments(patch.outer2, spacing);
	uint32_t across_u = factor_segments(patch.inner_u, spacing) - 1;
	uint32_t across_v = factor_segments(patch.inner_v, spacing) - 1;
	bool quad = domain == TESS_QUADS;
	uint32_t boundary = start3 + (quad ? factor_segments(patch.outer3, spacing) : 0);
	uint32_t inside = quad ? across_u * across_v : (3 * across_u * across_u + 3) / 4;

	return (struct patch_counts){
		.edge_starts = start1 << 8 | start2 << 16 | start3 << 24,
		.boundary = boundary,
		.points = boundary + inside,
		.primitives = boundary + 2 * inside - 2,
	};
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

/* Where a patch's results go. Positions count elements from the start of the heap. */
struct sink {
	uint64_t heap;
	uint32_t first_point, first_index;
	uint32_t output; /* enum tess_output */
	bool wide;       /* U32 indices with first_id added, rather than U16; a constant */
	uint32_t first_id;
};

INLINE void sink_point(struct sink sink, uint32_t number, uint32_t u, uint32_t v)
{
	store_pair(sink.heap, sink.first_point + number, u, v);
}

INLINE void sink_index(struct sink sink, uint32_t position, uint32_t point)
{
	if (sink.wide)
		POINTER(uint32_t, sink.heap)[sink.first_index + position] = sink.first_id + point;
	else
		POINTER(uint16_t, sink.heap)[sink.first_index + position] = point;
}

/* The corners are in clockwise order. */
INLINE void sink_triangle(struct sink sink, uint32_t number, uint32_t a, uint32_t b, uint32_t c)
{
	uint32_t swap = sink.output == TESS_CCW;

	sink_index(sink, 3 * number, a);
	sink_index(sink, 3 * number + 1 + swap, b);
	sink_index(sink, 3 * number + 2 - swap, c);
}

/*
 * The points met on a walk round a ring. The walk ends where it began. If the ring has collapsed
 * to a row or a point, it goes along that and back.
 */
struct ring {
	uint32_t first_point;
	uint32_t segments;
	uint32_t turn; /* the last step that meets a new point */
};

INLINE struct ring ring_make(uint32_t first_point, uint32_t segments, bool collapsed)
{
	return (struct ring){ first_point, segments, collapsed ? segments / 2 : segments - 1 };
}

INLINE uint32_t ring_point(struct ring ring, uint32_t step)
{
	return ring.first_point + (step > ring.turn ? ring.segments - step : step);
}

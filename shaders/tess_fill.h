/* SPDX-License-Identifier: MIT */
/* Writes all the points and indices of one patch. */
#pragma once

#include "shaders/tess_boundary.h"
#include "shaders/tess_interior.h"

INLINE void point_indices_fill(struct sink sink, struct team team, uint32_t points)
{
	for (uint32_t point = team.lane; point < points; point += team.lanes)
		sink_index(sink, point, sink.index_base + point);
}

/* Point j of a line, and its mirror image. */
INLINE void isoline_points(struct sink sink, uint32_t segments, uint32_t line, uint32_t v,
			   uint32_t j, uint32_t u)
{
	uint32_t first = line * (segments + 1), far = segments - j;

	sink_point(sink, first + j, u, v);
	sink_point(sink, first + far, ONE - u, v);
}

/* Likewise for segment j. */
INLINE void isoline_segments(struct sink sink, uint32_t segments, uint32_t line, uint32_t j)
{
	uint32_t position = sink.first_index + line * 2 * segments, far = segments - 1 - j;
	uint32_t first = sink.index_base + line * (segments + 1);

	sink_store(sink, position + 2 * j, first + j);
	sink_store(sink, position + 2 * j + 1, first + j + 1);
	sink_store(sink, position + 2 * far, first + far);
	sink_store(sink, position + 2 * far + 1, first + far + 1);
}

/*
 * Lines lie at every cut of the first level but the last, so none is at v = 1. A lane takes a point
 * and its mirror image, on each of a pair of lines. The reciprocal is at most 1.5 / ONE too large,
 * which cannot move a quotient by 1 / 33 in 33 * 32 such sets. The points are written whatever is
 * asked.
 */
INLINE void isolines_fill(struct sink sink, struct team team, shared_patch patch)
{
	uint32_t lines = factor_segments(patch->outer[0]), line_step = segment_length(lines);
	struct ruler along = ruler_make(patch->outer[1]);
	uint32_t columns = along.segments / 2 + 1, per_column = segment_length(columns) + 1;

	for (uint32_t set = team.lane; set < columns * pair_count(lines); set += team.lanes) {
		uint32_t line = set * per_column / ONE, j = set - line * columns;
		uint32_t u = 2 * j == along.segments ? HALF : ruler_near_cut(along, j);
		struct cut_pair v = pair_make(line * line_step, line, lines);

		isoline_points(sink, along.segments, line, v.near, j, u);
		isoline_points(sink, along.segments, v.far_step, v.far, j, u);
		if (sink_takes_primitives(sink)) {
			isoline_segments(sink, along.segments, line, j);
			isoline_segments(sink, along.segments, v.far_step, j);
		}
	}
}

/* A patch that is not cut at all has no inner ring, and an order of its own. */
INLINE void uncut_fill(struct sink sink, enum tess_domain domain)
{
	if (domain == TESS_QUADS) {
		sink_point(sink, 0, 0, 0);
		sink_point(sink, 1, ONE, 0);
		sink_point(sink, 2, ONE, ONE);
		sink_point(sink, 3, 0, ONE);
	} else {
		sink_point(sink, 0, 0, ONE);
		sink_point(sink, 1, 0, 0);
		sink_point(sink, 2, ONE, 0);
	}

	if (sink.output != TESS_POINTS) {
		uint32_t a = sink.index_base;

		sink_triangle(sink, 0, a, a + 1, a + domain_edges(domain) - 1);
		if (domain == TESS_QUADS)
			sink_triangle(sink, 1, a + 1, a + 2, a + 3);
	} else {
		point_indices_fill(sink, (struct team){ 0, 1 }, domain_edges(domain));
	}
}

/* Any patch but an uncut one. */
INLINE void patch_fill(struct sink sink, struct team team, enum tess_domain domain,
		       shared_patch patch)
{
	if (sink.parts & PART_INDICES && sink.output == TESS_POINTS)
		point_indices_fill(sink, team, shared_count(patch, domain).points);
	if (domain == TESS_ISOLINES) {
		isolines_fill(sink, team, patch);
	} else {
		boundary_fill(sink, team, domain, patch);
		interior_fill(sink, team, domain, patch);
	}
}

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

/*
 * Lines lie at every cut of the first level but the last, so none is at v = 1. Each earlier line
 * has one point that starts no segment, so the segment from a point is number point - line.
 */
INLINE void isolines_fill(struct sink sink, struct team team, shared_patch patch)
{
	struct ruler across = ruler_make(patch->outer[0]), along = ruler_make(patch->outer[1]);
	uint32_t points = shared_count(patch, TESS_ISOLINES).points;
	uint32_t line = 0, j = team.lane;

	for (uint32_t point = team.lane; point < points; point += team.lanes) {
		for (; j > along.segments; j -= along.segments + 1)
			line++;

		if (sink.parts & PART_POINTS)
			sink_point(sink, point, ruler_cut(along, j), ruler_cut(across, line));
		if (j < along.segments && sink_takes_primitives(sink)) {
			sink_index(sink, 2 * (point - line), sink.index_base + point);
			sink_index(sink, 2 * (point - line) + 1, sink.index_base + point + 1);
		}
		j += team.lanes;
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
	if (domain == TESS_ISOLINES) {
		isolines_fill(sink, team, patch);
	} else {
		boundary_fill(sink, team, domain, patch);
		if (sink.parts & PART_POINTS)
			interior_points(sink, team, domain, patch);
		if (sink_takes_primitives(sink))
			interior_triangles(sink, team, domain, patch);
	}
	if (sink.parts & PART_INDICES && sink.output == TESS_POINTS)
		point_indices_fill(sink, team, shared_count(patch, domain).points);
}

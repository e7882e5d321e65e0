/* SPDX-License-Identifier: MIT */
/*
 * The boundary's points, and the band of triangles between it and the first inner ring.
 *
 * Along an edge, the two rows have unrelated numbers of segments. Each segment makes one triangle,
 * with the point that the other row has reached, so all that must be chosen is their order. Each
 * segment in the first half of a row has a time from 0 to 31, and triangles are made in order of
 * time, the inner row first. The second half mirrors the first.
 *
 * With 6 outer segments (times 0, 8, 16) and an inner level of 4, which leaves ring 1 two segments
 * along this edge (time 16), the order is
 *
 *   row    outer outer inner outer | outer inner outer outer
 *   time     0     8    16    16   |  16    16     8     0
 *
 * So a segment's triangle follows from how many of the other row's times come before its own.
 */
#pragma once

#include "shaders/tess_patch.h"

/*
 * The times of a level with `pairs` pairs of segments. They are the places, left to right, of the
 * first pairs - 1 nodes of a binary tree that fills row by row:
 *
 *                  16
 *          8               24
 *      4      12       20      28        and so on, down to the odd times
 *
 * The outer row also has time 0. The inner row does not, being a segment shorter at each end. With
 * pairs = 2^k + e, the tree has k full rows and e more nodes. So 5 pairs have times 4, 8, 16 and
 * 24.
 */
struct schedule {
	uint32_t full_rows;
	uint32_t extra; /* nodes in the next row */
};

INLINE struct schedule schedule_make(uint32_t pairs)
{
	uint32_t full_rows = top_bit(pairs | 1);

	return (struct schedule){ full_rows, pairs & ~(1u << full_rows) };
}

/*
 * Nodes count from 1, left to right; node 0 has time 0. Divide the 32 times into 2^(k + 1) places,
 * each 16 / 2^k long. The full rows take all the even places, and the extra nodes the first e odd
 * ones. So node i is at place i up to i = 2e, and after that at every second place: 2i - 2e.
 */
INLINE uint32_t schedule_time(struct schedule schedule, uint32_t node)
{
	return (2 * node - umin(node, 2 * schedule.extra)) * 16 >> schedule.full_rows;
}

/*
 * How many nodes, node 0 aside, have this time or an earlier one. Of the first p places, all are
 * taken if p <= 2e. After that, the p / 2 even ones are, and e odd ones.
 */
INLINE uint32_t schedule_nodes_until(struct schedule schedule, uint32_t time)
{
	uint32_t places = (time << schedule.full_rows) / 16;

	return umin(places, places / 2 + schedule.extra);
}

/* One edge's part of the band. */
struct band {
	uint32_t outer_start, outer_segments;
	uint32_t inner_start, inner_segments; /* in steps round the ring */
	struct ring ring; /* the inner one, whose first point follows the boundary's last */
};

/* The triangle of outer segment j, which comes after those of `before` inner segments. */
INLINE void band_outer_triangle(struct sink sink, struct band band, uint32_t j, uint32_t before,
				bool middle)
{
	uint32_t a = band.outer_start + j,
		 b = a + 1 == band.ring.first_point ? sink.index_base : a + 1;
	uint32_t step = band.inner_start + before, c = ring_point(band.ring, step);

	/* D3D11 starts the middle segment's triangle from its inner corner. */
	sink_triangle(sink, a + step - sink.index_base, middle ? c : a, middle ? a : b,
		      middle ? b : c);
}

/* The reverse, for inner segment k. */
INLINE void band_inner_triangle(struct sink sink, struct band band, uint32_t k, uint32_t before)
{
	uint32_t step = band.inner_start + k, a = band.outer_start + before;

	sink_triangle(sink, step + a - sink.index_base, ring_point(band.ring, step),
		      a == band.ring.first_point ? sink.index_base : a,
		      ring_point(band.ring, step + 1));
}

/*
 * A lane takes a segment and its mirror image, which has as many of the other row's segments after
 * it as the first has before it. If both rows have a middle segment, the inner one goes first.
 *
 * Inner segment k is node k + 1. The outer row loses ties, hence time - 1. The 1 that is added is
 * its segment of time 0, which a row of a single segment does not have.
 */
INLINE void band_fill(struct sink sink, struct team team, struct band band)
{
	uint32_t pairs = band.outer_segments / 2;
	struct schedule outer = schedule_make(pairs),
			inner = schedule_make(band.inner_segments / 2 + 1);

	for (uint32_t j = team.lane; j < pair_count(band.outer_segments); j += team.lanes) {
		uint32_t near = schedule_nodes_until(inner, schedule_time(outer, j));
		bool middle = j == pairs;

		band_outer_triangle(sink, band, j, middle ? pair_count(band.inner_segments) : near,
				    middle);
		if (!middle)
			band_outer_triangle(sink, band, band.outer_segments - 1 - j,
					    band.inner_segments - near, false);
	}
	for (uint32_t k = team.lane; k < pair_count(band.inner_segments); k += team.lanes) {
		uint32_t time = schedule_time(inner, k + 1), mirror = band.inner_segments - 1 - k;
		uint32_t near = umin(schedule_nodes_until(outer, time - 1) + 1, pairs);

		band_inner_triangle(sink, band, k, k == mirror ? pairs : near);
		if (k != mirror)
			band_inner_triangle(sink, band, mirror, band.outer_segments - near);
	}
}

/* The edges run down u = 0 and along v = 0. A quad's others are those turned half round. */
INLINE void boundary_points(struct sink sink, struct team team, enum tess_domain domain,
			    uint32_t factor, uint32_t edge, uint32_t start)
{
	struct ruler ruler = ruler_make(factor);
	uint32_t is_last = edge == domain_edges(domain) - 1;
	uint32_t u = edge >= 2 ? ONE : 0, du = is_last ? -1u : edge == 1;
	uint32_t v = edge == 0 || edge == 3 ? ONE : 0, dv = edge == 0 ? -1u : edge == 2;

	for (uint32_t j = team.lane; j < pair_count(ruler.segments); j += team.lanes) {
		struct cut_pair pair = pair_make(ruler_near_cut(ruler, j), j, ruler.segments);

		sink_point(sink, start + j, u + du * pair.near, v + dv * pair.near);
		if (pair.far_step)
			sink_point(sink, start + pair.far_step, u + du * pair.far,
				   v + dv * pair.far);
	}
}

/* The number of an edge's first point. */
INLINE uint32_t edge_start(shared_patch patch, enum tess_domain domain, uint32_t edge)
{
	uint32_t start = 0;

	UNROLL
	for (uint32_t before = 0; before < domain_edges(domain) - 1; before++) {
		uint32_t segments = factor_segments(patch->outer[before]);

		start += before < edge ? segments : 0;
	}
	return start;
}

/*
 * Each segment passed, in either row and on any edge, has made one triangle. So a triangle's number
 * is the sum of the steps taken round the two rings before it.
 *
 * Ring 1 is two segments shorter each way than the inner levels. Its edges run along v, u, v and u,
 * so edge e starts after e / 2 runs along u and (e + 1) / 2 along v. For a triangle those are
 * equal.
 */
INLINE void boundary_stitch(struct sink sink, struct team team, enum tess_domain domain,
			    shared_patch patch, uint32_t edge, uint32_t start)
{
	uint32_t inner_u = factor_segments(patch->inner_u) - 2,
		 inner_v = factor_segments(patch->inner_v) - 2;
	uint32_t perimeter = domain == TESS_QUADS ? 2 * (inner_u + inner_v) : 3 * inner_u;
	uint32_t boundary = sink.index_base + shared_count(patch, domain).boundary;
	struct band band = {
		.outer_start = sink.index_base + start,
		.outer_segments = factor_segments(patch->outer[edge]),
		.inner_start = edge / 2 * inner_u + (edge + 1) / 2 * inner_v,
		.inner_segments = edge & 1 ? inner_u : inner_v,
		.ring = ring_make(boundary, perimeter, umin(inner_u, inner_v) == 0),
	};

	band_fill(sink, team, band);
}

/* A whole SIMD group splits into a team for each edge. A lane alone takes the edges in turn. */
INLINE void boundary_fill(struct sink sink, struct team team, enum tess_domain domain,
			  shared_patch patch)
{
	uint32_t edges = domain_edges(domain), first = team.lane % edges;
	struct team edge_team = { team.lane / edges, (team.lanes + edges - 1 - first) / edges };

	for (uint32_t edge = first; edge < edges; edge += team.lanes) {
		uint32_t start = edge_start(patch, domain, edge);

		if (sink.parts & PART_POINTS)
			boundary_points(sink, edge_team, domain, patch->outer[edge], edge, start);
		if (sink_takes_primitives(sink))
			boundary_stitch(sink, edge_team, domain, patch, edge, start);
	}
}

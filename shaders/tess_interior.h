/* SPDX-License-Identifier: MIT */
/*
 * The inner rings' points, the bands between those rings, and the centre.
 *
 * Ring r uses cuts r to n - r of an inner level with n segments, so its edge has n - 2r segments.
 * Rings go on while that is positive both ways. What is left depends on the least n. If it is even,
 * one more ring has collapsed to a point or a row. If it is odd, the last ring encloses one
 * triangle, or a strip of cells.
 *
 * A ring repeats itself: a triangle's three times, and a quad's twice. Each edge is also its own
 * mirror image. So a lane takes a pair of segments of the first repeat together with their images
 * in the others, which share most of the arithmetic.
 */
#pragma once

#include "shaders/tess_patch.h"

/* Rounded down, and 2/3 is twice this, 0xaaaa. The nearer 0xaaab would not match D3D11. */
#define THIRD 0x5555u

/* A pair of segments of an inner ring's first repeat. */
struct cursor {
	uint32_t ring; /* from 1 */
	uint32_t first_point;
	uint32_t repeat, pairs; /* segments in one repeat of this ring, and pairs of them */
	uint32_t pair;
};

INLINE uint32_t domain_repeats(enum tess_domain domain)
{
	return domain == TESS_QUADS ? 2 : 3;
}

#define foreach_image(image, domain)                                                               \
	UNROLL for (uint32_t image = 0; image < domain_repeats(domain); image++)

/*
 * Each edge is two segments shorter than in the ring outside. So a triangle's repeat, of one edge,
 * shrinks by 2, and a quad's, of two edges, by 4.
 */
INLINE uint32_t domain_shrink(enum tess_domain domain)
{
	return 2 * domain_edges(domain) / domain_repeats(domain);
}

/* Carries a pair that is past the end of the repeat into the rings further in. */
INLINE void cursor_carry(struct cursor *at, enum tess_domain domain)
{
	while (at->pair >= at->pairs) {
		at->pair -= at->pairs;
		at->first_point += domain_repeats(domain) * at->repeat;
		at->repeat -= domain_shrink(domain);
		at->pairs -= domain_shrink(domain) / 2;
		at->ring++;
	}
}

/* Where the cursor's pair is. */
struct place {
	uint32_t edge;        /* within the repeat: 0 or 1 */
	uint32_t start, last; /* that edge's first step round the ring, and its last segment */
	uint32_t k;           /* the pair's number on it */
};

/* The first repeat of a quad's ring runs down in v, then up in u. */
INLINE struct place place_find(struct cursor at, enum tess_domain domain, uint32_t v)
{
	uint32_t first_last = v - 1 - 2 * at.ring, first_length = first_last + 1;

	if (domain == TESS_TRIANGLES)
		return (struct place){ 0, 0, at.repeat - 1, at.pair };

	bool second = at.pair >= pair_count(first_length);

	return (struct place){ second, second ? first_length : 0,
			       second ? at.repeat + ~first_length : first_last,
			       second ? at.pair - pair_count(first_length) : at.pair };
}

/*
 * The cell inside a ring's segment: a and b are the segment's ends, c and d the next ring's points
 * opposite them. At a corner, c or d does not exist, and the cell is one triangle.
 */
struct cell {
	uint32_t a, b, c, d;
	uint32_t position; /* of its first triangle's indices */
};

/*
 * The cell of the place's segment k. On each edge, the inner ring starts one segment later and ends
 * one sooner. So the point opposite b has the same step as a, less 2 for each edge that was passed.
 *
 * Let ring i have S(i) segments, and start at point F(i) = S(0) + ... + S(i - 1). The band inside
 * it has S(i) + S(i + 1) triangles. Summed over the bands outside ring r, that is F(r) + F(r + 1) -
 * S(0), and S(0) is `boundary`. Within the band, each segment passed has made one triangle, on this
 * ring up to a and on the next up to c. So the first triangle's number is a + c - boundary.
 */
INLINE struct cell cell_make(struct sink sink, struct cursor at, enum tess_domain domain,
			     uint32_t boundary, struct place place)
{
	uint32_t a = at.first_point + place.start + place.k;
	uint32_t c = a + domain_repeats(domain) * at.repeat - 2 * place.edge - 1;
	uint32_t position = sink.first_index + 3 * (a + c - boundary);

	a += sink.index_base;
	c += sink.index_base;
	return (struct cell){ a, a + 1, c, c + 1, position };
}

INLINE struct cell cell_move(struct cell cell, uint32_t outer, uint32_t inner, uint32_t indices)
{
	return (struct cell){ cell.a + outer, cell.b + outer, cell.c + inner, cell.d + inner,
			      cell.position + indices };
}

/*
 * Gives a cell's images. Only the last can reach the place where the inner ring closes or turns
 * back, and only its far cell the end of the outer ring.
 */
INLINE void cell_repeat(struct cell cells[3], struct sink sink, struct cursor at,
			enum tess_domain domain, bool collapsed, bool is_far)
{
	uint32_t repeats = domain_repeats(domain), inner_repeat = at.repeat - domain_shrink(domain);
	uint32_t outer = sink.index_base + at.first_point, inner = outer + repeats * at.repeat;
	struct ring ring = ring_make(inner, repeats * inner_repeat, false);
	struct cell *last = &cells[repeats - 1];

	UNROLL
	for (uint32_t i = 1; i < repeats; i++)
		cells[i] = cell_move(cells[i - 1], at.repeat, inner_repeat,
				     3 * (at.repeat + inner_repeat));
	ring.turn = collapsed ? inner + inner_repeat : ring.turn;
	last->b = is_far && last->b == inner ? outer : last->b;
	last->c = ring_fold(ring, last->c);
	last->d = ring_fold(ring, last->d);
}

/*
 * Segment k and its mirror image. The diagonals are mirrored about the edge's middle:
 *
 *   inner row        d   c---d   c---d   c
 *                   /|   |  /|   |\  |   |\
 *                  / |   | / |   | \ |   | \
 *                 /  |   |/  |   |  \|   |  \
 *   outer row    a---b   a---b   a---b   a---b
 *                k = 0   near    far     corner
 *   first        none    a d c   c a b   a b c
 *   second       a b d   a b d   c b d   none
 *
 * A middle segment is its own image, and counts as near. So the near triangles are written
 * last. That is cheaper than a branch, unless the branch saves three images' stores.
 */
INLINE void interior_stitch(struct sink sink, struct cursor at, enum tess_domain domain,
			    uint32_t boundary, bool collapsed, struct place place)
{
	uint32_t k = place.k, apart = place.last - 2 * k;
	struct cell near[3] = { cell_make(sink, at, domain, boundary, place) };
	struct cell far[3] = { cell_move(near[0], apart, apart, 6 * apart) };

	cell_repeat(far, sink, at, domain, collapsed, true);
	if (domain == TESS_QUADS || apart) {
		foreach_image(i, domain)
			sink_corners(sink, far[i].position, k ? far[i].c : far[i].a,
				     k ? far[i].a : far[i].b, k ? far[i].b : far[i].c);
	}
	cell_repeat(near, sink, at, domain, collapsed, false);
	if (k > 0) {
		foreach_image(i, domain)
			sink_corners(sink, far[i].position + 3, far[i].c, far[i].b, far[i].d);
		foreach_image(i, domain)
			sink_corners(sink, near[i].position, near[i].a, near[i].d, near[i].c);
	}
	foreach_image(i, domain)
		sink_corners(sink, near[i].position + 3, near[i].a, near[i].b, near[i].d);
}

/*
 * A ring's corner is where the perpendiculars from cut r of two sides meet. In an equilateral
 * triangle of side 1, with that cut at t, the corner is t tan 30 from either side. The height is
 * sqrt(3) / 2, so as a barycentric coordinate that is 2t / 3: the inset. Moving a cut straight in
 * raises one coordinate by the inset, and lowers the other two by half of it each: the slide.
 *
 * With 3 segments, ring 1 has t = 21845, inset 14563 and slide 7282. Its first point is (14563,
 * 65536 - 21845 - 7282) = (14563, 36409). Two slides can exceed the inset by 1, so the third edge
 * is not an exact image of the others: like D3D11, it takes v from u + v + w = 1.
 */
INLINE void interior_triangle_point(struct sink sink, struct cursor at, uint32_t inset,
				    uint32_t step, uint32_t cut)
{
	uint32_t slide = (inset + 1) / 2, down = ONE - cut - slide, number = at.first_point + step;

	sink_point(sink, number, inset, down);
	sink_point(sink, number + at.repeat, cut - slide, inset);
	sink_point(sink, number + 2 * at.repeat, down, ONE - down - inset);
}

/* `inset` is the coordinate that is the same all along the edge. */
INLINE void interior_point(struct sink sink, struct cursor at, enum tess_domain domain,
			   struct place place, uint32_t inset, uint32_t step, uint32_t cut)
{
	uint32_t u = place.edge ? cut : inset, v = place.edge ? inset : ONE - cut;
	uint32_t number = at.first_point + place.start + step;

	if (domain == TESS_TRIANGLES) {
		interior_triangle_point(sink, at, inset, step, cut);
	} else {
		sink_point(sink, number, u, v);
		sink_point(sink, number + at.repeat, ONE - u, ONE - v);
	}
}

INLINE void interior_points(struct sink sink, struct cursor at, enum tess_domain domain,
			    struct place place, struct ruler u, struct ruler v)
{
	uint32_t on_u = ruler_near_cut(u, at.ring + (place.edge ? place.k : 0));
	uint32_t on_v = ruler_near_cut(v, at.ring + (place.edge ? 0 : place.k));
	struct cut_pair pair = pair_make(place.edge ? on_u : on_v, place.k, place.last + 1);
	uint32_t inset = domain == TESS_TRIANGLES ? (on_u * 2 * THIRD + HALF) >> 16 :
			 place.edge               ? on_v :
						    on_u;

	interior_point(sink, at, domain, place, inset, place.k, pair.near);
	if (pair.far_step)
		interior_point(sink, at, domain, place, inset, pair.far_step, pair.far);
}

/*
 * With an odd number of segments, a quad's last ring encloses a strip one cell wide. Both sides
 * have lost least - 1 segments, which leaves most - least + 1 cells. The ring's points and the
 * strip's triangles are the patch's last, so both are counted from the end.
 *
 * a and b go along the ring's first long edge, and c and d face them, going backwards round the
 * ring. A wide strip's ring starts with a short edge, which puts all four one step later. With
 * three cells, the steps are
 *
 *   tall   0 7     wide   0 7 6 5
 *          1 6            1 2 3 4
 *          2 5
 *          3 4
 *
 * As in D3D11, every diagonal is from b to c, except in the middle cell of a strip that is not wide
 * and has an odd v. The other cells of such a strip start their first triangle from a, not c.
 */
INLINE void interior_quad_strip(struct sink sink, struct team team, uint32_t u, uint32_t v,
				struct patch_counts counts)
{
	uint32_t length = umax(u, v) - umin(u, v) + 1, segments = 2 * length + 2, wide = u > v;
	struct ring ring = ring_make(sink.index_base + counts.points - segments, segments, false);
	bool from_c = wide || v % 2 == 0;

	for (uint32_t k = team.lane; k < length; k += team.lanes) {
		uint32_t a = ring.first_point + wide + k, b = a + 1, back = segments - 1 + wide - k;
		uint32_t c = ring_point(ring, back), d = ring.first_point + back - 1;
		uint32_t number = counts.primitives - 2 * (length - k);
		bool middle = !from_c && k == length / 2;

		sink_triangle(sink, number, from_c ? c : a,
			      from_c ? a :
			      middle ? d :
				       b,
			      from_c ? b : c);
		sink_triangle(sink, number + 1, middle ? a : c, b, d);
	}
}

/* With an even number of segments, the last ring has collapsed to a row or a point. */
INLINE void interior_centre(struct sink sink, struct team team, enum tess_domain domain,
			    struct ruler u, struct ruler v, uint32_t points)
{
	uint32_t least = umin(u.segments, v.segments);
	uint32_t length = umax(u.segments, v.segments) - least + 1;

	for (uint32_t k = team.lane; k < length; k += team.lanes) {
		uint32_t down = umin(k, v.segments - least);

		if (domain == TESS_QUADS)
			sink_point(sink, points - length + k, ruler_cut(u, least / 2 + k - down),
				   ruler_cut(v, v.segments - least / 2 - down));
		else
			sink_point(sink, points - 1, THIRD, THIRD);
	}
}

/*
 * R rings have not collapsed, and the repeat of ring r has pairs - r * shrink / 2 pairs. From 1 to
 * R, those sum to R * pairs - R * (R + 1) * shrink / 4. A quad of 5 by 7 has 5 + 3 = 2 * 7 - 2 * 3.
 */
INLINE void interior_fill(struct sink sink, struct team team, enum tess_domain domain,
			  shared_patch patch)
{
	struct patch_counts counts = shared_count(patch, domain);
	struct ruler u = ruler_make(patch->inner_u);
	struct ruler v = domain == TESS_QUADS ? ruler_make(patch->inner_v) : u;
	uint32_t least = umin(u.segments, v.segments), rings = (least - 1) / 2;
	uint32_t shrink = domain_shrink(domain), boundary = counts.boundary;
	uint32_t repeat = v.segments + (domain == TESS_QUADS ? u.segments : 0);
	uint32_t pairs =
		pair_count(v.segments) + (domain == TESS_QUADS ? pair_count(u.segments) : 0);
	uint32_t total = rings * pairs - rings * (rings + 1) * shrink / 4;
	uint32_t end = sink.index_base + counts.points;
	struct cursor at = { 1, boundary, repeat - shrink, pairs - shrink / 2, team.lane };

	if (least % 2 == 0) {
		if (sink.parts & PART_POINTS)
			interior_centre(sink, team, domain, u, v, counts.points);
	} else if (sink_takes_primitives(sink)) {
		if (domain == TESS_QUADS)
			interior_quad_strip(sink, team, u.segments, v.segments, counts);
		else if (team.lane == 0)
			sink_triangle(sink, counts.primitives - 1, end - 3, end - 2, end - 1);
	}
	for (int left = total - team.lane; left > 0; left -= team.lanes, at.pair += team.lanes) {
		cursor_carry(&at, domain);

		struct place place = place_find(at, domain, v.segments);

		/* The ring is `width` cells across, so the next has collapsed if that is 2. */
		uint32_t width = least - 2 * at.ring;

		if (sink.parts & PART_POINTS)
			interior_points(sink, at, domain, place, u, v);
		if (sink_takes_primitives(sink) && width >= 2)
			interior_stitch(sink, at, domain, boundary, width == 2, place);
	}
}

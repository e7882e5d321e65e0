/* SPDX-License-Identifier: MIT */
/*
 * The inner rings' points, the bands between those rings, and the centre.
 *
 * Ring r uses cuts r to n - r of an inner level with n segments, so its edge has n - 2r segments.
 * Rings go on while that is positive both ways. What is left depends on the least n. If it is even,
 * one more ring has collapsed to a point or a row. If it is odd, the last ring encloses one
 * triangle, or a strip of cells.
 *
 * A ring repeats itself: a triangle's three times, and a quad's twice. A lane takes one segment of
 * the first repeat together with its images in the others, which share most of the arithmetic.
 */
#pragma once

#include "shaders/tess_patch.h"

/* Rounded down, and 2/3 is twice this, 0xaaaa. The nearer 0xaaab would not match D3D11. */
#define THIRD 0x5555u

/* A segment of an inner ring's first repeat. */
struct cursor {
	uint32_t ring; /* from 1 */
	uint32_t first_point;
	uint32_t repeat; /* segments in one repeat of this ring */
	uint32_t step;
};

INLINE uint32_t domain_repeats(enum tess_domain domain)
{
	return domain == TESS_QUADS ? 2 : 3;
}

/*
 * Each edge is two segments shorter than in the ring outside. So a triangle's repeat, of one edge,
 * shrinks by 2, and a quad's, of two edges, by 4.
 */
INLINE uint32_t domain_shrink(enum tess_domain domain)
{
	return 2 * domain_edges(domain) / domain_repeats(domain);
}

/* Carries a step that is past the end of the repeat into the rings further in. */
INLINE void cursor_carry(struct cursor *at, enum tess_domain domain)
{
	while (at->step >= at->repeat) {
		at->step -= at->repeat;
		at->first_point += domain_repeats(domain) * at->repeat;
		at->repeat -= domain_shrink(domain);
		at->ring++;
	}
}

/*
 * The cell inside a ring's segment: a and b are the segment's ends, c and d the next ring's points
 * opposite them. At a corner, c or d does not exist, and the cell is one triangle.
 */
struct cell {
	uint32_t a, b, c, d;
	uint32_t first_triangle;
};

/*
 * `first_edge` is the edge within the repeat, 0 or 1. On each edge, the inner ring starts one
 * segment later and ends one sooner. So the point opposite b has the same step as a, less 2 for
 * each edge that has been passed.
 *
 * Let ring i have S(i) segments, and start at point F(i) = S(0) + ... + S(i - 1). The band inside
 * it has S(i) + S(i + 1) triangles. Summed over the bands outside ring r, that is F(r) + F(r + 1) -
 * S(0), and S(0) is `boundary`. Within the band, each segment passed has made one triangle: `step`
 * on this ring, up to a, and inner_step - 1 on the next, up to c.
 */
INLINE struct cell cell_make(struct cursor at, enum tess_domain domain, uint32_t boundary,
			     bool collapsed, uint32_t first_edge, uint32_t image)
{
	uint32_t repeats = domain_repeats(domain), segments = repeats * at.repeat;
	uint32_t inner_repeat = at.repeat - domain_shrink(domain);
	struct ring outer = ring_make(at.first_point, segments, false);
	struct ring inner = ring_make(at.first_point + segments, repeats * inner_repeat, collapsed);
	uint32_t step = at.step + image * at.repeat;
	uint32_t inner_step = at.step - 2 * first_edge + image * inner_repeat;

	/* Only the last image can reach the place where a ring closes or turns back. */
	bool last = image == repeats - 1;

	return (struct cell){
		.a = outer.first_point + step,
		.b = last ? ring_point(outer, step + 1) : outer.first_point + step + 1,
		.c = last ? ring_point(inner, inner_step - 1) : inner.first_point + inner_step - 1,
		.d = last ? ring_point(inner, inner_step) : inner.first_point + inner_step,
		.first_triangle =
			outer.first_point + inner.first_point - boundary + step + inner_step - 1,
	};
}

/*
 * Segment k of an edge that has `length`. The diagonals are mirrored about the edge's middle:
 *
 *   inner row        d   c---d   c---d   c
 *                   /|   |  /|   |\  |   |\
 *                  / |   | / |   | \ |   | \
 *                 /  |   |/  |   |  \|   |  \
 *   outer row    a---b   a---b   a---b   a---b
 *                k = 0   near    far     corner
 *   first        none    a d c   c a b   a b c
 *   second       a b d   a b d   c b d   none
 */
INLINE void interior_stitch(struct sink sink, struct cursor at, enum tess_domain domain,
			    uint32_t boundary, bool collapsed, uint32_t edge, uint32_t k,
			    uint32_t length)
{
	bool near = 2 * k < length, corner = k == length - 1;

	if (k > 0) {
		UNROLL
		for (uint32_t image = 0; image < domain_repeats(domain); image++) {
			struct cell cell = cell_make(at, domain, boundary, collapsed, edge, image);

			sink_triangle(sink, cell.first_triangle, near || corner ? cell.a : cell.c,
				      near   ? cell.d :
				      corner ? cell.b :
					       cell.a,
				      near || corner ? cell.c : cell.b);
		}
	}
	if (!corner) {
		UNROLL
		for (uint32_t image = 0; image < domain_repeats(domain); image++) {
			struct cell cell = cell_make(at, domain, boundary, collapsed, edge, image);

			sink_triangle(sink, cell.first_triangle + 1, near ? cell.a : cell.c, cell.b,
				      cell.d);
		}
	}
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
INLINE void interior_triangle_points(struct sink sink, struct cursor at, struct ruler ruler)
{
	uint32_t inset = (ruler_near_cut(ruler, at.ring) * 2 * THIRD + HALF) >> 16;
	uint32_t slide = (inset + 1) / 2, cut = ruler_cut(ruler, at.ring + at.step);
	uint32_t up = cut - slide, down = ONE - cut - slide, number = at.first_point + at.step;

	sink_point(sink, number, inset, down);
	sink_point(sink, number + at.repeat, up, inset);
	sink_point(sink, number + 2 * at.repeat, down, ONE - down - inset);
}

/* The first repeat of a quad's ring runs down in v, then up in u. */
INLINE struct tess_point interior_quad_point(struct ruler u, struct ruler v, uint32_t ring,
					     uint32_t step)
{
	uint32_t down = umin(step, v.segments - 2 * ring);

	return (struct tess_point){
		ruler_cut(u, ring + step - down),
		ruler_cut(v, v.segments - ring - down),
	};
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

/*
 * Gives the number of segments in the first repeats of all the rings, and the lane's first. R rings
 * have not collapsed, and ring r's repeat has repeat - shrink * r segments. From 1 to R, those sum
 * to R * (repeat - shrink * (R + 1) / 2). A quad of 5 by 7 has 8 + 4 = 2 * (12 - 2 * 3).
 */
INLINE uint32_t cursor_start(struct cursor *at, struct team team, enum tess_domain domain,
			     shared_patch patch)
{
	uint32_t u = factor_segments(patch->inner_u), v = factor_segments(patch->inner_v);
	uint32_t rings = (umin(u, v) - 1) / 2, shrink = domain_shrink(domain);
	uint32_t repeat = domain == TESS_QUADS ? u + v : u;

	*at = (struct cursor){ 1, shared_count(patch, domain).boundary, repeat - shrink,
			       team.lane };
	return rings * (repeat - shrink / 2 * (rings + 1));
}

INLINE void interior_points(struct sink sink, struct team team, enum tess_domain domain,
			    shared_patch patch)
{
	struct ruler u = ruler_make(patch->inner_u);
	struct ruler v = domain == TESS_QUADS ? ruler_make(patch->inner_v) : u;
	struct cursor at;
	uint32_t total = cursor_start(&at, team, domain, patch);

	for (uint32_t i = team.lane; i < total; i += team.lanes, at.step += team.lanes) {
		cursor_carry(&at, domain);
		if (domain == TESS_QUADS) {
			struct tess_point point = interior_quad_point(u, v, at.ring, at.step);
			uint32_t number = at.first_point + at.step;

			sink_point(sink, number, point.u, point.v);
			sink_point(sink, number + at.repeat, ONE - point.u, ONE - point.v);
		} else {
			interior_triangle_points(sink, at, u);
		}
	}

	/* With an even number of segments, the last ring has collapsed to a row or a point. */
	uint32_t least = umin(u.segments, v.segments),
		 length = umax(u.segments, v.segments) - least + 1;

	for (uint32_t k = team.lane; least % 2 == 0 && k < length; k += team.lanes) {
		struct tess_point point = domain == TESS_QUADS ?
						  interior_quad_point(u, v, least / 2, k) :
						  (struct tess_point){ THIRD, THIRD };

		sink_point(sink, shared_count(patch, domain).points - length + k, point.u, point.v);
	}
}

INLINE void interior_triangles(struct sink sink, struct team team, enum tess_domain domain,
			       shared_patch patch)
{
	uint32_t v = factor_segments(patch->inner_v),
		 least = umin(factor_segments(patch->inner_u), v);
	struct cursor at;
	uint32_t total = cursor_start(&at, team, domain, patch), boundary = at.first_point;

	/* From here on, points go by their indices. A triangle's number counts two of those. */
	at.first_point += sink.index_base;
	boundary += 2 * sink.index_base;

	for (uint32_t i = team.lane; i < total; i += team.lanes, at.step += team.lanes) {
		cursor_carry(&at, domain);

		/* The ring is `width` cells across, so the next has collapsed if that is 2. */
		uint32_t width = least - 2 * at.ring, first_length = v - 2 * at.ring;
		uint32_t edge = domain == TESS_QUADS && at.step >= first_length;

		if (width >= 2)
			interior_stitch(sink, at, domain, boundary, width == 2, edge,
					edge ? at.step - first_length : at.step,
					edge ? at.repeat - first_length : first_length);
	}
	if (least % 2 == 0)
		return;

	struct patch_counts counts = shared_count(patch, domain);
	uint32_t end = sink.index_base + counts.points;

	if (domain == TESS_QUADS)
		interior_quad_strip(sink, team, factor_segments(patch->inner_u), v, counts);
	else if (team.lane == 0)
		sink_triangle(sink, counts.primitives - 1, end - 3, end - 2, end - 1);
}

// SPDX-License-Identifier: MIT
/*
 * Clipping, the viewport transform, culling and polygon modes.
 *
 * - Depth is clipped to 0 <= z <= w. The viewport does not clip, and the driver scissors to it
 *   instead (implied by Mesa's agx_state.c).
 * - Positions are snapped to 1/256 of a pixel, and vertices far outside the frame need no clipping
 *   (measured on an M2 Max). The model still clips at a guard band, to keep its integers in range.
 * - A primitive with a position that is not finite is dropped (assumed).
 *
 * A clipped vertex keeps only its weights of the three corners, so varyings are never copied.
 */
#include "model/raster/clip.h"

#define MAX_CLIP_DISTANCES 16

/* Each plane adds at most one vertex to a convex polygon. Rounding can make it concave. */
#define MAX_VERTICES (2 * (3 + PLANE_USER + MAX_CLIP_DISTANCES))

INLINE uint32_t planes_outside(const struct clipper *clipper, const struct clip_vertex *v)
{
	unsigned planes = PLANE_USER + clipper->ppp->vertex_words - clipper->ppp->clip_word;
	uint32_t outside = fixed_planes_outside(clipper, v);

	for (unsigned plane = PLANE_USER; plane < planes; plane++)
		outside |= !(distance(clipper, v, plane) >= 0) << plane;
	return outside;
}

/* Always from the inside out, so that neighbours agree on a shared edge. */
static struct clip_vertex cut(const struct clip_vertex *in, double d_in,
			      const struct clip_vertex *out, double d_out)
{
	double t = d_in / (d_in - d_out);
	struct clip_vertex v;

	for (unsigned i = 0; i < 4; i++)
		v.position[i] = in->position[i] + t * (out->position[i] - in->position[i]);
	for (unsigned i = 0; i < 3; i++)
		v.weights[i] = in->weights[i] + t * (out->weights[i] - in->weights[i]);
	return v;
}

/* A line is a polygon with one edge. */
static unsigned clip_to_plane(const struct clipper *clipper, struct clip_vertex *vertices,
			      unsigned count, unsigned plane)
{
	bool closed = clipper->batch->draw->corners == 3;
	struct clip_vertex kept[MAX_VERTICES];
	unsigned kept_count = 0;

	for (unsigned i = 0; i < count && kept_count + 2 <= MAX_VERTICES; i++) {
		const struct clip_vertex *a = &vertices[i], *b = &vertices[(i + 1) % count];
		double d_a = distance(clipper, a, plane), d_b = distance(clipper, b, plane);

		if (isnan(d_a))
			return 0;
		if (d_a >= 0)
			kept[kept_count++] = *a;
		if ((closed || i + 1 < count) && (d_a >= 0) != (d_b >= 0))
			kept[kept_count++] = d_a >= 0 ? cut(a, d_a, b, d_b) : cut(b, d_b, a, d_a);
	}
	memcpy(vertices, kept, kept_count * sizeof(*kept));
	return kept_count;
}

static void emit(struct clipper *clipper, unsigned count, const struct screen_vertex *a,
		 const struct screen_vertex *b, const struct screen_vertex *c)
{
	struct primitive *primitive = &clipper->common;

	primitive->vertex_count = count;
	primitive->vertices[0] = *a;
	primitive->vertices[1] = *b;
	primitive->vertices[2] = *c;

	struct box box = primitive_box(clipper->render, primitive);

	if (box_is_empty(box))
		return;
	set_pixels(primitive, box);
	*add_primitive(clipper->worker, clipper->batch) = *primitive;
	clipper->fate = PRIMITIVE_DRAWN;
}

static bool is_corner(const struct clip_vertex *v)
{
	return v->weights[0] == 1 || v->weights[1] == 1 || v->weights[2] == 1;
}

static bool on_one_edge(const struct clip_vertex *a, const struct clip_vertex *b)
{
	for (unsigned c = 0; c < 3; c++)
		if (a->weights[c] == 0 && b->weights[c] == 0)
			return true;
	return false;
}

static void emit_polygon(struct clipper *clipper, const struct clip_vertex *clipped,
			 const struct screen_vertex *v, unsigned count)
{
	const struct ppp *ppp = clipper->ppp;
	double area = 0;

	for (unsigned i = 1; i + 1 < count; i++)
		area += (int64_t)(v[i].x - v[0].x) * (v[i + 1].y - v[0].y) -
			(int64_t)(v[i + 1].x - v[0].x) * (v[i].y - v[0].y);

	bool back = (area < 0) != ppp->cull.front_ccw;
	enum g13_polygon_mode mode = ppp->sides[back].face.polygon_mode;

	if (back ? ppp->cull.back : ppp->cull.front) {
		clipper->fate = area != 0 ? PRIMITIVE_CULLED : PRIMITIVE_EMPTY;
		return;
	}

	clipper->common.back_facing = back;
	for (unsigned i = 0; i < count; i++) {
		unsigned next = (i + 1) % count;

		if (mode == G13_POLYGON_MODE_FILL && i > 0 && next > 0 && area != 0)
			emit(clipper, 3, &v[0], &v[i], &v[next]);
		if (mode == G13_POLYGON_MODE_LINE &&
		    (ppp->cull_2.draw_clipped_edges || on_one_edge(&clipped[i], &clipped[next])))
			emit(clipper, 2, &v[i], &v[next], &v[next]);
		if (mode == G13_POLYGON_MODE_POINT && is_corner(&clipped[i]))
			emit(clipper, 1, &v[i], &v[i], &v[i]);
	}
}

INLINE struct clip_vertex corner_vertex(const struct clipper *clipper, unsigned c)
{
	struct clip_vertex v = { .weights = { c == 0, c == 1, c == 2 } };

	for (unsigned i = 0; i < POSITION_WORDS; i++)
		v.position[i] = bits_float(clipper->common.corners[c][i]);
	return v;
}

INLINE void examine(const struct clipper *clipper, struct shaded_vertex *corner, unsigned c)
{
	struct clip_vertex v = corner_vertex(clipper, c);

	corner->view = clipper->common.view;
	corner->outside = is_finite(&v) ? planes_outside(clipper, &v) : NOT_FINITE;
	corner->projected = project(clipper, &v);
}

VECTORISED void clip_primitive(struct worker *worker, const struct render *render,
			       struct batch *batch, struct shaded_vertex *const corners[3],
			       uint32_t id)
{
	struct draw *draw = batch->draw;
	const struct ppp *ppp = draw->ppp;
	uint32_t target =
		ppp->clip_word > ppp->layer_word ?
			corners[MIN(draw->assembly.provoking_vertex, 2)]->outputs[ppp->layer_word] :
			0;
	unsigned layer = ppp->select.layer ? target & UINT16_MAX : 0;
	unsigned view = ppp->select.viewport && target >> 16 < ppp->view_count ? target >> 16 : 0;
	struct clip_vertex vertices[MAX_VERTICES];
	struct screen_vertex projected[MAX_VERTICES];
	uint32_t outside_any = 0, outside_all = UINT32_MAX;
	unsigned count = draw->corners;
	struct clipper clipper;

	clipper_begin(&clipper, worker, render, batch, view);
	clipper.common.draw = draw;
	clipper.common.id = id;
	clipper.common.instance = batch->instance;
	clipper.fate = PRIMITIVE_EMPTY;
	clipper.common.layer = layer < render->command->layers ? layer : 0;
	clipper.common.view = view;
	clipper.common.back_facing = false;
	for (unsigned c = 0; c < 3; c++)
		clipper.common.corners[c] = corners[c]->outputs;

	for (unsigned c = 0; c < count; c++) {
		if (corners[c]->view != view)
			examine(&clipper, corners[c], c);
		outside_any |= corners[c]->outside;
		outside_all &= corners[c]->outside;
		vertices[c] = corner_vertex(&clipper, c);
		projected[c] = corners[c]->projected;
		projected[c].weights[0] = c == 1;
		projected[c].weights[1] = c == 2;
	}
	clipper.common.is_whole = !outside_any && count == 3 && fills(ppp);
	if (outside_all || outside_any & NOT_FINITE)
		count = 0;
	foreach_bit(plane, count ? outside_any : 0)
		count = clip_to_plane(&clipper, vertices, count, plane);
	for (unsigned i = 0; outside_any && i < count; i++)
		projected[i] = project(&clipper, &vertices[i]);

	if (count < draw->corners)
		clipper.fate = outside_any & NOT_FINITE ? PRIMITIVE_NOT_FINITE : PRIMITIVE_CLIPPED;
	else if (draw->corners == 3)
		emit_polygon(&clipper, vertices, projected, count);
	else
		emit(&clipper, draw->corners, &projected[0], &projected[count - 1],
		     &projected[count - 1]);
	primitive_report(worker, batch, corners, id, clipper.fate, clipper.common.layer, view);
}

// SPDX-License-Identifier: MIT
/* Finds the samples that a primitive covers. Points and lines are convex quadrilaterals. */
#include <stdlib.h>

#include "model/fragment.h"

#define MAX_EDGES 4
#define MAX_POINT_SIZE 511.95f

struct outline {
	unsigned count;
	struct {
		int64_t x, y;
	} points[MAX_EDGES];
};

/* a * x + b * y + c is not negative inside. */
struct edge {
	int64_t a, b, c;
};

float primitive_point_size(const struct primitive *primitive)
{
	const struct ppp *ppp = primitive->draw->ppp;
	const float *weights = primitive->vertices[0].weights;
	const uint32_t *corner = primitive->corners[weights[0] == 1 ? 1 : weights[1] == 1 ? 2 : 0];

	if (!ppp->select.point_size)
		return 1;
	return float_clamp(bits_float(corner[ppp->point_size_word]), 1, MAX_POINT_SIZE);
}

/* A multisampled line is a rectangle. Any other is widened along its minor axis. */
static struct outline line_outline(const struct render *render, const struct primitive *primitive)
{
	const struct ppp *ppp = primitive->draw->ppp;
	struct screen_vertex a = primitive->vertices[0], b = primitive->vertices[1];
	int half = ppp->sides[primitive->back_facing].face.line_width_16ths * (SUBPIXELS / 32);
	int64_t dx = b.x - a.x, dy = b.y - a.y;
	bool x_major = llabs(dx) >= llabs(dy);
	int64_t x = x_major ? 0 : half, y = x_major ? half : 0;

	if (!ppp->cull.centre_sampling && render->tile.samples > 1 && (dx || dy)) {
		x = lrint(-dy * half / hypot(dx, dy));
		y = lrint(dx * half / hypot(dx, dy));
	}
	return (struct outline){
		4,
		{ { a.x - x, a.y - y },
		  { b.x - x, b.y - y },
		  { b.x + x, b.y + y },
		  { a.x + x, a.y + y } },
	};
}

INLINE struct outline outline_of(const struct render *render, const struct primitive *primitive)
{
	const struct screen_vertex *v = primitive->vertices;

	if (primitive->vertex_count == 3)
		return (struct outline){
			3, { { v[0].x, v[0].y }, { v[1].x, v[1].y }, { v[2].x, v[2].y } }
		};
	if (primitive->vertex_count == 2)
		return line_outline(render, primitive);

	int half = lrintf(primitive_point_size(primitive) * SUBPIXELS / 2);

	return (struct outline){ 4,
				 { { v->x - half, v->y - half },
				   { v->x + half, v->y - half },
				   { v->x + half, v->y + half },
				   { v->x - half, v->y + half } } };
}

INLINE int pixel_of(int64_t subpixels)
{
	return subpixels >> __builtin_ctz(SUBPIXELS);
}

INLINE struct box outline_box(const struct render *render, const struct primitive *primitive,
			      const struct outline *outline)
{
	int64_t min_x = INT64_MAX, min_y = INT64_MAX, max_x = INT64_MIN, max_y = INT64_MIN;

	for (unsigned i = 0; i < outline->count; i++) {
		min_x = MIN(min_x, outline->points[i].x);
		min_y = MIN(min_y, outline->points[i].y);
		max_x = MAX(max_x, outline->points[i].x);
		max_y = MAX(max_y, outline->points[i].y);
	}

	/* With one sample, a pixel that the outline touches without reaching it is left out. */
	if (render->tile.samples == 1) {
		min_x += SUBPIXELS - 1 - render->sample_positions->x;
		min_y += SUBPIXELS - 1 - render->sample_positions->y;
		max_x -= render->sample_positions->x;
		max_y -= render->sample_positions->y;
	}
	return box_intersect(primitive->draw->ppp->views[primitive->view].box,
			     (struct box){ pixel_of(min_x), pixel_of(min_y), pixel_of(max_x) + 1,
					   pixel_of(max_y) + 1 });
}

struct box primitive_box(const struct render *render, const struct primitive *primitive)
{
	struct outline outline = outline_of(render, primitive);

	return outline_box(render, primitive, &outline);
}

/* False if it has no area. A sample on an edge belongs to a top or left one. */
static bool find_edges(const struct outline *outline, struct edge edges[MAX_EDGES])
{
	__auto_type p = outline->points;
	int64_t area =
		(p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y);
	int sign = area < 0 ? -1 : 1;

	edges[MAX_EDGES - 1] = (struct edge){ 0 };
	for (unsigned i = 0; i < outline->count; i++) {
		unsigned next = i + 1 < outline->count ? i + 1 : 0;
		int64_t a = sign * (p[i].y - p[next].y), b = sign * (p[next].x - p[i].x);
		bool top_or_left = a > 0 || (a == 0 && b > 0);

		edges[i] = (struct edge){ a, b, -a * p[i].x - b * p[i].y - !top_or_left };
	}
	return area;
}

/* Narrows [*min_x, *end_x) to the pixels of a row whose sample, at (x, y) in it, is inside. */
INLINE void narrow_span(const struct edge *edge, int x, int64_t y, int *min_x, int *end_x)
{
	int64_t step = edge->a * SUBPIXELS;
	int64_t first = edge->a * ((int64_t)*min_x * SUBPIXELS + x) + edge->b * y + edge->c;
	int64_t last = first + step * (*end_x - 1 - *min_x);

	if (first < 0 && last < 0)
		*end_x = *min_x;
	else if (first < 0)
		*min_x += DIV_ROUND_UP(-first, step);
	else if (last < 0)
		*end_x = *min_x + first / -step + 1;
}

/* A bit for each pixel in a row of the tile. */
static uint32_t row_coverage(const struct tile *tile, const struct edge *edges, struct box box,
			     int y, unsigned sample)
{
	__auto_type position = tile->render->sample_positions[sample];

	if (tile->draw->ppp->cull.centre_sampling)
		position.x = position.y = SUBPIXELS / 2;
	if (y < box.min_y || y >= box.end_y)
		return 0;
	for (unsigned e = 0; e < MAX_EDGES && box.min_x < box.end_x; e++)
		narrow_span(&edges[e], position.x, (int64_t)y * SUBPIXELS + position.y, &box.min_x,
			    &box.end_x);
	return BIT(box.end_x - tile->box.min_x) - BIT(box.min_x - tile->box.min_x);
}

void raster_primitive(struct tile *tile, const struct primitive *primitive)
{
	const struct render *render = tile->render;
	struct outline outline = outline_of(render, primitive);
	struct box box = box_intersect(tile->box, outline_box(render, primitive, &outline));
	unsigned samples = render->tile.samples;
	struct edge edges[MAX_EDGES];
	bool has_surface = false;

	if (box_is_empty(box) || !find_edges(&outline, edges))
		return;

	for (int y = box.min_y & ~1; y < box.end_y; y += 2) {
		uint32_t rows[MAX_SAMPLES][2], any = 0;

		for (unsigned s = 0; s < samples; s++)
			for (unsigned r = 0; r < 2; r++)
				any |= rows[s][r] = row_coverage(tile, edges, box, y + r, s);

		if (any && !has_surface) {
			tile->surface_index = (tile->surface_index + tile->surface_used) %
					      ARRAY_SIZE(tile->surfaces);
			tile->surface_used = false;
			surface_init(&tile->surfaces[tile->surface_index], tile, primitive);
			has_surface = true;
		}

		foreach_bit(x, (any | any >> 1) & 0x55555555) {
			uint32_t coverage = 0;

			for (unsigned s = 0; s < samples; s++)
				for (unsigned i = 0; i < QUAD_LANES; i++)
					coverage |= (rows[s][i / 2] >> (x + i % 2) & 1)
						    << (i * MAX_SAMPLES + s);
			fragment_add_quad(tile, x, y - tile->box.min_y, coverage);
		}
	}
}

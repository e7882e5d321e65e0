// SPDX-License-Identifier: MIT
/*
 * Finds the samples that a primitive covers, with edge functions, a block of 8x4 pixels at a time.
 *
 * A sample on an edge belongs to a top or left one, with 8 subpixel bits (measured on an M2 Max).
 * No source describes points and lines. They are assumed to be the quadrilaterals that Vulkan
 * describes, so that one rasteriser draws all three.
 */
#include <stdlib.h>

#include "model/raster/fragment.h"

#define MAX_POINT_SIZE 511.95f

struct outline {
	unsigned count;
	struct {
		int64_t x, y;
	} points[MAX_EDGES];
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

struct box primitive_box(const struct render *render, const struct primitive *primitive)
{
	const struct outline outline = outline_of(render, primitive);
	int64_t min_x = INT64_MAX, min_y = INT64_MAX, max_x = INT64_MIN, max_y = INT64_MIN;

	for (unsigned i = 0; i < outline.count; i++) {
		min_x = MIN(min_x, outline.points[i].x);
		min_y = MIN(min_y, outline.points[i].y);
		max_x = MAX(max_x, outline.points[i].x);
		max_y = MAX(max_y, outline.points[i].y);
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

/* False if it has no area. A sample on an edge belongs to a top or left one. */
INLINE bool find_edges(const struct outline *outline, struct edge edges[MAX_EDGES])
{
	__auto_type p = outline->points;
	int64_t area =
		(p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y);
	int sign = area < 0 ? -1 : 1;

	for (unsigned i = 0; i < outline->count; i++) {
		unsigned next = i + 1 < outline->count ? i + 1 : 0;
		int64_t a = sign * (p[i].y - p[next].y), b = sign * (p[next].x - p[i].x);
		bool top_or_left = a > 0 || (a == 0 && b > 0);

		edges[i] = (struct edge){ a, b, -a * p[i].x - b * p[i].y - !top_or_left };
	}
	return area;
}

unsigned primitive_edges(const struct render *render, const struct primitive *primitive,
			 struct edge edges[MAX_EDGES])
{
	struct outline outline = outline_of(render, primitive);

	return find_edges(&outline, edges) ? outline.count : 0;
}

/* An edge function, divided by SUBPIXELS, relative to its value in a block's first pixel. */
struct edge_steps {
	lane_ints lanes;
	int32_t least, most;
};

/* The guard band keeps these within 32 bits. */
INLINE void find_steps(const struct edge *edge, struct edge_steps *steps)
{
	int32_t a = edge->a, b = edge->b;

	foreach_lane(i)
		steps->lanes[i] = a * block_x[i] + b * block_y[i];
	steps->least = MIN(a, 0) * (BLOCK_WIDTH - 1) + MIN(b, 0) * (BLOCK_HEIGHT - 1);
	steps->most = MAX(a, 0) * (BLOCK_WIDTH - 1) + MAX(b, 0) * (BLOCK_HEIGHT - 1);
}

/* x and y are those of the sample in the block's first pixel, in subpixels. */
INLINE uint32_t block_coverage(const struct edge *edges, const struct edge_steps *steps,
			       unsigned count, int64_t x, int64_t y)
{
	uint32_t lanes = UINT32_MAX;

	for (unsigned e = 0; e < count; e++) {
		int64_t first =
			(edges[e].a * x + edges[e].b * y + edges[e].c) >> g13_log2(SUBPIXELS);
		int32_t needed = -first;

		if (first + steps[e].most < 0)
			return 0;
		if (first + steps[e].least < 0)
			lanes &= lanes_where(i, steps[e].lanes[i] >= needed);
	}
	return lanes;
}

VECTORISED void raster_primitive(struct tile *tile, const struct primitive *primitive)
{
	const struct render *render = tile->render;
	struct outline outline = outline_of(render, primitive);
	struct box box = box_intersect(tile->box, primitive_pixels(primitive));
	bool centred = tile->draw->ppp->cull.centre_sampling, has_surface = false;
	struct edge_steps steps[MAX_EDGES];
	struct edge edges[MAX_EDGES];

	if (!find_edges(&outline, edges))
		return;
	for (unsigned e = 0; e < outline.count; e++)
		find_steps(&edges[e], &steps[e]);

	for (int y = box.min_y & -BLOCK_HEIGHT; y < box.end_y; y += BLOCK_HEIGHT) {
		for (int x = box.min_x & -BLOCK_WIDTH; x < box.end_x; x += BLOCK_WIDTH) {
			uint32_t inside = block_in_box(x, y, box), any = 0;
			struct samples covered = { 0 };

			for (unsigned s = 0; s < render->tile.samples; s++) {
				__auto_type at = render->sample_positions[s];

				if (centred)
					at.x = at.y = SUBPIXELS / 2;
				any |= covered.lanes[s] =
					inside & block_coverage(edges, steps, outline.count,
								x * SUBPIXELS + at.x,
								y * SUBPIXELS + at.y);
			}
			if (!any)
				continue;

			if (!has_surface)
				fragment_next_surface(tile, primitive);
			has_surface = true;
			fragment_add_block(
				tile, interleave(x - tile->box.min_x, y - tile->box.min_y) / LANES,
				&covered);
		}
	}
}

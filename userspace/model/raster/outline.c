// SPDX-License-Identifier: MIT
/*
 * No source describes points and lines. They are assumed to be the quadrilaterals that Vulkan
 * describes, so that one rasteriser draws all three kinds of primitive.
 */
#include "model/raster/outline.h"

#include <stdlib.h>

#include "model/raster/fragment.h"

#define MAX_POINT_SIZE 511.95f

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

struct outline outline_of_point_or_line(const struct render *render,
					const struct primitive *primitive)
{
	const struct screen_vertex *v = primitive->vertices;

	if (primitive->vertex_count == 2)
		return line_outline(render, primitive);

	int half = lrintf(primitive_point_size(primitive) * SUBPIXELS / 2);

	return (struct outline){ 4,
				 { { v->x - half, v->y - half },
				   { v->x + half, v->y - half },
				   { v->x + half, v->y + half },
				   { v->x - half, v->y + half } } };
}

static struct outline outline_of(const struct render *render, const struct primitive *primitive)
{
	return primitive->vertex_count == 3 ? outline_of_triangle(primitive->vertices) :
					      outline_of_point_or_line(render, primitive);
}

struct box primitive_box(const struct render *render, const struct primitive *primitive)
{
	struct outline outline = outline_of(render, primitive);

	return box_intersect(primitive->draw->ppp->views[primitive->view].box,
			     outline_box(render, &outline));
}

unsigned primitive_edges(const struct render *render, const struct primitive *primitive,
			 struct edge edges[MAX_EDGES])
{
	struct outline outline = outline_of(render, primitive);

	return outline_edges(&outline, edges) ? outline.count : 0;
}

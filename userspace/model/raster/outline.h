/* SPDX-License-Identifier: MIT */
/* A primitive's outline on the screen, in subpixels, and what follows from it. */
#pragma once

#include "model/raster/render.h"

struct outline {
	unsigned count;
	struct {
		int64_t x, y;
	} points[MAX_EDGES];
};

struct outline outline_of_point_or_line(const struct render *render,
					const struct primitive *primitive);

INLINE struct outline outline_of_triangle(const struct screen_vertex v[3])
{
	return (struct outline){ 3,
				 { { v[0].x, v[0].y }, { v[1].x, v[1].y }, { v[2].x, v[2].y } } };
}

INLINE int pixel_of(int64_t subpixels)
{
	return subpixels >> __builtin_ctz(SUBPIXELS);
}

/* The pixels that may be covered. */
INLINE struct box outline_box(const struct render *render, const struct outline *outline)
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
	return (struct box){ pixel_of(min_x), pixel_of(min_y), pixel_of(max_x) + 1,
			     pixel_of(max_y) + 1 };
}

/* Twice that of its first three points, with a sign for their winding. */
INLINE int64_t outline_area(const struct outline *outline)
{
	__auto_type p = outline->points;

	return (p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[2].x - p[0].x) * (p[1].y - p[0].y);
}

/* False if it has no area. A sample on an edge belongs to a top or left one. */
INLINE bool outline_edges(const struct outline *outline, struct edge edges[MAX_EDGES])
{
	__auto_type p = outline->points;
	int64_t area = outline_area(outline), sign = area >> 63 | 1;

	for (unsigned i = 0; i < outline->count; i++) {
		unsigned next = i + 1 < outline->count ? i + 1 : 0;
		int64_t a = sign * (p[i].y - p[next].y), b = sign * (p[next].x - p[i].x);
		bool top_or_left = (a > 0) | ((a == 0) & (b > 0));

		edges[i] = (struct edge){ a, b, -a * p[i].x - b * p[i].y - !top_or_left };
	}
	return area;
}

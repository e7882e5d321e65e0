// SPDX-License-Identifier: MIT
/*
 * The quick way through a batch of plain triangles. It gives the primitives that clip.c would, and
 * leaves to that file only those that cross a plane. Vertices are projected a wave at a time, and
 * only the waves that a visible triangle uses are kept.
 */
#include "model/raster/clip.h"
#include "model/simd.h"

/* What clip.c finds for one vertex, for all of a batch's vertices. */
struct examined {
	uint32_t outside[BATCH_VERTICES];
	int32_t x[BATCH_VERTICES], y[BATCH_VERTICES];
	float z[BATCH_VERTICES], inverse_w[BATCH_VERTICES];
};

INLINE void examine_all(const struct clipper *clipper, const struct batch_outputs *outputs,
			struct examined *restrict all)
{
	for (unsigned first = 0; first < outputs->count; first += LANES) {
		const lane_bits *positions = outputs->words + first / LANES * outputs->vertex_words;

		foreach_lane(i) {
			struct clip_vertex v = { .position = { bits_float(positions[0][i]),
							       bits_float(positions[1][i]),
							       bits_float(positions[2][i]),
							       bits_float(positions[3][i]) } };
			struct screen_vertex projected = project(clipper, &v);
			size_t at = (size_t)first + i;

			all->outside[at] =
				is_finite(&v) ? fixed_planes_outside(clipper, &v) : NOT_FINITE;
			all->x[at] = projected.x;
			all->y[at] = projected.y;
			all->z[at] = projected.z;
			all->inverse_w[at] = projected.inverse_w;
		}
	}
}

INLINE struct screen_vertex examined_corner(const struct examined *all, const uint16_t *places,
					    unsigned c)
{
	unsigned at = places[c];

	return (struct screen_vertex){
		all->x[at], all->y[at], all->z[at], all->inverse_w[at], { c == 1, c == 2 }
	};
}

/* A triangle that is to be drawn as it is, or else clipped. */
struct survivor {
	struct box box;
	uint16_t index;
	bool back_facing, is_whole;
};

/* Which triangles survive cannot be predicted, so nothing here branches on it. */
INLINE unsigned cull_all(const struct clipper *clipper, const struct examined *all,
			 const uint16_t *places, struct survivor *restrict survivors)
{
	const struct ppp *ppp = clipper->ppp;
	unsigned culled = ppp->cull.front | ppp->cull.back << 1, count = 0;

	for (unsigned i = 0; i < clipper->batch->count; i++, places += 3) {
		struct screen_vertex v[3];
		uint32_t outside_any = 0, outside_all = UINT32_MAX;

		for (unsigned c = 0; c < 3; c++) {
			v[c] = examined_corner(all, places, c);
			outside_any |= all->outside[places[c]];
			outside_all &= all->outside[places[c]];
		}

		struct outline outline = outline_of_triangle(v);
		struct box box =
			box_intersect(ppp->views->box, outline_box(clipper->render, &outline));
		int64_t area = outline_area(&outline);
		bool back = (area < 0) != ppp->cull.front_ccw;
		bool shows = (area != 0) & !(culled >> back & 1) & (box.min_x < box.end_x) &
			     (box.min_y < box.end_y);

		survivors[count] = (struct survivor){ box, i, back, !outside_any };
		count += (outside_all == 0) & (shows | (outside_any != 0));
	}
	return count;
}

SIMD_FUNCTION(void, outputs_keep)
(struct worker *worker, struct batch_outputs *outputs, unsigned wave)
{
	unsigned stride = outputs->vertex_words, count = MIN(outputs->count - wave * LANES, LANES);
	const lane_bits *words = outputs->words + wave * stride;
	uint32_t *kept = worker_alloc_geometry(worker, (count * stride + COEFFICIENT_PADDING) *
							       sizeof(uint32_t));

	for (unsigned i = 0; i < count; i += PART_LANES)
		for (unsigned w = 0; w < stride; w++)
			v_scatter_lanes(kept + w,
					V(lane_numbers[i]) * stride * (int)sizeof(uint32_t),
					V(words[w][i]), BIT_MASK(count), i);
	outputs->kept[wave] = kept;
}

SIMD_FUNCTION(bool, cull_plain_triangles)
(struct worker *worker, const struct render *render, struct batch *batch,
 struct batch_outputs *outputs, const uint16_t *places)
{
	struct draw *draw = batch->draw;
	const struct ppp *ppp = draw->ppp;

	if (draw->corners != 3 || !fills(ppp) || ppp->vertex_words > ppp->layer_word ||
	    observed(worker, EVENT_PRIMITIVE))
		return false;

	struct clipper clipper;
	struct survivor survivors[BATCH_PRIMITIVES];
	struct examined all;

	clipper_begin(&clipper, worker, render, batch, 0);
	examine_all(&clipper, outputs, &all);

	unsigned count = cull_all(&clipper, &all, places, survivors);

	for (const struct survivor *it = survivors; it < survivors + count; it++) {
		const uint16_t *corners = &places[3 * it->index];

		if (unlikely(!it->is_whole)) {
			struct shaded_vertex v[3];

			for (unsigned c = 0; c < 3; c++)
				v[c] = (struct shaded_vertex){ outputs_of(worker, outputs,
									  corners[c]),
							       .view = MAX_VIEWPORTS };
			clip_primitive(worker, render, batch,
				       (struct shaded_vertex *[]){ v, v + 1, v + 2 },
				       batch->first_id + it->index);
			continue;
		}

		struct primitive *primitive = add_primitive(worker, batch);

		primitive->draw = draw;
		for (unsigned c = 0; c < 3; c++) {
			primitive->corners[c] = outputs_of(worker, outputs, corners[c]);
			primitive->vertices[c] = examined_corner(&all, corners, c);
		}
		set_pixels(primitive, it->box);
		primitive->id = batch->first_id + it->index;
		primitive->instance = batch->instance;
		primitive->layer = primitive->view = 0;
		primitive->vertex_count = 3;
		primitive->back_facing = it->back_facing;
		primitive->is_whole = true;
	}
	return true;
}

/* SPDX-License-Identifier: MIT */
/* What clip.c, which takes one primitive at a time, shares with cull.c, which takes a batch. */
#pragma once

#include "model/raster/outline.h"

/* The viewport does not clip. This far out, an edge function's steps still fit in 32 bits. */
#define GUARD_BAND_PX 0x1p17
#define NOT_FINITE BIT(31)
#define LEAST_W 1e-30f
#define BLOCK_PRIMITIVES 32

enum plane {
	PLANE_W,
	PLANE_NEAR,
	PLANE_FAR,
	PLANE_LEFT,
	PLANE_RIGHT,
	PLANE_TOP,
	PLANE_BOTTOM,
	PLANE_USER,
};

struct clip_vertex {
	double position[4];
	double weights[3];
};

struct clipper {
	struct worker *worker;
	const struct render *render;
	struct batch *batch;
	const struct ppp *ppp;
	struct g13_ppp_viewport viewport;
	double min_w, depth_clip; /* the second is 1 or 0 */
	struct primitive common;
	enum primitive_fate fate;
};

INLINE double distance(const struct clipper *clipper, const struct clip_vertex *v, unsigned plane)
{
	const struct g13_ppp_viewport *viewport = &clipper->viewport;
	const double *p = v->position;
	double sum = 0;

	switch (plane) {
	case PLANE_W:
		return p[3] - clipper->min_w;
	case PLANE_NEAR:
		return clipper->depth_clip * p[2];
	case PLANE_FAR:
		return clipper->depth_clip * (p[3] - p[2]);
	case PLANE_LEFT:
		return p[3] * (GUARD_BAND_PX + viewport->translate_x) + p[0] * viewport->scale_x;
	case PLANE_RIGHT:
		return p[3] * (GUARD_BAND_PX - viewport->translate_x) - p[0] * viewport->scale_x;
	case PLANE_TOP:
		return p[3] * (GUARD_BAND_PX + viewport->translate_y) + p[1] * viewport->scale_y;
	case PLANE_BOTTOM:
		return p[3] * (GUARD_BAND_PX - viewport->translate_y) - p[1] * viewport->scale_y;
	default:
		for (unsigned c = 0; c < 3; c++)
			if (v->weights[c] != 0)
				sum += v->weights[c] *
				       bits_float(
					       clipper->common.corners[c][clipper->ppp->clip_word +
									  plane - PLANE_USER]);
		return sum;
	}
}

INLINE bool is_finite(const struct clip_vertex *v)
{
	return fabs(v->position[0] + v->position[1] + v->position[2] + v->position[3]) < INFINITY;
}

INLINE uint32_t fixed_planes_outside(const struct clipper *clipper, const struct clip_vertex *v)
{
	uint32_t outside = 0;

	for (unsigned plane = 0; plane < PLANE_USER; plane++)
		outside |= distance(clipper, v, plane) >= 0 ? 0 : 1 << plane;
	return outside;
}

INLINE int32_t snap(float pixels)
{
	return (int32_t)rintf(float_clamp(pixels, -2 * GUARD_BAND_PX, 2 * GUARD_BAND_PX) *
			      SUBPIXELS);
}

INLINE struct screen_vertex project(const struct clipper *clipper, const struct clip_vertex *v)
{
	const struct g13_ppp_viewport *viewport = &clipper->viewport;
	double inverse_w = 1 / v->position[3];

	return (struct screen_vertex){
		.x = snap(v->position[0] * inverse_w * viewport->scale_x + viewport->translate_x),
		.y = snap(v->position[1] * inverse_w * viewport->scale_y + viewport->translate_y),
		.z = v->position[2] * inverse_w * viewport->scale_z + viewport->translate_z,
		.inverse_w = inverse_w,
		.weights = { v->weights[1], v->weights[2] },
	};
}

INLINE struct primitive *add_primitive(struct worker *worker, struct batch *batch)
{
	struct primitive_block *block = batch->last_block;

	if (!block || block->count == block->capacity) {
		unsigned capacity = MIN(batch->count, BLOCK_PRIMITIVES);

		block = worker_alloc_geometry(worker,
					      sizeof(*block) + capacity * sizeof(struct primitive));
		*block = (struct primitive_block){ .capacity = capacity };
		*(batch->last_block ? &batch->last_block->next : &batch->first_block) = block;
		batch->last_block = block;
	}
	return &block->primitives[block->count++];
}

INLINE void set_pixels(struct primitive *primitive, struct box box)
{
	primitive->pixels[0] = box.min_x;
	primitive->pixels[1] = box.min_y;
	primitive->pixels[2] = box.end_x;
	primitive->pixels[3] = box.end_y;
}

INLINE void clipper_begin(struct clipper *clipper, struct worker *worker,
			  const struct render *render, struct batch *batch, unsigned view)
{
	const struct ppp *ppp = batch->draw->ppp;

	clipper->worker = worker;
	clipper->render = render;
	clipper->batch = batch;
	clipper->ppp = ppp;
	clipper->viewport = ppp->views[view].viewport;
	clipper->min_w = ppp->min_w > LEAST_W ? ppp->min_w : LEAST_W;
	clipper->depth_clip = ppp->cull.depth_clip;
}

INLINE bool fills(const struct ppp *ppp)
{
	return ppp->sides[0].face.polygon_mode == G13_POLYGON_MODE_FILL &&
	       ppp->sides[1].face.polygon_mode == G13_POLYGON_MODE_FILL;
}

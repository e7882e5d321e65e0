/* SPDX-License-Identifier: MIT */
/* The fragment half of a render, within one tile. */
#pragma once

#include "model/render.h"

/* Also the grid that plane equations are measured from, whatever the tile size. */
#define TILE_SIDE 32
#define WAVE_QUADS (LANES / QUAD_LANES)

/* a * x + b * y + c, in pixels. */
struct plane_equation {
	float a, b, c;
};

/* A primitive within one tile. */
struct surface {
	const struct primitive *primitive;

	/* How the screen-space weights of vertices 1 and 2 change with x and y, and their value. */
	double weights[2][3];
	struct plane_equation depth;
	struct plane_equation coefficients[MAX_COEFFICIENTS];
};

/* Fragments that wait for a SIMD group to fill. They may come from several primitives of a draw. */
struct quads {
	struct tile *tile;
	unsigned count;
	const struct surface *surfaces[WAVE_QUADS]; /* NULL in the background program */
	lane_bits x, y;                             /* in the tile */
	lane_bits coverage, input_coverage, untested;
};

struct tile {
	struct worker *worker;
	const struct render *render;
	struct box box;
	unsigned layer;

	/* A unorm16 depth is held as its integer value. */
	float depth[TILE_SIDE][TILE_SIDE][MAX_SAMPLES];
	uint8_t stencil[TILE_SIDE][TILE_SIDE][MAX_SAMPLES];

	struct draw *draw; /* NULL during the background program */
	uint64_t passed_samples;
	struct quads quads;
	uint16_t waiting[TILE_SIDE / 2][TILE_SIDE / 2]; /* the samples that are in `quads` */

	/* A ring: one for each waiting quad, and the one being rasterised. */
	struct surface surfaces[WAVE_QUADS + 1];
	unsigned surface_index;
	bool surface_used;
};

static inline bool quads_back_facing(const struct quads *quads, unsigned lane)
{
	const struct surface *surface = quads->surfaces[lane / QUAD_LANES];

	return surface && surface->primitive->back_facing;
}

INLINE float plane_at(struct plane_equation plane, float x, float y)
{
	return (double)plane.a * x + (double)plane.b * y + plane.c;
}

void raster_primitive(struct tile *tile, const struct primitive *primitive);
float primitive_point_size(const struct primitive *primitive);

void surface_init(struct surface *surface, const struct tile *tile,
		  const struct primitive *primitive);
void surface_find_coefficients(struct surface *surface, const struct tile *tile);

void fragment_load(struct worker *worker, struct draw *draw);

/*
 * Tests a quad's samples unless the shader will, and queues those that live. x and y are even, and
 * `coverage` has MAX_SAMPLES bits for each pixel.
 */
void fragment_add_quad(struct tile *tile, unsigned x, unsigned y, uint32_t coverage);
void fragment_flush(struct tile *tile);

/* Runs a shader on the waiting quads, with the tile buffer and the layer. */
void tile_shade(struct tile *tile, const struct shader *shader, struct model_work *work);

/* What a shader gave in place of the interpolated depth or the stencil reference. */
struct depth_override {
	bool has_depth, has_stencil;
	float depth;
	uint8_t stencil;
};

void depth_set_up(struct worker *worker, struct render *render);
void depth_load(struct tile *tile);
void depth_store(struct tile *tile);

/* Tests and updates samples of a quad, and gives those that pass. */
unsigned depth_test(struct tile *tile, const struct surface *surface, unsigned quad_x,
		    unsigned quad_y, unsigned samples, const struct depth_override *override);

/* Adds the samples that passed to the draw's occlusion counter. */
void depth_count(struct tile *tile);

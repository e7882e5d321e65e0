/* SPDX-License-Identifier: MIT */
/* The fragment half of a render, within one tile. */
#pragma once

#include "model/raster/render.h"

/* Also the grid that plane equations are measured from, whatever the tile size. */
#define TILE_SIDE 32
#define TILE_PIXELS (TILE_SIDE * TILE_SIDE)
#define WAVE_QUADS (LANES / QUAD_LANES)

/*
 * A tile's pixels are numbered in Morton order. So each four make a quad, and each 32 make a block
 * of 8 x 4, which is rasterised and tested at once with a lane for each pixel.
 */
#define BLOCK_WIDTH 8
#define BLOCK_HEIGHT 4
#define TILE_BLOCKS (TILE_PIXELS / LANES)

INLINE unsigned pixel_x(unsigned pixel)
{
	return gather_bits(pixel);
}

INLINE unsigned pixel_y(unsigned pixel)
{
	return gather_bits(pixel >> 1);
}

/* pixel_x() and pixel_y() of each lane, as constants that need no computing. */
static const lane_ints block_x = { 0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3,
				   4, 5, 4, 5, 6, 7, 6, 7, 4, 5, 4, 5, 6, 7, 6, 7 };
static const lane_ints block_y = { 0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3,
				   0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3 };

/* The same of a block's first pixel. */
INLINE int block_left(unsigned block)
{
	return block_y[block] * BLOCK_WIDTH;
}

INLINE int block_top(unsigned block)
{
	return block_x[block] * BLOCK_HEIGHT;
}

/* For each sample, the lanes that have it. */
struct samples {
	uint32_t lanes[MAX_SAMPLES];
};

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

	/* The a, b and c of each coefficient register. */
	float planes[3][MAX_COEFFICIENTS + COEFFICIENT_PADDING];
};

/* The fragments of a SIMD group. They may come from several primitives of a draw. */
struct quad_list {
	uint32_t first_pixels[WAVE_QUADS];
	const struct surface *surfaces[WAVE_QUADS]; /* NULL in the background program */
	struct samples live, covered;
	unsigned count;
};

/* Those of the group that is running. Absent quads repeat the last one, with no samples. */
struct quads {
	struct tile *tile;
	const struct surface *const *surfaces;
	bool tests_late; /* else they were tested before it ran, and asking does nothing */

	lane_bits pixels; /* in the tile */
	lane_bits coverage, input_coverage;
	lane_bits untested;             /* those that the shader has not yet asked to have tested */
	lane_floats centre_x, centre_y; /* as plane equations measure them */
};

/* What a primitive covers of a block, and what of that has passed its tests. */
struct covered_block {
	const struct primitive *primitive;
	unsigned block;
	struct samples live, covered;
};

#define DEFERRED_BLOCKS 1024

struct tile {
	struct worker *worker;
	const struct render *render;
	struct box box;
	unsigned layer;
	bool resumes; /* after a partial render */

	/* A unorm16 depth is held as its integer value. */
	_Alignas(lane_floats) float depth[MAX_SAMPLES][TILE_PIXELS];
	uint8_t stencil[MAX_SAMPLES][TILE_PIXELS];

	struct draw *draw; /* NULL during the background program */
	uint64_t passed_samples;
	struct quads quads;
	struct quad_list queue;              /* those that wait for a SIMD group to fill */
	struct samples waiting[TILE_BLOCKS]; /* those that are live in it */

	/* A ring: one for each waiting quad, and the one being rasterised. */
	struct surface surfaces[WAVE_QUADS + 1];
	unsigned surface_index;
	bool surface_waits;

	/* Opaque fragments that are not yet shaded, and then the primitive being rasterised. */
	unsigned deferred_count;
	struct covered_block deferred[DEFERRED_BLOCKS + TILE_BLOCKS];
};

static inline bool quads_back_facing(const struct quads *quads, unsigned lane)
{
	const struct surface *surface = quads->surfaces[lane / QUAD_LANES];

	return surface && surface->primitive->back_facing;
}

/* Ends the last primitive's SIMD group, and its draw, unless this one can share them. */
void tile_begin_primitive(struct tile *tile, const struct primitive *primitive);

/* Whether the draw's next primitive is to be deferred. Shades those that cannot wait for it. */
bool hidden_defers(struct tile *tile, const struct draw *draw);
void hidden_resolve(struct tile *tile);

/* Lists the blocks in which it covers a sample, and gives their number. */
unsigned raster_primitive(const struct tile *tile, const struct primitive *primitive,
			  struct covered_block blocks[TILE_BLOCKS]);
float primitive_point_size(const struct primitive *primitive);

void surface_init(struct surface *surface, const struct tile *tile,
		  const struct primitive *primitive);
void surface_find_coefficients(struct surface *surface, const struct tile *tile);

void fragment_load(struct worker *worker, struct draw *draw);

/* Rasterises it, tests its samples unless the shader will, and defers or shades those that live. */
void fragment_draw(struct tile *tile, const struct primitive *primitive, bool defers);

/* Shades the live samples of one primitive's blocks, now or with those of the next ones. */
void fragment_shade(struct tile *tile, const struct covered_block *blocks, unsigned count);
void fragment_flush(struct tile *tile);

/* Runs a shader on every sample of a block; or, for the second, in one lane at the tile's corner.
 */
void tile_shade_block(struct tile *tile, const struct shader *shader, unsigned block);
void tile_shade_corner(struct tile *tile, const struct shader *shader);

/* These give EVENT_FRAGMENT for one sample: of a pixel of the tile, or of each of some lanes. */
void fragment_report(struct tile *tile, enum fragment_fate fate, const struct primitive *primitive,
		     unsigned pixel, unsigned sample);

INLINE void block_report(struct tile *tile, enum fragment_fate fate,
			 const struct primitive *primitive, unsigned block, unsigned sample,
			 uint32_t lanes)
{
	foreach_bit(i, lanes)
		fragment_report(tile, fate, primitive, block * LANES + i, sample);
}

INLINE void quads_report(const struct quads *quads, enum fragment_fate fate, unsigned sample,
			 uint32_t lanes)
{
	foreach_bit(i, lanes && quads->tile->draw ? lanes : 0)
		fragment_report(quads->tile, fate, quads->surfaces[i / QUAD_LANES]->primitive,
				quads->pixels[i], sample);
}

/* What a shader gave in place of the interpolated depths or the stencil reference, or NULL. */
struct depth_override {
	const uint32_t *depths, *references;
};

static inline bool depth_is_unorm(const struct render *render)
{
	return render->zls.depth_format == G13_ZLS_FORMAT_UNORM16;
}

void zls_set_up(struct worker *worker, struct render *render);
void zls_load(struct tile *tile);
void zls_store(struct tile *tile);

/* Tests and updates the live samples, leaves those that pass, and gives whether any does. */
bool depth_test_blocks(struct tile *tile, const struct surface *surface,
		       struct covered_block *blocks, unsigned count);

/* The same for one sample of some lanes of the running group. Gives the lanes that pass. */
uint32_t depth_test_quads(struct tile *tile, unsigned sample, uint32_t lanes,
			  struct depth_override override);

/* Adds the samples that passed to the draw's occlusion counter. */
void depth_count(struct tile *tile);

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

/* The lanes of the block with this corner that are inside a box. */
INLINE uint32_t block_in_box(int x, int y, struct box box)
{
	static const uint32_t from_column[BLOCK_WIDTH + 1] = { 0xffffffff, 0xfffffafa, 0xfffff0f0,
							       0xffffa0a0, 0xffff0000, 0xfafa0000,
							       0xf0f00000, 0xa0a00000, 0x00000000 };
	static const uint32_t from_row[BLOCK_HEIGHT + 1] = { 0xffffffff, 0xffccffcc, 0xff00ff00,
							     0xcc00cc00, 0x00000000 };

	return from_column[CLAMP(box.min_x - x, 0, BLOCK_WIDTH)] &
	       ~from_column[CLAMP(box.end_x - x, 0, BLOCK_WIDTH)] &
	       from_row[CLAMP(box.min_y - y, 0, BLOCK_HEIGHT)] &
	       ~from_row[CLAMP(box.end_y - y, 0, BLOCK_HEIGHT)];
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
	bool is_whole; /* its vertices are its corners */

	/* How the screen-space weights of vertices 1 and 2 change with x and y, and their value. */
	double weights[2][3];
	struct plane_equation depth;
	struct plane_equation coefficients[MAX_COEFFICIENTS];
};

/* Fragments that wait for a SIMD group to fill. They may come from several primitives of a draw. */
struct quads {
	struct tile *tile;
	unsigned count;
	uint32_t first_pixels[WAVE_QUADS];
	const struct surface *surfaces[WAVE_QUADS]; /* NULL in the background program */
	struct samples live, rasterised;

	/* Set when the shader starts. */
	lane_bits pixels, x, y; /* in the tile */
	lane_bits coverage, input_coverage;
	lane_bits untested; /* those that the shader has not yet asked to have tested */
	bool tests_late;    /* else they were tested before it ran, and asking does nothing */
	lane_floats centre_x, centre_y; /* as plane equations measure them */
};

/* Opaque fragments that have passed their tests. */
struct deferred_block {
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
	struct samples waiting[TILE_BLOCKS]; /* those that are live in `quads` */

	/* A ring: one for each waiting quad, and the one being rasterised. */
	struct surface surfaces[WAVE_QUADS + 1];
	unsigned surface_index;
	bool surface_used;

	bool defers; /* the primitive being rasterised */
	unsigned deferred_count;
	struct deferred_block deferred[DEFERRED_BLOCKS + 1]; /* and the block being tested */
};

static inline bool quads_back_facing(const struct quads *quads, unsigned lane)
{
	const struct surface *surface = quads->surfaces[lane / QUAD_LANES];

	return surface && surface->primitive->back_facing;
}

/* Rounded once: piglit compares interpolated values to within a few ulps. */
INLINE float plane_at(struct plane_equation plane, float x, float y)
{
	return (double)plane.a * x + (double)plane.b * y + plane.c;
}

/* Ends the last primitive's SIMD group, and its draw, unless this one can share them. */
void tile_begin_primitive(struct tile *tile, const struct primitive *primitive);

/* Whether the draw's next primitive is to be deferred. Shades those that cannot wait for it. */
bool hidden_defers(struct tile *tile, const struct draw *draw);
void hidden_resolve(struct tile *tile);

void raster_primitive(struct tile *tile, const struct primitive *primitive);
float primitive_point_size(const struct primitive *primitive);

void surface_init(struct surface *surface, const struct tile *tile,
		  const struct primitive *primitive);
void surface_find_coefficients(struct surface *surface, const struct tile *tile);

void fragment_load(struct worker *worker, struct draw *draw);

/* Comes before a primitive's first block. */
void fragment_next_surface(struct tile *tile, const struct primitive *primitive);

/* Tests a block's samples unless the shader will, and defers or queues the quads that live. */
void fragment_add_block(struct tile *tile, unsigned block, const struct samples *covered);
void fragment_queue(struct tile *tile, unsigned block, const struct samples *live,
		    const struct samples *covered);
void fragment_flush(struct tile *tile);

/* Runs a shader on the waiting quads, with the tile buffer and the layer. */
void tile_shade(struct tile *tile, const struct shader *shader);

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

/* Both test and update one sample of some lanes, and give the lanes that pass. */
uint32_t depth_test_block(struct tile *tile, const struct surface *surface, unsigned block,
			  unsigned sample, uint32_t lanes);
uint32_t depth_test_quads(struct tile *tile, unsigned sample, uint32_t lanes,
			  struct depth_override override);

/* Adds the samples that passed to the draw's occlusion counter. */
void depth_count(struct tile *tile);

// SPDX-License-Identifier: MIT
/*
 * Finds the samples that a primitive covers, with edge functions, a block of 8x4 pixels at a time.
 * A sample on an edge belongs to a top or left one, with 8 subpixel bits (measured on an M2 Max).
 *
 * Most primitives are small, and where they lie cannot be predicted. So there is one loop over the
 * blocks, and nothing in it branches on coverage.
 */
#include "model/raster/fragment.h"
#include "model/raster/outline.h"
#include "model/simd.h"

/* The guard band keeps an edge function's change across a block under this. */
#define STEP_LIMIT (1 << 30)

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

/* The blocks of a tile that a box within it touches. */
INLINE uint32_t blocks_in_box(struct box box)
{
	/* Blocks are in Morton order too, with the axes exchanged. */
	return block_in_box(0, 0,
			    (struct box){ box.min_y / BLOCK_HEIGHT, box.min_x / BLOCK_WIDTH,
					  DIV_ROUND_UP(box.end_y, BLOCK_HEIGHT),
					  DIV_ROUND_UP(box.end_x, BLOCK_WIDTH) });
}

/* An edge function over a tile, divided by SUBPIXELS, so that its steps are a and b for each pixel.
 */
struct tile_edge {
	int64_t a, b, at_corner[MAX_SAMPLES];
	lane_ints steps; /* from a block's first pixel */
};

INLINE uint32_t block_coverage(const struct tile_edge *edges, unsigned count, unsigned sample,
			       int x, int y)
{
	uint32_t outside = 0;
	int32_t first[MAX_EDGES];

	for (unsigned e = 0; e < count; e++) {
		int64_t value = edges[e].at_corner[sample] + edges[e].a * x + edges[e].b * y;

		first[e] = CLAMP(value, -STEP_LIMIT, STEP_LIMIT);
	}
	foreach_part(i) {
		vuint signs = { 0 };

		for (unsigned e = 0; e < count; e++)
			signs |= (vuint)V(edges[e].steps[i]) + (uint32_t)first[e];
		outside |= v_lanes((vint)signs, i);
	}
	return ~outside;
}

INLINE unsigned rasterise(const struct tile *tile, const struct primitive *primitive,
			  const struct outline *outline, unsigned samples,
			  struct covered_block *blocks)
{
	const struct render *render = tile->render;
	const struct ppp *ppp = primitive->draw->ppp;
	struct box box = box_intersect(tile->box, primitive_pixels(primitive));
	struct box view = ppp->views[primitive->view].box;
	int left = tile->box.min_x, top = tile->box.min_y;
	struct covered_block *block = blocks;
	struct tile_edge edges[MAX_EDGES];
	struct edge whole[MAX_EDGES];

	/* Otherwise the edges alone keep the primitive in its box. */
	bool is_cut = view.min_x > left || view.min_y > top || view.end_x < left + TILE_SIDE ||
		      view.end_y < top + TILE_SIDE ||
		      (ppp->cull.centre_sampling && (render->sample_positions->x != SUBPIXELS / 2 ||
						     render->sample_positions->y != SUBPIXELS / 2));

	if (!outline_edges(outline, whole) || box_is_empty(box))
		return 0;
	for (unsigned e = 0; e < outline->count; e++) {
		edges[e].a = whole[e].a;
		edges[e].b = whole[e].b;
		for (unsigned s = 0; s < samples; s++) {
			__auto_type at = render->sample_positions[s];

			if (ppp->cull.centre_sampling)
				at.x = at.y = SUBPIXELS / 2;
			edges[e].at_corner[s] =
				(whole[e].a * (left * SUBPIXELS + at.x) +
				 whole[e].b * (top * SUBPIXELS + at.y) + whole[e].c) >>
				g13_log2(SUBPIXELS);
		}
		foreach_part(i)
			V(edges[e].steps[i]) = (vint)((vuint)V(block_x[i]) * (uint32_t)whole[e].a +
						      (vuint)V(block_y[i]) * (uint32_t)whole[e].b);
	}

	box = (struct box){ box.min_x - left, box.min_y - top, box.end_x - left, box.end_y - top };
	foreach_bit(index, blocks_in_box(box)) {
		int x = block_left(index), y = block_top(index);
		uint32_t inside = is_cut ? block_in_box(x, y, box) : UINT32_MAX, any = 0;

		block->primitive = primitive;
		block->block = index;
		for (unsigned s = 0; s < samples; s++)
			any |= block->live.lanes[s] = block->covered.lanes[s] =
				inside & block_coverage(edges, outline->count, s, x, y);
		block += any != 0;
	}
	return block - blocks;
}

SIMD_FUNCTION(unsigned, raster_primitive)
(const struct tile *tile, const struct primitive *primitive,
 struct covered_block blocks[TILE_BLOCKS])
{
	unsigned samples = tile->render->tile.samples;
	struct outline outline = outline_of_triangle(primitive->vertices);

	if (likely(primitive->vertex_count == 3 && samples == 1)) /* gets its own code */
		return rasterise(tile, primitive, &outline, 1, blocks);

	struct outline other = primitive->vertex_count == 3 ?
				       outline :
				       outline_of_point_or_line(tile->render, primitive);

	return rasterise(tile, primitive, &other, samples, blocks);
}

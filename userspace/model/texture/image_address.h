/* SPDX-License-Identifier: MIT */
/* Where texels and compression tiles are, for the files that read and write them. */
#pragma once

#include "model/texture/image.h"

#define COMP_TILE_TEXELS (COMP_TILE_SIDE * COMP_TILE_SIDE)

/* In a tiled level, an element's number is the sum of a part for its column and one for its row. */
INLINE uint32_t tiled_column(const struct image_level *level, unsigned x)
{
	return x >> level->tile_width_log2 << (level->tile_width_log2 + level->tile_height_log2) |
	       spread_bits(x & ((1u << level->tile_width_log2) - 1));
}

INLINE uint32_t tiled_row(const struct image_level *level, unsigned y)
{
	return (y >> level->tile_height_log2) * level->tiles_per_row
		       << (level->tile_width_log2 + level->tile_height_log2) |
	       spread_bits(y & ((1u << level->tile_height_log2) - 1)) << 1;
}

/* Rounded down to the texel's size, so that no texel straddles two pages. */
INLINE uint64_t address_if(bool linear, const struct image *image, const struct image_level *level,
			   unsigned x, unsigned y, unsigned layer, unsigned sample)
{
	uint32_t element = linear ? x : tiled_column(level, x) + tiled_row(level, y);
	uint64_t size_log2 = __builtin_ctz(image->format.size_B);

	return (image->address + level->offset_B + layer * image->layer_stride_B +
		(linear ? y * image->row_stride_B : 0) +
		((uint64_t)(element * image->samples + sample) << size_log2)) &
	       UINT64_MAX << size_log2;
}

static inline uint64_t element_address(const struct image *image, const struct image_level *level,
				       unsigned x, unsigned y, unsigned layer, unsigned sample)
{
	return address_if(image->tiling == G13_TILING_LINEAR, image, level, x, y, layer, sample);
}

static inline uint64_t comp_tile_address(const struct image *image, const struct texel_position *at)
{
	return element_address(image, &image->levels[at->level], at->x & -comp_tile_width(image),
			       at->y & -comp_tile_height(image), at->layer, 0);
}

/* A texel's bits are `(body & keep) ^ key`. In a solid tile, the body is that of the first texel.
 */
struct comp_coding {
	uint64_t keep, key;
	bool is_solid;
};

struct comp_coding comp_tile_coding(struct worker *worker, const struct image *image,
				    const struct texel_position *at);

/* Whether one key decodes all the layers of a level. It never faults. */
bool comp_level_has_one_key(struct worker *worker, const struct image *image, unsigned level,
			    uint64_t *key);

/* The lanes whose positions are in the compression tile that holds `tile`. */
INLINE uint32_t comp_tile_lanes(const struct image *image, const struct lane_positions *at,
				const struct texel_position *tile)
{
	unsigned width = comp_tile_width(image), height = comp_tile_height(image);

	return lanes_where(i, ((at->x[i] ^ tile->x) < width) & ((at->y[i] ^ tile->y) < height) &
				      (at->layer[i] == tile->layer));
}

/* These enclose a store of several texels. The first gives the coding that they are to have. */
struct comp_coding comp_tile_begin_store(struct worker *worker, const struct image *image,
					 const struct texel_position *at, bool is_whole);
void comp_tile_end_store(struct worker *worker, const struct image *image,
			 const struct texel_position *at);

/* A key for the bytes of a word that a texel of this size fills. */
INLINE uint32_t comp_word_key(uint64_t key, unsigned size_B)
{
	return key & BIT_MASK(8 * MIN(size_B, sizeof(uint32_t)));
}

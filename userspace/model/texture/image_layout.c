// SPDX-License-Identifier: MIT
/*
 * The sizes and offsets of an image's levels. No descriptor holds them: the GPU works them out, and
 * the driver has to arrive at the same numbers.
 *
 * The algorithm is the one in Mesa's layout/layout.c, which Alyssa Rosenzweig and the Asahi
 * contributors worked out from the hardware, and which Mesa's docs/drivers/asahi.rst explains. This
 * file is our own code for it:
 *
 * - A level is made of tiles in raster order, and a tile of elements in Morton order.
 * - Large levels have tiles of one page. Their number is not found from the level's own size: it is
 *   level 0's count shifted right by twice the level, with a row and a column more where the shift
 *   dropped bits.
 * - From the first level that is smaller than such a tile, sizes are powers of two, and tiles are
 *   squares that fit the shorter side. Block formats round up before they halve, and others after.
 * - Each level starts on a line of 128 bytes.
 */
#include "model/texture/image.h"

struct extent {
	unsigned across, down;
};

static unsigned minify(unsigned size, unsigned level)
{
	return MAX(size >> level, 1);
}

static struct extent in_elements(const struct image *image, unsigned width, unsigned height)
{
	return (struct extent){ DIV_ROUND_UP(width, image->format.block_width),
				DIV_ROUND_UP(height, image->format.block_height) };
}

static struct extent level_elements(const struct image *image, unsigned l)
{
	return in_elements(image, image->levels[l].width, image->levels[l].height);
}

static struct extent minified(struct extent extent, unsigned level)
{
	return (struct extent){ minify(extent.across, level), minify(extent.down, level) };
}

static struct extent powers_of_two(struct extent extent)
{
	return (struct extent){ 1u << log2_up(extent.across), 1u << log2_up(extent.down) };
}

static void set_tiles(struct image_level *level, struct extent tile, unsigned row_elements)
{
	level->tile_width_log2 = g13_log2(tile.across);
	level->tile_height_log2 = g13_log2(tile.down);
	level->tiles_per_row = DIV_ROUND_UP(row_elements, tile.across);
}

static struct extent square_tile(struct extent extent)
{
	unsigned side = MIN(extent.across, extent.down);

	return powers_of_two((struct extent){ side, side });
}

/* Levels that are at least one tile wide and high, once level 0 is padded to whole elements. */
static unsigned count_large_levels(const struct image *image, struct extent tile)
{
	struct extent base = level_elements(image, 0);

	for (unsigned l = 0;; l++) {
		struct extent level =
			in_elements(image, base.across * image->format.block_width >> l,
				    base.down * image->format.block_height >> l);

		if (level.across < tile.across || level.down < tile.down)
			return l;
	}
}

/*
 * Large levels are made of page-sized tiles, and their sizes are estimated from level 0's tile
 * counts. The others are powers of two, with square tiles. Gives the level's size in elements.
 */
static uint64_t lay_out_gpu_level(struct image *image, unsigned l, unsigned element_B)
{
	bool has_blocks = texel_has_blocks(&image->format);
	struct extent base = level_elements(image, 0), level = level_elements(image, l);
	unsigned page_log2 = g13_log2(MODEL_PAGE_B / element_B);
	struct extent tile = { 1u << (page_log2 - page_log2 / 2), 1u << page_log2 / 2 };
	unsigned large = count_large_levels(image, tile);

	if (l < large) {
		uint64_t across = DIV_ROUND_UP(base.across, tile.across);
		uint64_t down = DIV_ROUND_UP(base.down, tile.down);
		bool odd_column = across % BIT(l), odd_row = down % BIT(l);

		set_tiles(&image->levels[l], tile, level.across + (has_blocks && odd_column));
		return ((across * down >> 2 * l) + odd_column * (down >> l) +
			odd_row * (across >> l) + (odd_column && odd_row))
		       << page_log2;
	}

	struct extent padded = has_blocks ?
				       minified(powers_of_two(base), l) :
				       minified(powers_of_two(minified(base, large)), l - large);

	set_tiles(&image->levels[l], square_tile(has_blocks ? padded : level), level.across);
	return (uint64_t)padded.across * padded.down;
}

static uint64_t lay_out_twiddled_level(struct image *image, unsigned l)
{
	struct extent padded = minified(powers_of_two(level_elements(image, 0)), l);
	struct extent used =
		texel_has_blocks(&image->format) ? padded : powers_of_two(level_elements(image, l));

	set_tiles(&image->levels[l], square_tile(used), used.across);
	return (uint64_t)padded.across * padded.down;
}

static void lay_out_metadata(struct image *image, uint64_t metadata, unsigned level_count)
{
	unsigned width = image->levels->width * image_samples_across(image);
	unsigned height = image->levels->height * image_samples_down(image);
	unsigned padded_width = ALIGN_UP(width, COMP_TILE_SIDE);
	unsigned padded_height = ALIGN_UP(height, COMP_TILE_SIDE);

	for (unsigned l = 0;
	     l < level_count && MAX(padded_width, padded_height) >> l >= COMP_TILE_SIDE; l++) {
		uint64_t across = BIT(log2_up(DIV_ROUND_UP(padded_width, COMP_TILE_SIDE << l)));
		uint64_t down = BIT(log2_up(DIV_ROUND_UP(padded_height, COMP_TILE_SIDE << l)));

		if (MIN(width, height) >> l >= COMP_TILE_SIDE)
			image->levels[l].metadata = metadata + image->metadata_stride_B;
		image->metadata_stride_B +=
			ALIGN_UP(across * down * COMP_TILE_METADATA_B, IMAGE_LINE_B);
	}
}

void image_lay_out(struct image *image, const struct image_shape *shape)
{
	unsigned element_B = image->format.size_B * image->samples;
	unsigned longest = MAX(MAX(shape->width, shape->height), shape->is_3d ? shape->layers : 1);
	unsigned level_count = shape->mipmapped ? MIN(g13_log2(longest) + 1, IMAGE_LEVELS) : 1;
	uint64_t offset_B = 0;

	for (unsigned l = 0; l < MAX(level_count, image->last_level + 1); l++) {
		image->levels[l] = (struct image_level){
			.width = minify(shape->width, l),
			.height = minify(shape->height, l),
			.layers = shape->is_3d ? minify(shape->layers, l) : shape->layers,
			.offset_B = offset_B,
		};
		if (image->tiling == G13_TILING_LINEAR)
			continue;

		uint64_t elements = image->tiling == G13_TILING_GPU ?
					    lay_out_gpu_level(image, l, element_B) :
					    lay_out_twiddled_level(image, l);

		offset_B = ALIGN_UP(offset_B + elements * element_B, IMAGE_LINE_B);
		if (l < level_count)
			image->layer_stride_B = shape->page_aligned_layers ?
							ALIGN_UP(offset_B, MODEL_PAGE_B) :
							offset_B;
	}
	if (shape->metadata && image->tiling != G13_TILING_LINEAR)
		lay_out_metadata(image, shape->metadata, level_count);
}

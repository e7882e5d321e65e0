// SPDX-License-Identifier: MIT
#include "model/image.h"

#include "model/number.h"

/* Compression works on blocks of 16x16 samples, with a byte of metadata for each 8x4. */
#define BLOCK_SAMPLES 16
#define BLOCK_METADATA_B 8
#define EVERY_BYTE 0x0101010101010101

static unsigned minify(unsigned size, unsigned level)
{
	return MAX(size >> level, 1);
}

static unsigned log2_up(unsigned value)
{
	return value > 1 ? g13_log2(value - 1) + 1 : 0;
}

static void set_tiles(struct image_level *level, unsigned width_log2, unsigned height_log2)
{
	level->tile_width_log2 = width_log2;
	level->tile_height_log2 = height_log2;
	level->tiles_per_row = DIV_ROUND_UP(level->width, 1u << width_log2);
}

/*
 * Levels that are at least a page-sized tile wide and high are made of such tiles. Their sizes
 * are estimated from level 0's tile counts. The smaller ones are powers of two, with square tiles.
 * Gives the level's size in pixels.
 */
static uint64_t lay_out_gpu_level(struct image *image, unsigned l, unsigned pixel_B)
{
	const struct image_level *base = image->levels;
	unsigned page_log2 = g13_log2(MODEL_PAGE_B / pixel_B);
	unsigned height_log2 = page_log2 / 2, width_log2 = page_log2 - height_log2;
	unsigned first_small = 0;

	while (base->width >> first_small >> width_log2 &&
	       base->height >> first_small >> height_log2)
		first_small++;

	if (l < first_small) {
		uint64_t across = DIV_ROUND_UP(base->width, 1u << width_log2);
		uint64_t down = DIV_ROUND_UP(base->height, 1u << height_log2);
		bool odd_column = across % BIT(l), odd_row = down % BIT(l);

		set_tiles(&image->levels[l], width_log2, height_log2);
		return ((across * down >> 2 * l) + odd_column * (down >> l) +
			odd_row * (across >> l) + (odd_column && odd_row))
		       << page_log2;
	}

	unsigned side_log2 = log2_up(MIN(image->levels[l].width, image->levels[l].height));

	set_tiles(&image->levels[l], side_log2, side_log2);
	return (uint64_t)minify(1u << log2_up(minify(base->width, first_small)), l - first_small) *
	       minify(1u << log2_up(minify(base->height, first_small)), l - first_small);
}

static uint64_t lay_out_twiddled_level(struct image *image, unsigned l)
{
	struct image_level *level = &image->levels[l];
	unsigned side_log2 = log2_up(MIN(level->width, level->height));

	set_tiles(level, side_log2, side_log2);
	level->tiles_per_row = 1u << (log2_up(level->width) - side_log2);
	return (uint64_t)minify(1u << log2_up(image->levels->width), l) *
	       minify(1u << log2_up(image->levels->height), l);
}

/* Two samples are stacked, and four make a square. */
static unsigned samples_across(const struct image *image)
{
	return image->samples == 4 ? 2 : 1;
}

static unsigned samples_down(const struct image *image)
{
	return image->samples > 1 ? 2 : 1;
}

static void lay_out_metadata(struct image *image, uint64_t metadata, unsigned level_count)
{
	unsigned width = image->levels->width * samples_across(image);
	unsigned height = image->levels->height * samples_down(image);
	unsigned padded_width = ALIGN_UP(width, BLOCK_SAMPLES);
	unsigned padded_height = ALIGN_UP(height, BLOCK_SAMPLES);

	for (unsigned l = 0;
	     l < level_count && MAX(padded_width, padded_height) >> l >= BLOCK_SAMPLES; l++) {
		uint64_t across = BIT(log2_up(DIV_ROUND_UP(padded_width, BLOCK_SAMPLES << l)));
		uint64_t down = BIT(log2_up(DIV_ROUND_UP(padded_height, BLOCK_SAMPLES << l)));

		if (MIN(width, height) >> l >= BLOCK_SAMPLES)
			image->levels[l].metadata = metadata + image->metadata_stride_B;
		image->metadata_stride_B +=
			ALIGN_UP(across * down * BLOCK_METADATA_B, IMAGE_LINE_B);
	}
}

void image_lay_out(struct image *image, const struct image_shape *shape)
{
	unsigned pixel_B = image->format.size_B * image->samples;
	unsigned longest = MAX(MAX(shape->width, shape->height), shape->is_3d ? shape->layers : 1);
	unsigned level_count = shape->mipmapped ? g13_log2(longest) + 1 : 1;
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

		uint64_t pixels = image->tiling == G13_TILING_GPU ?
					  lay_out_gpu_level(image, l, pixel_B) :
					  lay_out_twiddled_level(image, l);

		offset_B = ALIGN_UP(offset_B + pixels * pixel_B, IMAGE_LINE_B);
		if (l < level_count)
			image->layer_stride_B = shape->page_aligned_layers ?
							ALIGN_UP(offset_B, MODEL_PAGE_B) :
							offset_B;
	}
	if (shape->metadata && image->tiling != G13_TILING_LINEAR)
		lay_out_metadata(image, shape->metadata, level_count);
}

INLINE uint64_t texel_address(const struct image *image, const struct texel_position *at)
{
	const struct image_level *level = &image->levels[at->level];
	uint64_t layer = image->address + at->layer * image->layer_stride_B;
	unsigned width_log2 = level->tile_width_log2, height_log2 = level->tile_height_log2;

	if (image->tiling == G13_TILING_LINEAR)
		return (layer + at->y * image->row_stride_B + at->x * image->format.size_B) &
		       -(uint64_t)image->format.size_B;

	uint64_t tile =
		(uint64_t)(at->y >> height_log2) * level->tiles_per_row + (at->x >> width_log2);
	uint64_t pixel = tile << (width_log2 + height_log2) |
			 interleave(at->x & (BIT(width_log2) - 1), at->y & (BIT(height_log2) - 1));

	return layer + level->offset_B +
	       (pixel * image->samples + at->sample) * image->format.size_B;
}

/*
 * The real compressed encoding is unknown, so the model stores texels plainly. It knows two kinds
 * of block: plain, and solid, where the block's first texel stands for all.
 */
static uint64_t block_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

INLINE uint64_t *block_metadata(struct worker *worker, const struct image *image,
				const struct texel_position *at, bool write)
{
	const struct image_level *level = &image->levels[at->level];
	unsigned across = DIV_ROUND_UP(level->width * samples_across(image), BLOCK_SAMPLES);
	unsigned down = DIV_ROUND_UP(level->height * samples_down(image), BLOCK_SAMPLES);
	unsigned x = at->x * samples_across(image) / BLOCK_SAMPLES;
	unsigned y = at->y * samples_down(image) / BLOCK_SAMPLES;
	unsigned side_log2 = log2_up(MIN(across, down)), inside = BIT(side_log2) - 1;
	uint64_t index =
		interleave(x & inside, y & inside) + ((uint64_t)((x | y) & ~inside) << side_log2);

	return mmu_map(worker,
		       (level->metadata + at->layer * image->metadata_stride_B) / BLOCK_METADATA_B *
				       BLOCK_METADATA_B +
			       index * BLOCK_METADATA_B,
		       write, "compression metadata");
}

static uint64_t block_address(const struct image *image, struct texel_position at)
{
	at.x -= at.x % (BLOCK_SAMPLES / samples_across(image));
	at.y -= at.y % (BLOCK_SAMPLES / samples_down(image));
	at.sample = 0;
	return texel_address(image, &at);
}

const void *image_texel(struct worker *worker, const struct image *image,
			const struct texel_position *at)
{
	bool solid = image->levels[at->level].metadata &&
		     *block_metadata(worker, image, at, false) == block_mark(image, true);

	return mmu_map(worker, solid ? block_address(image, *at) : texel_address(image, at), false,
		       "image");
}

static void expand_solid_block(struct worker *worker, const struct image *image,
			       const struct texel_position *at)
{
	uint64_t first = block_address(image, *at);
	unsigned size_B = image->format.size_B;
	const void *colour = mmu_map(worker, first, false, "image");

	for (unsigned i = 1; i < BLOCK_SAMPLES * BLOCK_SAMPLES; i++)
		memmove(mmu_map(worker, first + i * size_B, true, "image"), colour, size_B);
}

void *image_texel_to_write(struct worker *worker, const struct image *image,
			   const struct texel_position *at)
{
	if (image->levels[at->level].metadata) {
		uint64_t *mark = block_metadata(worker, image, at, true);

		if (*mark == block_mark(image, true))
			expand_solid_block(worker, image, at);
		*mark = block_mark(image, false);
	}
	return mmu_map(worker, texel_address(image, at), true, "image");
}

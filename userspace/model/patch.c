// SPDX-License-Identifier: MIT
/*
 * The real encoding of losslessly compressed images is unknown, so the model stores texels plainly.
 * It knows two kinds of patch: plain, and solid, where the patch's first texel stands for all.
 */
#include "model/image_address.h"

#define EVERY_BYTE 0x0101010101010101

static uint64_t patch_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

static uint64_t *patch_metadata(struct worker *worker, const struct image *image,
				const struct texel_position *at, bool write)
{
	const struct image_level *level = &image->levels[at->level];
	unsigned across = DIV_ROUND_UP(level->width * image_samples_across(image), PATCH_SIDE);
	unsigned down = DIV_ROUND_UP(level->height * image_samples_down(image), PATCH_SIDE);
	unsigned x = at->x * image_samples_across(image) / PATCH_SIDE;
	unsigned y = at->y * image_samples_down(image) / PATCH_SIDE;
	unsigned side_log2 = log2_up(MIN(across, down)), inside = BIT(side_log2) - 1;
	uint64_t index =
		interleave(x & inside, y & inside) + ((uint64_t)((x | y) & ~inside) << side_log2);
	uint64_t first =
		(level->metadata + at->layer * image->metadata_stride_B) / PATCH_METADATA_B;

	return mmu_map(worker, (first + index) * PATCH_METADATA_B, write, "compression metadata");
}

bool patch_is_solid(struct worker *worker, const struct image *image,
		    const struct texel_position *at)
{
	return image->levels[at->level].metadata &&
	       *patch_metadata(worker, image, at, false) == patch_mark(image, true);
}

void patch_make_plain(struct worker *worker, const struct image *image,
		      const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return;

	uint64_t *mark = patch_metadata(worker, image, at, true);

	if (*mark == patch_mark(image, true)) {
		uint64_t first = patch_address(image, at);
		unsigned size_B = image->format.size_B;
		const void *colour = mmu_map(worker, first, false, "image");

		for (unsigned i = 1; i < PATCH_TEXELS; i++)
			memmove(mmu_map(worker, first + i * size_B, true, "image"), colour, size_B);
	}
	*mark = patch_mark(image, false);
}

// SPDX-License-Identifier: MIT
/*
 * Lossless framebuffer compression. A compressed image has a body, and 8 bytes of metadata for each
 * compression tile of 16x16 samples: a byte for each 8x4, which says how that part is encoded.
 *
 * The real encodings are not public. Mesa knows only the bytes that mean "not compressed" and "one
 * solid colour" (layout/layout.h), and the model knows the same two. It writes every tile plainly,
 * and reads any tile that is not solid as plain. So a driver that reads a compressed body as if it
 * were not compressed passes here, and fails on a chip.
 */
#include "model/texture/image_address.h"

#define EVERY_BYTE UINT64_C(0x0101010101010101)

static uint64_t comp_tile_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

static _Atomic uint64_t *comp_tile_metadata(struct worker *worker, const struct image *image,
					    const struct texel_position *at, bool write)
{
	const struct image_level *level = &image->levels[at->level];
	unsigned across = DIV_ROUND_UP(level->width * image_samples_across(image), COMP_TILE_SIDE);
	unsigned down = DIV_ROUND_UP(level->height * image_samples_down(image), COMP_TILE_SIDE);
	unsigned x = at->x * image_samples_across(image) / COMP_TILE_SIDE;
	unsigned y = at->y * image_samples_down(image) / COMP_TILE_SIDE;
	unsigned side_log2 = log2_up(MIN(across, down)), inside = BIT(side_log2) - 1;
	uint64_t index =
		interleave(x & inside, y & inside) + ((uint64_t)((x | y) & ~inside) << side_log2);
	uint64_t first =
		(level->metadata + at->layer * image->metadata_stride_B) / COMP_TILE_METADATA_B;

	return mmu_map(worker, (first + index) * COMP_TILE_METADATA_B, write,
		       "compression metadata");
}

bool comp_tile_is_solid(struct worker *worker, const struct image *image,
			const struct texel_position *at)
{
	return image->levels[at->level].metadata &&
	       atomic_load_explicit(comp_tile_metadata(worker, image, at, false),
				    memory_order_acquire) == comp_tile_mark(image, true);
}

/*
 * Several workers may find the compression tile solid, and a second fill would undo the first one's
 * write. A fault takes the same lock, so the compression tile, which lies in at most two pages, is
 * mapped before.
 */
static void fill_comp_tile(struct worker *worker, const struct image *image, uint64_t first,
			   _Atomic uint64_t *mark)
{
	unsigned size_B = image->format.size_B, tile_B = COMP_TILE_TEXELS * size_B;
	unsigned head_B = MIN(tile_B, MODEL_PAGE_B - first % MODEL_PAGE_B);
	const void *colour = mmu_map(worker, first, false, "image");
	uint8_t *head = mmu_map(worker, first, true, "image");
	uint8_t *tail = head_B < tile_B ? mmu_map(worker, first + head_B, true, "image") : NULL;

	pthread_mutex_lock(&worker->model->lock);
	if (*mark == comp_tile_mark(image, true)) {
		for (unsigned at_B = size_B; at_B < head_B; at_B += size_B)
			memmove(head + at_B, colour, size_B);
		for (unsigned at_B = 0; tail && at_B < tile_B - head_B; at_B += size_B)
			memmove(tail + at_B, colour, size_B);
		*mark = comp_tile_mark(image, false);
	}
	pthread_mutex_unlock(&worker->model->lock);
}

void comp_tile_decompress(struct worker *worker, const struct image *image,
			  const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return;

	_Atomic uint64_t *mark = comp_tile_metadata(worker, image, at, true);

	if (atomic_load_explicit(mark, memory_order_acquire) == comp_tile_mark(image, true))
		fill_comp_tile(worker, image, comp_tile_address(image, at), mark);
	else
		atomic_store_explicit(mark, comp_tile_mark(image, false), memory_order_release);
}

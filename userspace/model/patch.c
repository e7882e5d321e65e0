// SPDX-License-Identifier: MIT
/*
 * The real encoding of losslessly compressed images is unknown, so the model stores texels plainly.
 * It knows two kinds of patch: plain, and solid, where the patch's first texel stands for all.
 */
#include "model/image_address.h"

#define EVERY_BYTE UINT64_C(0x0101010101010101)

static uint64_t patch_mark(const struct image *image, bool solid)
{
	static const uint8_t plain_marks[] = { 0x1f, 0x3f, 0x7f, 0xff, 0xff };
	static const uint8_t solid_marks[] = { 0x60, 0x01, 0x03, 0x07, 0x07 };

	return (solid ? solid_marks : plain_marks)[g13_log2(image->format.size_B)] * EVERY_BYTE;
}

static _Atomic uint64_t *patch_metadata(struct worker *worker, const struct image *image,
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
	       atomic_load_explicit(patch_metadata(worker, image, at, false),
				    memory_order_acquire) == patch_mark(image, true);
}

/*
 * Several workers may find the patch solid, and a second fill would undo the first one's write.
 * A fault takes the same lock, so the patch, which lies in at most two pages, is mapped before.
 */
static void fill_patch(struct worker *worker, const struct image *image, uint64_t first,
		       _Atomic uint64_t *mark)
{
	unsigned size_B = image->format.size_B, patch_B = PATCH_TEXELS * size_B;
	unsigned head_B = MIN(patch_B, MODEL_PAGE_B - first % MODEL_PAGE_B);
	const void *colour = mmu_map(worker, first, false, "image");
	uint8_t *head = mmu_map(worker, first, true, "image");
	uint8_t *tail = head_B < patch_B ? mmu_map(worker, first + head_B, true, "image") : NULL;

	pthread_mutex_lock(&worker->model->lock);
	if (*mark == patch_mark(image, true)) {
		for (unsigned at_B = size_B; at_B < head_B; at_B += size_B)
			memmove(head + at_B, colour, size_B);
		for (unsigned at_B = 0; tail && at_B < patch_B - head_B; at_B += size_B)
			memmove(tail + at_B, colour, size_B);
		*mark = patch_mark(image, false);
	}
	pthread_mutex_unlock(&worker->model->lock);
}

void patch_make_plain(struct worker *worker, const struct image *image,
		      const struct texel_position *at)
{
	if (!image->levels[at->level].metadata)
		return;

	_Atomic uint64_t *mark = patch_metadata(worker, image, at, true);

	if (atomic_load_explicit(mark, memory_order_acquire) == patch_mark(image, true))
		fill_patch(worker, image, patch_address(image, at), mark);
	else
		atomic_store_explicit(mark, patch_mark(image, false), memory_order_release);
}

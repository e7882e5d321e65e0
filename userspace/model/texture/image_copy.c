// SPDX-License-Identifier: MIT
/* Copying rectangles of texels to and from tiles. */
#include "model/texture/image_address.h"

INLINE void copy_texel(void *restrict texel, void *restrict host, bool store, unsigned size_B,
		       struct comp_coding coding)
{
	for (unsigned at_B = 0; at_B < size_B; at_B += sizeof(uint64_t)) {
		uint64_t bits = 0;

		memcpy(&bits, (uint8_t *)(store ? host : texel) + at_B, MIN(size_B, sizeof(bits)));
		bits = (store ? bits : bits & coding.keep) ^ coding.key;
		memcpy((uint8_t *)(store ? texel : host) + at_B, &bits, MIN(size_B, sizeof(bits)));
	}
}

/* The part of an array that lies in one compression tile. */
struct comp_tile_part {
	struct texel_position at;
	unsigned x, y, width, height; /* in the array */
};

/* Only a shader drives the PBE. */
static void observe_part(struct worker *worker, const struct image *image,
			 const struct comp_tile_part *part, bool store)
{
	const struct image_level *level = &image->levels[part->at.level];
	enum memory_unit unit = worker->insn ? UNIT_PBE : store ? UNIT_ZLS_STORE : UNIT_ZLS_LOAD;
	unsigned pixel_B = image->format.size_B * image->samples;
	bool is_linear = image->tiling == G13_TILING_LINEAR;

	if (!is_linear && part->width * part->height * image->samples == COMP_TILE_TEXELS &&
	    BIT(MIN(level->tile_width_log2, level->tile_height_log2)) >= COMP_TILE_SIDE)
		return observe_range(worker, unit, comp_tile_address(image, &part->at),
				     (uint64_t)part->width * part->height * pixel_B);

	uint64_t addresses[LANES] = { 0 }; /* observers read a whole wave's */

	for (unsigned y = 0; part->width && y < part->height; y++) {
		for (unsigned x = 0; x < (is_linear ? 1 : part->width); x++)
			addresses[x] = element_address(image, level, part->at.x + x, part->at.y + y,
						       part->at.layer, 0);
		if (is_linear)
			observe_range(worker, unit, addresses[0], (uint64_t)part->width * pixel_B);
		else
			observe_transfer(worker, unit, addresses, BIT_MASK(part->width), pixel_B);
	}
}

/* As copy_texel(), for a whole compression tile of words. In a tile buffer they are 8 bytes apart.
 */
static VECTORISED void copy_words(uint8_t *restrict to, const uint8_t *restrict from,
				  size_t from_stride_B, uint32_t keep, uint32_t key)
{
	for (size_t i = 0; i < COMP_TILE_TEXELS; i++) {
		uint32_t word;

		if (from_stride_B == 4)
			memcpy(&word, from + 4 * i, sizeof(word));
		else
			memcpy(&word, from + 8 * i, sizeof(word));
		word = (word & keep) ^ key;
		memcpy(to + 4 * i, &word, sizeof(word));
	}
}

/* A whole compression tile has the array's order. False if this is not one, or not in one page. */
INLINE bool copy_whole_tile(struct worker *worker, const struct image *image,
			    const struct comp_tile_part *part, const struct texel_array *array,
			    bool store, unsigned size_B, struct comp_coding coding)
{
	const struct image_level *level = &image->levels[part->at.level];
	uint64_t address = comp_tile_address(image, &part->at);
	size_t stride_B = array->pixel_stride_B;

	if (image->tiling == G13_TILING_LINEAR || image->samples > 1 ||
	    MIN(part->width, part->height) < COMP_TILE_SIDE ||
	    (part->x | part->y) % COMP_TILE_SIDE ||
	    BIT(MIN(level->tile_width_log2, level->tile_height_log2)) < COMP_TILE_SIDE ||
	    address % MODEL_PAGE_B + COMP_TILE_TEXELS * size_B > MODEL_PAGE_B)
		return false;

	uint8_t *texels = mmu_map(worker, address, store, "image");
	uint8_t *host = (uint8_t *)array->first + interleave(part->x, part->y) * stride_B;

	if (size_B == sizeof(uint32_t) && (stride_B == 4 || (store && stride_B == 8)))
		copy_words(store ? texels : host, store ? host : texels, stride_B, coding.keep,
			   coding.key);
	else if (stride_B == size_B)
		copy_texel(texels, host, store, COMP_TILE_TEXELS * size_B, coding);
	else
		for (unsigned i = 0; i < COMP_TILE_TEXELS; i++)
			copy_texel(texels + i * size_B, host + i * stride_B, store, size_B, coding);
	return true;
}

INLINE void copy_comp_tile(struct worker *worker, const struct image *image,
			   const struct comp_tile_part *part, const struct texel_array *array,
			   bool store, unsigned size_B, struct comp_coding coding)
{
	const struct texel_position *at = &part->at;
	const struct image_level *level = &image->levels[at->level];
	bool solid = coding.is_solid;
	uint32_t offsets_B[COMP_TILE_SIDE * 2], host_offsets_B[COMP_TILE_SIDE * 2];
	unsigned count = 0;

	if (!solid && copy_whole_tile(worker, image, part, array, store, size_B, coding))
		return;

	for (unsigned x = 0; x < part->width; x++) {
		uint32_t column =
			image->tiling == G13_TILING_LINEAR ?
				x :
				tiled_column(level, at->x + x) - tiled_column(level, at->x);

		for (unsigned sample = 0; sample < image->samples; sample++) {
			offsets_B[count] = solid ? 0 : (column * image->samples + sample) * size_B;
			host_offsets_B[count++] =
				interleave(part->x + x, 0) * array->pixel_stride_B +
				sample * array->sample_stride_B;
		}
	}

	for (unsigned y = 0; count && y < part->height; y++) {
		uint64_t row =
			solid ? comp_tile_address(image, at) :
				element_address(image, level, at->x, at->y + y, at->layer, 0);
		uint8_t *mapped = mmu_map(worker, row, store, "image");
		uint8_t *host = (uint8_t *)array->first +
				interleave(0, part->y + y) * array->pixel_stride_B;
		uint32_t mapped_B = MODEL_PAGE_B - row % MODEL_PAGE_B;

		for (unsigned i = 0; i < count; i++)
			copy_texel(likely(offsets_B[i] < mapped_B) ?
					   mapped + offsets_B[i] :
					   mmu_map(worker, row + offsets_B[i], store, "image"),
				   host + host_offsets_B[i], store, size_B, coding);
	}
}

INLINE void copy_array(struct worker *worker, const struct image *image,
		       const struct texel_position *corner, const struct texel_array *array,
		       bool store)
{
	const struct image_level *level = &image->levels[corner->level];
	unsigned size_B = image->format.size_B;
	struct comp_tile_part part = { .at = *corner };
	struct texel_position *at = &part.at;

	if (at->x >= level->width || at->y >= level->height || at->layer >= level->layers)
		return;

	unsigned end_x = MIN(at->x + array->width, level->width);
	unsigned end_y = MIN(at->y + array->height, level->height);

	for (; at->y < end_y; at->y += part.height) {
		part.y = at->y - corner->y;
		part.height = MIN(end_y, (at->y | (comp_tile_height(image) - 1)) + 1) - at->y;
		for (at->x = corner->x; at->x < end_x; at->x += part.width) {
			part.x = at->x - corner->x;
			part.width = MIN(end_x, (at->x | (comp_tile_width(image) - 1)) + 1) - at->x;
			if (observed(worker, EVENT_TRANSFER))
				observe_part(worker, image, &part, store);

			bool is_whole =
				part.width * part.height * image->samples == COMP_TILE_TEXELS;
			struct comp_coding coding =
				store ? comp_tile_begin_store(worker, image, at, is_whole) :
					comp_tile_coding(worker, image, at);

			WITH_CONSTANT(size_B, copy_comp_tile(worker, image, &part, array, store,
							     size_B, coding));
			if (store)
				comp_tile_end_store(worker, image, at);
		}
	}
}

void image_copy(struct worker *worker, const struct image *image,
		const struct texel_position *corner, const struct texel_array *array, bool store)
{
	if (store) /* each way gets its own code */
		copy_array(worker, image, corner, array, true);
	else
		copy_array(worker, image, corner, array, false);
}

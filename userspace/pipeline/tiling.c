/* SPDX-License-Identifier: MIT */
/* Square tiles, row by row, each in Morton order. A tile fills a page, but in a small image. */
#include "pipeline/context.h"

#define PAGE_TILE_PX 64

static unsigned power_of_two_from(unsigned n)
{
	return n > 1 ? 2u << g13_log2(n - 1) : 1;
}

uint64_t tiled_size_B(unsigned width_px, unsigned height_px)
{
	if (MIN(width_px, height_px) < PAGE_TILE_PX)
		return sizeof(uint32_t) * power_of_two_from(width_px) *
		       power_of_two_from(height_px);
	return sizeof(uint32_t) * (size_t)ALIGN_UP(width_px, PAGE_TILE_PX) *
	       (size_t)ALIGN_UP(height_px, PAGE_TILE_PX);
}

size_t tiled_texel(unsigned width_px, unsigned height_px, unsigned x, unsigned y)
{
	unsigned tile_px = MIN(power_of_two_from(MIN(width_px, height_px)), PAGE_TILE_PX);
	size_t tile = y / tile_px * DIV_ROUND_UP(width_px, tile_px) + x / tile_px;
	size_t index = tile * tile_px * tile_px;

	for (unsigned bit = 1; bit < tile_px; bit *= 2)
		index += (x & bit) * bit + (y & bit) * bit * 2;
	return index;
}

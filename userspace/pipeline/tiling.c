/* SPDX-License-Identifier: MIT */
/*
 * Tiles, row by row, each in Morton order. A tile fills a page, and is square or twice as wide as
 * high. In an image too small for that, tiles are square. The hardware works the layout out from a
 * descriptor's size and format, so it is not ours to choose (implied by Mesa's layout.c).
 *
 * A page of 4-byte texels is 64 by 64, and one of 8-byte texels 64 by 32.
 */
#include "pipeline/context.h"

#define PAGE_LOG2 14

struct tile {
	unsigned width_px, height_px;
	bool is_page;
};

static unsigned power_of_two_from(unsigned n)
{
	return n > 1 ? 2u << g13_log2(n - 1) : 1;
}

static struct tile tile_of(unsigned texel_B, unsigned width_px, unsigned height_px)
{
	unsigned bits = PAGE_LOG2 - g13_log2(texel_B);
	unsigned side_px = power_of_two_from(MIN(width_px, height_px));
	struct tile page = { 1u << (bits - bits / 2), 1u << bits / 2, true };

	if (width_px >= page.width_px && height_px >= page.height_px)
		return page;
	return (struct tile){ side_px, side_px, false };
}

uint64_t tiled_size_B(unsigned texel_B, unsigned width_px, unsigned height_px)
{
	struct tile tile = tile_of(texel_B, width_px, height_px);

	if (!tile.is_page)
		return (uint64_t)texel_B * power_of_two_from(width_px) *
		       power_of_two_from(height_px);
	return (uint64_t)texel_B * ALIGN_UP(width_px, tile.width_px) *
	       ALIGN_UP(height_px, tile.height_px);
}

size_t tiled_texel(unsigned texel_B, unsigned width_px, unsigned height_px, unsigned x, unsigned y)
{
	struct tile tile = tile_of(texel_B, width_px, height_px);
	size_t number =
		y / tile.height_px * DIV_ROUND_UP(width_px, tile.width_px) + x / tile.width_px;
	size_t index = number * tile.width_px * tile.height_px;

	y %= tile.height_px;

	/* Bit i of x goes to bit 2i, and bit i of y to bit 2i + 1. So (3, 1) is texel 7. */
	for (unsigned bit = 1; bit < tile.width_px; bit *= 2)
		index += (x & bit) * bit + (y & bit) * bit * 2;
	return index;
}

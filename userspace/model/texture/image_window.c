// SPDX-License-Identifier: MIT
/*
 * A fast path for texels that lie in one mapping. A tiled address is the sum of a part for the
 * column and one for the row, so the four texels of a bilinear lookup need two of each, and one
 * test of the bounds serves all lanes. It gives the same texels as image.c.
 */
#include "model/texture/image_address.h"

struct span {
	uint32_t first, last;
};

/* The other lanes repeat the first of `lanes`. Widens the span to hold them all. */
INLINE void keep_lanes(const int32_t *all, uint32_t lanes, uint32_t *restrict kept,
		       struct span *span)
{
	uint32_t stand_in = all[__builtin_ctz(lanes)], first = span->first, last = span->last;

	if (lanes == UINT32_MAX)
		memcpy(kept, all, sizeof(lane_bits));
	else
		foreach_lane(i)
			kept[i] = stand_in ^ ((stand_in ^ all[i]) & -(lanes >> i & 1));
	foreach_lane(i) {
		first = MIN(first, kept[i]);
		last = MAX(last, kept[i]);
	}
	*span = (struct span){ first, last };
}

/* False unless one key decodes all the compression tiles, and they are few enough to look at. */
static bool find_key(struct worker *worker, const struct image *image, struct texel_position at,
		     struct span x, struct span y, uint32_t *key)
{
	unsigned count = 0;

	if ((x.last - x.first + COMP_TILE_SIDE) * (y.last - y.first + COMP_TILE_SIDE) >
	    LANES * COMP_TILE_TEXELS)
		return false;
	for (at.y = y.first & -COMP_TILE_SIDE; at.y <= y.last; at.y += COMP_TILE_SIDE) {
		for (at.x = x.first & -COMP_TILE_SIDE; at.x <= x.last; at.x += COMP_TILE_SIDE) {
			struct comp_coding coding = comp_tile_coding(worker, image, &at);
			uint32_t its_key = comp_word_key(coding.key, image->format.size_B);

			if (coding.is_solid || !coding.keep || (count++ && its_key != *key))
				return false;
			*key = its_key;
		}
	}
	return true;
}

VECTORISED bool image_open_window(struct worker *worker, const struct image *image, unsigned level,
				  unsigned layer, const lane_ints x[2], const lane_ints y[2],
				  unsigned sides, uint32_t lanes,
				  struct image_window *restrict window)
{
	const struct image_level layout = image->levels[level];
	unsigned size_log2 = g13_log2(image->format.size_B);
	struct span across = { UINT32_MAX, 0 }, down = across;

	if (image->tiling == G13_TILING_LINEAR || image->samples > 1 || image->page_table ||
	    texel_has_blocks(&image->format) ||
	    image->format.channels == G13_CHANNELS_SOFTWARE_R32G32B32)
		return false;

	for (unsigned side = 0; side < sides; side++) {
		uint32_t *columns = window->columns_B[side], *rows = window->rows_B[side];

		keep_lanes(x[side], lanes, columns, &across);
		keep_lanes(y[side], lanes, rows, &down);
		foreach_lane(i) {
			columns[i] = tiled_column(&layout, columns[i]) << size_log2;
			rows[i] = tiled_row(&layout, rows[i]) << size_log2;
		}
	}

	uint64_t start = address_if(false, image, &layout, 0, 0, layer, 0);
	uint64_t end_B =
		((uint64_t)tiled_column(&layout, across.last) + tiled_row(&layout, down.last) + 1)
		<< size_log2;
	const struct model_mapping *mapping = mmu_try_mapping(worker, start, false);

	if (!mapping || end_B > MIN(mapping->size_B - (start - mapping->address), UINT32_MAX))
		return false;
	window->host = (const uint8_t *)mapping->host + (start - mapping->address);
	window->key = 0;
	image_announce(worker, (struct image_access){ image, IMAGE_READ, level, layer,
						      (const uint32_t *)x[0],
						      (const uint32_t *)y[0], .lanes = lanes });
	if (layout.metadata &&
	    !find_key(worker, image, (struct texel_position){ .layer = layer, .level = level },
		      across, down, &window->key))
		return false;

	uint64_t addresses[LANES];

	foreach_lane(i)
		addresses[i] = start + (window->columns_B[0][i] + window->rows_B[0][i]);
	observe_transfer(worker, UNIT_TEXTURE, addresses, lanes, image->format.size_B);
	return true;
}

INLINE void gather_words(const uint8_t *restrict host, const uint32_t *restrict offsets_B,
			 unsigned size_B, uint32_t key, lane_bits *restrict words)
{
	for (unsigned w = 0; w < DIV_ROUND_UP(size_B, sizeof(uint32_t)); w++) {
		foreach_lane(i) {
			uint32_t word = 0;

			memcpy(&word, host + offsets_B[i] + w * sizeof(word),
			       MIN(size_B, sizeof(word)));
			words[w][i] = word;
		}
		foreach_lane(i)
			words[w][i] ^= key;
	}
}

VECTORISED void image_read_window(const struct image *image, const struct image_window *window,
				  unsigned corner, union lane_texels *out)
{
	unsigned size_B = image->format.size_B;
	lane_bits offsets_B, words[4];

	foreach_lane(i)
		offsets_B[i] = window->columns_B[corner & 1][i] + window->rows_B[corner >> 1][i];
	WITH_CONSTANT(size_B, gather_words(window->host, offsets_B, size_B, window->key, words));
	texel_decode_lanes(&image->format, words, out);
}

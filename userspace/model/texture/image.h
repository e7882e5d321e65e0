/* SPDX-License-Identifier: MIT */
/* Images in memory: what a descriptor means, and where each texel is. */
#pragma once

#include "model/format/texel.h"
#include "model/memory/mmu.h"

#define IMAGE_LEVELS 16
#define IMAGE_LINE_B 128
#define CUBE_FACES 6

/* A compression tile has 16x16 samples, and a byte of metadata for each 8x4. See compression.c. */
#define COMP_TILE_SIDE 16
#define COMP_TILE_METADATA_B 8

/* A sparse image's table is made of folios: an entry for each of 256 pages, then as many unused. */
#define FOLIO_PAGES 256

struct image_level {
	unsigned width, height, layers;
	uint64_t offset_B;

	/* In elements: pixels, or the blocks of a block-compressed format. */
	unsigned tile_width_log2, tile_height_log2, tiles_per_row;

	/* 0 if the level is not losslessly compressed. */
	uint64_t metadata;
};

enum image_use {
	IMAGE_READ,
	IMAGE_TEXEL_STORE,
	IMAGE_BLOCK_STORE,
	IMAGE_DEPTH_STORE, /* by the ZLS: it is announced before the tiles run */
};

/* Of EVENT_IMAGE. */
struct image_access {
	const struct image *image;
	enum image_use use;
	unsigned level, layer; /* of the first lane */

	/* For a read. A filtered one may give only its first corner. */
	const uint32_t *x, *y;
	uint32_t lanes;

	bool wants_next; /* an observer sets it to get the next such access too */
};

/* The most bits that a column or a row may have within its tile, in an image with a window. */
#define WINDOW_TILE_BITS 8

/* An image that lies in one mapping, as tables of its levels. See image_window.c. */
struct image_window {
	unsigned round, tlb_epoch; /* that it holds for */
	const uint8_t *host;       /* NULL if the image cannot have one */
	uint32_t last_B;           /* the offset of the last texel */
	uint32_t compressed;       /* a bit for each level */
	uint32_t coded_alike;      /* the levels whose every texel has their key */
	uint64_t tiles_to_scan;
	uint32_t recent_squares[16];

	int32_t sizes[2][IMAGE_LEVELS], tile_bits[2][IMAGE_LEVELS], row_elements[IMAGE_LEVELS];
	int32_t offsets_B[IMAGE_LEVELS], keys[IMAGE_LEVELS];
};

struct image {
	struct texel_format format;
	bool has_bytes; /* its texels are plain 8-bit unorm ones, or sRGB */
	enum g13_dimension dimension;
	enum g13_tiling tiling;
	enum g13_swizzle swizzle[4];
	uint64_t address;
	uint64_t page_table; /* if sparse: addresses are then offsets that it translates */
	unsigned samples, first_level, last_level;
	uint64_t row_stride_B; /* if linear */
	uint64_t layer_stride_B, metadata_stride_B;
	struct image_level levels[IMAGE_LEVELS];

	/* Hashes of the layers that have had EVENT_IMAGE, from a tile's program or another. */
	uint64_t announced[IMAGE_DEPTH_STORE][2];
	struct image_window window;
};

/* What the layout of a tiled image follows from, besides its format and samples. */
struct image_shape {
	unsigned width, height, layers;
	bool is_3d, mipmapped, page_aligned_layers;
	uint64_t metadata; /* 0 if not compressed */
};

struct texel_position {
	unsigned x, y, layer, level, sample;
};

struct lane_positions {
	lane_bits x, y, layer, sample;
};

/* A rectangle of texels on the host, with its pixels in Morton order. */
struct texel_array {
	void *first;
	unsigned width, height;
	size_t pixel_stride_B, sample_stride_B;
};

/* Two samples are stacked, and four make a square. */
static inline unsigned image_samples_across(const struct image *image)
{
	return image->samples == 4 ? 2 : 1;
}

static inline unsigned image_samples_down(const struct image *image)
{
	return image->samples > 1 ? 2 : 1;
}

static inline unsigned comp_tile_width(const struct image *image)
{
	return COMP_TILE_SIDE / image_samples_across(image);
}

static inline unsigned comp_tile_height(const struct image *image)
{
	return COMP_TILE_SIDE / image_samples_down(image);
}

static inline uint64_t image_layer_address(const struct image *image, unsigned level,
					   unsigned layer)
{
	return image->address + image->levels[level].offset_B + layer * image->layer_stride_B;
}

/* Fills in the levels and layer strides. */
void image_lay_out(struct image *image, const struct image_shape *shape);

void image_cache_begin_job(struct image_cache *cache);

/* The result holds until the worker's next call. */
const struct image *image_from_descriptor(struct worker *worker, const void *packed, bool is_pbe);

/*
 * Decodes a texel for each of `lanes`. Their positions must be inside the level. Gives the lanes
 * whose texel is not resident, and reads as zeros.
 */
uint32_t image_read(struct worker *worker, const struct image *image, unsigned level,
		    const struct lane_positions *at, uint32_t lanes, union lane_texels *out);

void image_open_window(struct worker *worker, const struct image *image);

/* The image must be image_from_descriptor()'s. An observer of texels needs the slow way. */
INLINE bool image_has_window(struct worker *worker, const struct image *image)
{
	const struct image_window *window = &image->window;

	if (unlikely(!worker->model->round.task || observed(worker, EVENT_TEXELS)))
		return false;
	if (unlikely(window->round != worker->model->round.serial ||
		     window->tlb_epoch != worker->tlb_epoch))
		image_open_window(worker, image);
	return window->host;
}

/* A texel's words are `(those at its offset & keep) ^ key`. */
struct window_texels {
	lane_bits offsets_B, keep, keys;
};

/* For levels that are not known to be coded alike. It moves the offsets of those in solid tiles. */
void image_find_window_codings(struct worker *worker, const struct image *image,
			       const uint32_t *levels, const struct lane_positions *at,
			       uint32_t lanes, struct window_texels *texels);

/*
 * The rest are not for block-compressed formats. This stores a texel, as texel_encode_lanes() gave
 * it, for each of `lanes`, and gives their addresses. They must be inside the first level.
 */
void image_write(struct worker *worker, const struct image *image, const struct lane_positions *at,
		 uint32_t lanes, const lane_bits words[4], uint64_t addresses[LANES]);

enum comp_health {
	COMP_UNKNOWN, /* the metadata means nothing, or is not in the body's mapping */
	COMP_NOT_ENCODED,
	COMP_SOUND,
	COMP_OTHER_CHANNELS,
	COMP_OTHER_LAYOUT,
	COMP_OVERWRITTEN,
};

/* For observers, so it never faults. From COMP_SOUND on, it gives the channels that were stored. */
enum comp_health comp_tile_inspect(struct worker *worker, const struct image *image,
				   const struct texel_position *at, enum g13_channels *channels);

/* Gives EVENT_IMAGE, unless it is a repeat. The image must be image_from_descriptor()'s. */
INLINE void image_announce(struct worker *worker, struct image_access access)
{
	uint64_t *announced =
		(uint64_t *)&access.image->announced[access.use][!worker->site.address];
	uint64_t bit = BIT((access.level + (IMAGE_LEVELS - 1) * access.layer) % 64);

	if (likely(*announced & bit))
		return;
	observe(worker, EVENT_IMAGE, .image = &access);
	*announced |= access.wants_next ? 0 : bit;
}

/* Copies to the image if `store`, else from it: every sample of the part that is inside it. */
void image_copy(struct worker *worker, const struct image *image,
		const struct texel_position *corner, const struct texel_array *array, bool store);

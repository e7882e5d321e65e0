/* SPDX-License-Identifier: MIT */
/* Images in memory: what a descriptor means, and where each texel is. */
#pragma once

#include "model/mmu.h"
#include "model/texel.h"

#define IMAGE_LEVELS 16
#define IMAGE_LINE_B 128
#define CUBE_FACES 6

struct image_level {
	unsigned width, height, layers;
	uint64_t offset_B;
	unsigned tile_width_log2, tile_height_log2, tiles_per_row;

	/* 0 if the level is not compressed. */
	uint64_t metadata;
};

struct image {
	struct texel_format format;
	enum g13_tiling tiling;
	enum g13_swizzle swizzle[4];
	uint64_t address;
	unsigned samples, first_level, last_level;
	uint64_t row_stride_B; /* if linear */
	uint64_t layer_stride_B, metadata_stride_B;
	struct image_level levels[IMAGE_LEVELS];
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

/* Fills in the levels and layer strides. */
void image_lay_out(struct image *image, const struct image_shape *shape);

/* The result holds until the worker's next call. */
const struct image *image_from_descriptor(struct worker *worker, const void *packed, bool is_pbe);

/* The position must be inside the image. */
const void *image_texel(struct worker *worker, const struct image *image,
			const struct texel_position *at);
void *image_texel_to_write(struct worker *worker, const struct image *image,
			   const struct texel_position *at);

/* SPDX-License-Identifier: MIT */
/* Reads an image as the model would, outside any job: for tools that show or compare pictures. */
#pragma once

#include "genxml/g13.h"
#include "model/model.h"

struct model_picture {
	unsigned width, height, layers, samples; /* of the chosen level, at first the first */
	unsigned level, first_level, last_level;
	unsigned tile_width, tile_height; /* in texels or blocks; 0 if it is linear */
	bool is_compressed;               /* losslessly */
	unsigned block_height;
	enum g13_channels channels;
	enum g13_channel_type type;
	bool is_integer;
	struct model_fault fault; /* why a call failed */
};

/* From the 32 bits that the texture unit gives for a channel. */
static inline double channel_value(enum g13_channel_type type, uint32_t bits)
{
	return type == G13_CHANNEL_TYPE_UINT ? bits :
	       type == G13_CHANNEL_TYPE_SINT ? (int32_t)bits :
					       (double)bits_float(bits);
}

/* Takes a texture or PBE descriptor. If the result has a fault, it can only be closed. */
struct model_picture *model_picture_open(struct model_memory memory, const void *descriptor,
					 bool is_pbe);
void model_picture_close(struct model_picture *picture);

/* The level must not be past `last_level`. */
void model_picture_set_level(struct model_picture *picture, unsigned level);

/* Gives R, G, B and A of each pixel, after the swizzle. sRGB is not decoded. */
bool model_picture_read(struct model_picture *picture, unsigned layer, unsigned y, unsigned sample,
			double (*row)[4]);

/* Gives the size and address of a texel, or of its block. In a sparse image it gives 0. */
size_t model_picture_texel(const struct model_picture *picture, unsigned layer, unsigned x,
			   unsigned y, unsigned sample, uint64_t *address);

/*
 * Gives the size and address of the memory that starts with a row of texels or blocks: that row if
 * the image is linear, else a whole row of tiles, or nothing for a row inside one.
 */
size_t model_picture_span(const struct model_picture *picture, unsigned layer, unsigned y,
			  uint64_t *address);

/* SPDX-License-Identifier: MIT */
/* Reads an image as the model would, outside any job: for tools that show or compare pictures. */
#pragma once

#include "model/model.h"

struct model_picture {
	unsigned width, height, layers, samples;
	bool is_integer;
	struct model_fault fault; /* why a call failed */
};

/* Takes a PBE descriptor. If the result has a fault, it can only be closed. */
struct model_picture *model_picture_open(struct model_memory memory, const void *pbe);
void model_picture_close(struct model_picture *picture);

/* Gives R, G, B and A of each pixel, as stored: sRGB is not decoded. */
bool model_picture_read(struct model_picture *picture, unsigned layer, unsigned y, unsigned sample,
			double (*row)[4]);

/*
 * Gives the size and address of the memory that starts with a row: the row itself if the image is
 * linear, else a whole row of tiles, or nothing for a row inside one.
 */
size_t model_picture_span(const struct model_picture *picture, unsigned layer, unsigned y,
			  uint64_t *address);

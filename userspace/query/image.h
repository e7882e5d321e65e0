/* SPDX-License-Identifier: MIT */
/* Whatever can be shown as a picture: an attachment, a texture or a heat map. */
#pragma once

#include <math.h>

#include "capture/attachment.h"
#include "model/picture.h"
#include "query/call.h"

enum heat_kind {
	HEAT_OVERDRAW,
	HEAT_COST,
	HEAT_KINDS,
};

/* A count for each pixel of one layer of a render, up to the place. It is the cache's. */
const uint32_t *heat_measure(struct call *call, const struct place *place, enum heat_kind kind,
			     unsigned layer);

/* One sample of one layer of one level, open for reading. It holds until the next run. */
struct plane {
	unsigned width, height, layers, samples;
	unsigned layer, sample;
	bool is_integer, is_grey;
	double (*row)[4]; /* what plane_read() gives */

	const uint32_t *heat;
	struct model_picture *picture; /* NULL for a heat map */
	unsigned picture_layer;
};

struct image_choice {
	const char *name;
	enum moment moment;
	int level; /* negative for the first */
	unsigned layer, sample;
};

/* Reads the parameters `image`, `when`, `level`, `layer` and `sample`. */
struct image_choice call_image(struct call *call);

/* Runs to the place. Close it even if this fails. */
bool plane_open(struct call *call, struct place place, struct image_choice choice,
		struct plane *plane);
void plane_close(struct plane *plane);
bool plane_read(struct plane *plane, unsigned y, struct error *error);

/* Two NaNs are equal, and one is infinitely far from any number. */
static inline double value_distance(double a, double b)
{
	return a == b || (isnan(a) && isnan(b)) ? 0 : isnan(a - b) ? INFINITY : fabs(a - b);
}

struct render_image {
	struct attachment attachment;
	const char *name;
	bool is_discarded; /* a depth or stencil buffer that the render does not store */
};

#define MAX_RENDER_IMAGES (DECODE_MAX_TARGETS + 2)

/* Finds a render's attachments, in the memory that is held, and gives how many there are. */
unsigned render_images(struct call *call, const struct place *place,
		       struct render_image images[MAX_RENDER_IMAGES]);

/* The value of `image` that stands for a descriptor. */
void put_image_name(json_object *to, const char *key, const void *packed, bool is_pbe);
void put_image_format(json_object *to, const struct model_picture *picture);

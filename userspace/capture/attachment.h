/* SPDX-License-Identifier: MIT */
/* The images that a submit's renders store to, as pictures. */
#pragma once

#include "capture/picture.h"
#include "capture/reader.h"
#include "model/model.h"

/* Of all layers together. */
#define ATTACHMENT_MAX_PIXELS (1u << 26)

struct attachment {
	char name[48]; /* such as "render1-colour0" */
	struct g13_pbe_packed pbe;

	/* Depth and stencil have no descriptor, so `pbe` is made up, for their first layer. */
	unsigned layers;
	uint64_t layer_stride_B, metadata_stride_B;
};

typedef VEC(struct attachment) attachment_list;

attachment_list attachments_find(const struct submit *submit);

/* Describes a render's depth or stencil, but for its name, and gives whether it is stored. */
bool attachment_of_zls(const struct drm_asahi_cmd_render *render, bool is_stencil,
		       struct attachment *attachment);

/* The descriptor of one layer of depth or stencil, or that of all the layers of a colour. */
struct g13_pbe_packed attachment_layer(const struct attachment *attachment, unsigned layer);
bool attachment_is_compressed(const struct attachment *attachment);

/* Layers stand one below the other, and of several samples the first is shown. */
bool attachment_draw(const struct attachment *attachment, struct model_memory memory,
		     struct picture *picture, struct error *error);

struct attachment_difference {
	uint64_t pixels;
	unsigned x, y, layer; /* of the first */
	double largest;       /* in 255ths, or for an integer format in units */

	/* Recorded, replayed, and a mask: red past the tolerance, and yellow within it. */
	struct picture picture;
};

/* `tolerance` is in 255ths, or of a float above 1, in 255ths of it. Integers must be equal. */
bool attachment_compare(const struct attachment *attachment, struct model_memory recorded,
			struct model_memory replayed, double tolerance,
			struct attachment_difference *difference, struct error *error);

/* Names the memory of an attachment that could be compared, with the padding of its tiles. */
void attachment_visit_bytes(const struct attachment *attachment, const struct memory_vm *vm,
			    void (*visit)(const struct memory_vm *, uint64_t address,
					  size_t size_B));

/* The same three panels for a page of memory, with a pixel for each byte. */
struct picture picture_of_pages(const uint8_t *recorded, const uint8_t *replayed);

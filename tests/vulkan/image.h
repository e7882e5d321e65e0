/* SPDX-License-Identifier: MIT */
/* Two-dimensional images with optimal tiling, always in the general layout. */
#pragma once

#include "context.h"

/* Colours are words as R8G8B8A8_UNORM has them in memory. */
#define RGB(r, g, b) ((uint32_t)(r) | (uint32_t)(g) << 8 | (uint32_t)(b) << 16 | 0xffu << 24)
#define RED RGB(255, 0, 0)
#define GREEN RGB(0, 255, 0)
#define BLUE RGB(0, 0, 255)
#define BACKGROUND RGB(20, 40, 60)

struct image {
	/* Zero stands for R8G8B8A8_UNORM, TARGET_WIDTH x TARGET_HEIGHT, and otherwise 1. */
	VkFormat format;
	unsigned width, height, levels, layers, samples;
	bool storage;            /* which turns Honeykrisp's compression off */
	bool sparse;             /* the caller binds its blocks */
	const void *next;        /* extends the VkImageCreateInfo */
	const void *memory_next; /* and the VkMemoryAllocateInfo */

	VkImageAspectFlags aspects;
	VkImage handle;
	VkImageView view;
	VkDeviceMemory memory;
};

struct image image_create(struct context *context, struct image description);

/* Puts it at `index` of BINDING_TEXTURES, or if it is for storage at BINDING_IMAGE. */
void image_bind(struct context *context, const struct image *image, unsigned index);

VkClearColorValue colour_to_clear_value(uint32_t colour);
void image_clear(struct context *context, const struct image *image, unsigned level, unsigned layer,
		 VkClearColorValue value);
void image_write(struct context *context, const struct image *image, VkRect2D area,
		 const uint32_t *texels);

/* Records a copy, which is there after context_finish(). */
void *image_read(struct context *context, const struct image *image, VkImageSubresource part,
		 size_t texel_B);

/* Finishes, and compares each byte of each pixel of a four-byte colour image. */
void image_expect(struct context *context, const struct image *image,
		  uint32_t (*expected)(int x, int y), int tolerance);

static inline bool rect_contains(VkRect2D rect, int x, int y)
{
	return (unsigned)(x - rect.offset.x) < rect.extent.width &&
	       (unsigned)(y - rect.offset.y) < rect.extent.height;
}

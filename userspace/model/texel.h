/* SPDX-License-Identifier: MIT */
/* Pixel formats, for textures, images and format-converting memory accesses. */
#pragma once

#include "genxml/g13.h"

/* Floats or integers, as the format's type says. */
union texel {
	float f[4];
	uint32_t u[4];
};

struct texel_format {
	enum g13_channels channels;
	enum g13_channel_type type;
	uint8_t size_B;
	uint8_t widths[4]; /* in bits, from the lowest; 0 for a channel that is absent */
	uint8_t srgb_mask;
};

/* False for one that the model lacks. */
bool texel_format_init(struct texel_format *format, enum g13_channels channels,
		       enum g13_channel_type type, unsigned srgb_mask);

static inline bool texel_is_integer(const struct texel_format *format)
{
	return format->type == G13_CHANNEL_TYPE_UINT || format->type == G13_CHANNEL_TYPE_SINT;
}

/* Between memory and each channel's bits. */
void texel_split(const struct texel_format *format, const void *memory, uint32_t bits[4]);
void texel_join(const struct texel_format *format, const uint32_t bits[4], void *memory);

/* Between each channel's bits and its value. Absent channels read as 0, 0, 0, 1. */
union texel texel_decode(const struct texel_format *format, const uint32_t bits[4]);
void texel_encode(const struct texel_format *format, union texel texel, uint32_t bits[4]);

float srgb_to_linear(float encoded);
float linear_to_srgb(float linear);

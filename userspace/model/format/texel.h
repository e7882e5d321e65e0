/* SPDX-License-Identifier: MIT */
/* Pixel formats, for textures, images and format-converting memory accesses. */
#pragma once

#include "genxml/g13.h"
#include "model/core/wave.h"

/* Floats or integers, as the format's type says. */
union texel {
	float f[4];
	uint32_t u[4];
};

union lane_texels {
	lane_floats f[4];
	lane_bits u[4];
};

struct texel_format {
	enum g13_channels channels;
	enum g13_channel_type type;
	uint8_t size_B, block_width, block_height;

	/* In bits, from the lowest; 0 for a channel that is absent. With blocks, the border's. */
	uint8_t widths[4];
	uint8_t srgb_mask;
};

/* False for one that the model lacks. */
bool texel_format_init(struct texel_format *format, enum g13_channels channels,
		       enum g13_channel_type type, unsigned srgb_mask);

static inline bool texel_is_integer(const struct texel_format *format)
{
	return format->type == G13_CHANNEL_TYPE_UINT || format->type == G13_CHANNEL_TYPE_SINT;
}

/* The bits of a channel whose value is 1. */
static inline uint32_t texel_one(const struct texel_format *format)
{
	return texel_is_integer(format) ? 1 : float_bits(1);
}

static inline bool texel_has_blocks(const struct texel_format *format)
{
	return format->block_width > 1;
}

/* Between memory and each channel's bits. */
void texel_split(const struct texel_format *format, const void *memory, uint32_t bits[4]);
void texel_join(const struct texel_format *format, const uint32_t bits[4], void *memory);

/* Between each channel's bits and its value. Absent channels read as 0, 0, 0, 1. */
union texel texel_decode(const struct texel_format *format, const uint32_t bits[4]);
void texel_encode(const struct texel_format *format, union texel texel, uint32_t bits[4]);

/* From each lane's texel as it is in memory, in as many 32-bit words as it needs. */
void texel_decode_lanes(const struct texel_format *format, const lane_bits words[4],
			union lane_texels *out);

/* The inverse. */
void texel_encode_lanes(const struct texel_format *format, const union lane_texels *texels,
			lane_bits words[4]);

/* Gives the body a constant size, so that its copies are single moves. */
#define WITH_CONSTANT(size_B, ...)                                                                 \
	switch (size_B) {                                                                          \
		CONSTANT_CASE(size_B, 1, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 2, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 4, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 8, __VA_ARGS__)                                              \
		CONSTANT_CASE(size_B, 16, __VA_ARGS__)                                             \
	}
#define CONSTANT_CASE(name, value, ...)                                                            \
	case value: {                                                                              \
		const unsigned name = value;                                                       \
		__VA_ARGS__;                                                                       \
		break;                                                                             \
	}

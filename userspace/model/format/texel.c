// SPDX-License-Identifier: MIT
/*
 * Pixel formats. A texel's channels are packed from its lowest bit, and a descriptor's swizzle puts
 * them in the API's order. Conversions are assumed to be those of the Vulkan specification. Those
 * of 8-bit and 16-bit channels to floats are measured to be, on an M2 Max.
 */
#include "model/format/texel.h"

#include "model/format/srgb.h"

#define SMALL_EXPONENT_BITS 5
#define SHARED_MANTISSA_BITS 9
#define SHARED_BIAS 15

static const uint8_t channel_widths[][4] = {
	[G13_CHANNELS_R8] = { 8 },
	[G13_CHANNELS_R16] = { 16 },
	[G13_CHANNELS_R8G8] = { 8, 8 },
	[G13_CHANNELS_R5G6B5] = { 5, 6, 5 },
	[G13_CHANNELS_R4G4B4A4] = { 4, 4, 4, 4 },
	[G13_CHANNELS_A1R5G5B5] = { 1, 5, 5, 5 },
	[G13_CHANNELS_R5G5B5A1] = { 5, 5, 5, 1 },
	[G13_CHANNELS_R32] = { 32 },
	[G13_CHANNELS_R16G16] = { 16, 16 },
	[G13_CHANNELS_R11G11B10] = { 11, 11, 10 },
	[G13_CHANNELS_R10G10B10A2] = { 10, 10, 10, 2 },
	[G13_CHANNELS_R9G9B9E5] = { 9, 9, 9, 5 },
	[G13_CHANNELS_R8G8B8A8] = { 8, 8, 8, 8 },
	[G13_CHANNELS_R32G32] = { 32, 32 },
	[G13_CHANNELS_R16G16B16A16] = { 16, 16, 16, 16 },
	[G13_CHANNELS_R32G32B32A32] = { 32, 32, 32, 32 },
};

bool texel_format_init(struct texel_format *format, enum g13_channels channels,
		       enum g13_channel_type type, unsigned srgb_mask)
{
	if (channels >= ARRAY_SIZE(channel_widths))
		return false;

	const uint8_t *widths = channel_widths[channels];

	*format = (struct texel_format){
		.channels = channels,
		.type = type,
		.size_B = (widths[0] + widths[1] + widths[2] + widths[3]) / 8,
		.block_width = 1,
		.block_height = 1,
		.widths = { widths[0], widths[1], widths[2], widths[3] },
		.srgb_mask = srgb_mask,
	};

	switch (type) {
	case G13_CHANNEL_TYPE_UNORM:
		return srgb_mask ? widths[0] == 8 : widths[0] && widths[0] <= 16;
	case G13_CHANNEL_TYPE_SNORM:
		return widths[0] >= 8 && widths[0] <= 16;
	case G13_CHANNEL_TYPE_UINT:
	case G13_CHANNEL_TYPE_SINT:
		return widths[0];
	case G13_CHANNEL_TYPE_FLOAT:
		return widths[0] > 10 || channels == G13_CHANNELS_R9G9B9E5;
	default:
		return false;
	}
}

void texel_split(const struct texel_format *format, const void *memory, uint32_t bits[4])
{
	unsigned size_B = format->size_B;
	uint64_t word = 0;

	WITH_CONSTANT(size_B, memcpy(size_B > sizeof(word) ? (void *)bits : &word, memory, size_B));
	for (unsigned c = 0; size_B <= sizeof(word) && c < 4; c++) {
		bits[c] = word & (BIT(format->widths[c]) - 1);
		word >>= format->widths[c];
	}
}

void texel_join(const struct texel_format *format, const uint32_t bits[4], void *memory)
{
	uint64_t word = 0;

	if (format->size_B == 16) {
		memcpy(memory, bits, 16);
		return;
	}
	for (unsigned c = 4; c-- > 0;)
		word = word << format->widths[c] | (bits[c] & (BIT(format->widths[c]) - 1));
	if (format->size_B == 4)
		memcpy(memory, &word, 4);
	else
		memcpy(memory, &word, format->size_B);
}

static bool is_srgb(const struct texel_format *format, unsigned c)
{
	return format->type == G13_CHANNEL_TYPE_UNORM && format->srgb_mask >> c & 1;
}

static uint32_t absent_channel(const struct texel_format *format, unsigned c)
{
	return c < 3 ? 0 : texel_one(format);
}

INLINE uint32_t channel_decode(enum g13_channel_type type, unsigned width, uint32_t bits)
{
	switch (type) {
	case G13_CHANNEL_TYPE_UNORM:
		return float_bits(unorm_to_float(bits, width));
	case G13_CHANNEL_TYPE_SNORM:
		return float_bits(snorm_to_float(bits, width));
	case G13_CHANNEL_TYPE_SINT:
		return (int32_t)(bits << (32 - width)) >> (32 - width);
	case G13_CHANNEL_TYPE_FLOAT:
		return width == 32 ? bits :
		       width == 16 ? float_bits(half_to_float(bits)) :
				     float_bits(small_to_float(bits, width - SMALL_EXPONENT_BITS));
	default:
		return bits;
	}
}

INLINE uint32_t channel_encode(enum g13_channel_type type, unsigned width, uint32_t bits)
{
	int32_t most = BIT_MASK(width - 1);
	float value = bits_float(bits);

	switch (type) {
	case G13_CHANNEL_TYPE_UNORM:
		return float_to_unorm(value, width);
	case G13_CHANNEL_TYPE_SNORM:
		return float_to_snorm(value, width);
	case G13_CHANNEL_TYPE_SINT:
		return CLAMP((int32_t)bits, -most - 1, most);
	case G13_CHANNEL_TYPE_FLOAT:
		return width == 32 ? bits :
		       width == 16 ? float_to_half(value) :
				     float_to_unsigned_small(value, width - SMALL_EXPONENT_BITS);
	default:
		return MIN(bits, (uint32_t)BIT_MASK(width));
	}
}

INLINE float shared_exponent_decode(uint32_t mantissa, uint32_t exponent)
{
	return (int32_t)mantissa *
	       bits_float(((exponent - SHARED_BIAS - SHARED_MANTISSA_BITS) << FLOAT_MANTISSA_BITS) +
			  float_bits(1));
}

union texel texel_decode(const struct texel_format *format, const uint32_t bits[4])
{
	union texel texel;

	for (unsigned c = 0; c < 4; c++) {
		unsigned width = format->widths[c];

		if (format->channels == G13_CHANNELS_R9G9B9E5)
			texel.f[c] = c < 3 ? shared_exponent_decode(bits[c], bits[3]) : 1;
		else if (!width)
			texel.u[c] = absent_channel(format, c);
		else if (is_srgb(format, c))
			texel.f[c] = srgb_tables()->values[bits[c] & UINT8_MAX];
		else
			texel.u[c] = channel_decode(format->type, width, bits[c]);
	}
	return texel;
}

INLINE void channel_decode_lanes(enum g13_channel_type type, unsigned width, uint32_t *bits)
{
	foreach_lane(i)
		bits[i] = channel_decode(type, width, bits[i]);
}

VECTORISED void texel_decode_lanes(const struct texel_format *format, const lane_bits words[4],
				   union lane_texels *restrict out)
{
	/* The commonest format takes one pass. */
	if (format->channels == G13_CHANNELS_R8G8B8A8 && format->type == G13_CHANNEL_TYPE_UNORM &&
	    !format->srgb_mask) {
		for (unsigned c = 0; c < 4; c++)
			foreach_lane(i)
				out->f[c][i] = unorm_to_float(words[0][i] >> 8 * c & UINT8_MAX, 8);
		return;
	}

	for (unsigned c = 0, first = 0; c < 4; first += format->widths[c++]) {
		uint32_t mask = BIT_MASK(format->widths[c]), absent = absent_channel(format, c);

		foreach_lane(i)
			out->u[c][i] = mask ? words[first / 32][i] >> first % 32 & mask : absent;
	}

	if (format->channels == G13_CHANNELS_R9G9B9E5) {
		foreach_lane(i) {
			for (unsigned c = 0; c < 3; c++)
				out->f[c][i] = shared_exponent_decode(out->u[c][i], out->u[3][i]);
			out->f[3][i] = 1;
		}
		return;
	}

	/* Each call has a constant type, so that its loop vectorises. */
	for (unsigned c = 0; c < 4 && format->widths[c]; c++) {
		unsigned width = format->widths[c];

		if (is_srgb(format, c)) {
			const float *table = srgb_tables()->values;

			foreach_lane(i)
				out->f[c][i] = table[out->u[c][i] & UINT8_MAX];
		} else if (format->type == G13_CHANNEL_TYPE_UNORM) {
			channel_decode_lanes(G13_CHANNEL_TYPE_UNORM, width, out->u[c]);
		} else if (format->type == G13_CHANNEL_TYPE_SNORM) {
			channel_decode_lanes(G13_CHANNEL_TYPE_SNORM, width, out->u[c]);
		} else if (format->type == G13_CHANNEL_TYPE_SINT) {
			channel_decode_lanes(G13_CHANNEL_TYPE_SINT, width, out->u[c]);
		} else if (format->type == G13_CHANNEL_TYPE_FLOAT) {
			channel_decode_lanes(G13_CHANNEL_TYPE_FLOAT, width, out->u[c]);
		}
	}
}

/* As EXT_texture_shared_exponent defines it. */
static void encode_shared_exponent(union texel texel, uint32_t bits[4])
{
	float largest = 0x1p-16f;
	int exponent;

	for (unsigned c = 0; c < 3; c++) {
		texel.f[c] = float_clamp(texel.f[c], 0, 0x1.ffp15f);
		largest = MAX(largest, texel.f[c]);
	}
	if (roundf(ldexpf(frexpf(largest, &exponent), SHARED_MANTISSA_BITS)) ==
	    1 << SHARED_MANTISSA_BITS)
		exponent++;
	for (unsigned c = 0; c < 3; c++)
		bits[c] = roundf(ldexpf(texel.f[c], SHARED_MANTISSA_BITS - exponent));
	bits[3] = exponent + SHARED_BIAS;
}

void texel_encode(const struct texel_format *format, union texel texel, uint32_t bits[4])
{
	if (format->channels == G13_CHANNELS_R9G9B9E5) {
		encode_shared_exponent(texel, bits);
		return;
	}
	for (unsigned c = 0; c < 4; c++)
		bits[c] = !format->widths[c] ?
				  0 :
			  is_srgb(format, c) ?
				  float_to_srgb(srgb_tables(), texel.f[c]) :
				  channel_encode(format->type, format->widths[c], texel.u[c]);
}

INLINE void channel_encode_lanes(enum g13_channel_type type, unsigned width, unsigned shift,
				 const uint32_t *restrict values, uint32_t *restrict words)
{
	foreach_lane(i)
		words[i] |= (channel_encode(type, width, values[i]) & (uint32_t)BIT_MASK(width))
			    << shift;
}

VECTORISED void texel_encode_lanes(const struct texel_format *format,
				   const union lane_texels *texels, lane_bits words[4])
{
	for (unsigned w = 0; w * sizeof(uint32_t) < format->size_B; w++)
		foreach_lane(i)
			words[w][i] = 0;

	if (format->channels == G13_CHANNELS_R9G9B9E5 || format->srgb_mask) {
		foreach_lane(i) {
			uint32_t bits[4], memory[4] = { 0 };

			texel_encode(format,
				     (union texel){ .u = { texels->u[0][i], texels->u[1][i],
							   texels->u[2][i], texels->u[3][i] } },
				     bits);
			texel_join(format, bits, memory);
			for (unsigned w = 0; w < 4; w++)
				words[w][i] = memory[w];
		}
		return;
	}

	/* Each call has a constant type, so that its loop vectorises. */
	for (unsigned c = 0, first = 0; c < 4 && format->widths[c]; first += format->widths[c++]) {
		unsigned width = format->widths[c], shift = first % 32;
		const uint32_t *from = texels->u[c];
		uint32_t *to = words[first / 32];

		if (format->type == G13_CHANNEL_TYPE_UNORM)
			channel_encode_lanes(G13_CHANNEL_TYPE_UNORM, width, shift, from, to);
		else if (format->type == G13_CHANNEL_TYPE_SNORM)
			channel_encode_lanes(G13_CHANNEL_TYPE_SNORM, width, shift, from, to);
		else if (format->type == G13_CHANNEL_TYPE_SINT)
			channel_encode_lanes(G13_CHANNEL_TYPE_SINT, width, shift, from, to);
		else if (format->type == G13_CHANNEL_TYPE_FLOAT)
			channel_encode_lanes(G13_CHANNEL_TYPE_FLOAT, width, shift, from, to);
		else
			channel_encode_lanes(G13_CHANNEL_TYPE_UINT, width, shift, from, to);
	}
}

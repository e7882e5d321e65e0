// SPDX-License-Identifier: MIT
#include "model/texel.h"

#include "model/number.h"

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
		.widths = { widths[0], widths[1], widths[2], widths[3] },
		.srgb_mask = srgb_mask,
	};

	switch (type) {
	case G13_CHANNEL_TYPE_UNORM:
		return widths[0] && widths[0] <= 16;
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
	uint64_t word = 0;

	switch (format->size_B) {
	case 16:
		memcpy(bits, memory, 16);
		return;
	case 8:
		memcpy(&word, memory, 8);
		break;
	case 4:
		memcpy(&word, memory, 4);
		break;
	case 2:
		memcpy(&word, memory, 2);
		break;
	default:
		memcpy(&word, memory, 1);
	}
	for (unsigned c = 0; c < 4; c++) {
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

float srgb_to_linear(float encoded)
{
	return encoded <= 0.04045f ? encoded / 12.92f : powf((encoded + 0.055f) / 1.055f, 2.4f);
}

float linear_to_srgb(float linear)
{
	return linear <= 0.0031308f ? linear * 12.92f : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}

static uint32_t channel_decode(const struct texel_format *format, unsigned c, uint32_t bits)
{
	unsigned width = format->widths[c];

	switch (format->type) {
	case G13_CHANNEL_TYPE_UNORM:
		return float_bits(format->srgb_mask >> c & 1 ?
					  srgb_to_linear(unorm_to_float(bits, width)) :
					  unorm_to_float(bits, width));
	case G13_CHANNEL_TYPE_SNORM:
		return float_bits(snorm_to_float(bits, width));
	case G13_CHANNEL_TYPE_SINT:
		return sign_extend(bits, width);
	case G13_CHANNEL_TYPE_FLOAT:
		return width == 32 ? bits :
		       width == 16 ? float_bits(half_to_float(bits)) :
				     float_bits(small_to_float(bits, width - SMALL_EXPONENT_BITS));
	default:
		return bits;
	}
}

static uint32_t channel_encode(const struct texel_format *format, unsigned c, uint32_t bits)
{
	unsigned width = format->widths[c];
	int64_t limit = BIT(width - 1);
	float value = bits_float(bits);

	switch (format->type) {
	case G13_CHANNEL_TYPE_UNORM:
		return float_to_unorm(format->srgb_mask >> c & 1 ? linear_to_srgb(value) : value,
				      width);
	case G13_CHANNEL_TYPE_SNORM:
		return float_to_snorm(value, width);
	case G13_CHANNEL_TYPE_SINT:
		return CLAMP((int32_t)bits, -limit, limit - 1);
	case G13_CHANNEL_TYPE_FLOAT:
		return width == 32 ? bits :
		       width == 16 ? float_to_half(value) :
				     float_to_unsigned_small(value, width - SMALL_EXPONENT_BITS);
	default:
		return MIN(bits, 2 * limit - 1);
	}
}

union texel texel_decode(const struct texel_format *format, const uint32_t bits[4])
{
	union texel texel = { .u[3] = texel_is_integer(format) ? 1 : float_bits(1) };

	if (format->channels == G13_CHANNELS_R9G9B9E5) {
		for (unsigned c = 0; c < 3; c++)
			texel.f[c] =
				ldexpf(bits[c], (int)bits[3] - SHARED_BIAS - SHARED_MANTISSA_BITS);
		return texel;
	}
	for (unsigned c = 0; c < 4 && format->widths[c]; c++)
		texel.u[c] = channel_decode(format, c, bits[c]);
	return texel;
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
		bits[c] = format->widths[c] ? channel_encode(format, c, texel.u[c]) : 0;
}

/* SPDX-License-Identifier: MIT */
/* The number formats of shaders and images. No branches, so that loops over lanes vectorise. */
#pragma once

#include <math.h>

#include "util/float_formats.h"

/* NaN gives `low`. */
INLINE float float_clamp(float value, float low, float high)
{
	value = value > low ? value : low;
	return value < high ? value : high;
}

INLINE uint32_t float_to_unsigned_small(float value, unsigned mantissa)
{
	return float_to_small(value < 0 ? 0 : float_bits(value) & ~FLOAT_SIGN, mantissa);
}

/* For up to 16 bits. */
INLINE float unorm_to_float(uint32_t bits, unsigned width)
{
	return (int32_t)bits / (float)((1 << width) - 1);
}

INLINE float snorm_to_float(uint32_t bits, unsigned width)
{
	int32_t value = (int32_t)(bits << (32 - width)) >> (32 - width);

	return float_clamp(value / (float)((1 << (width - 1)) - 1), -1, 1);
}

INLINE uint32_t float_to_unorm(float value, unsigned width)
{
	return (int32_t)rintf(float_clamp(value, 0, 1) * ((1 << width) - 1));
}

INLINE uint32_t float_to_snorm(float value, unsigned width)
{
	float clamped = isnan(value) ? 0 : float_clamp(value, -1, 1);

	return (int32_t)rintf(clamped * ((1 << (width - 1)) - 1)) & ((1 << width) - 1);
}

INLINE unsigned log2_up(unsigned value)
{
	return value > 1 ? 32 - __builtin_clz(value - 1) : 0;
}

INLINE uint32_t spread_bits(uint32_t bits)
{
	bits &= 0xffff;
	bits = (bits | bits << 8) & 0x00ff00ff;
	bits = (bits | bits << 4) & 0x0f0f0f0f;
	bits = (bits | bits << 2) & 0x33333333;
	return (bits | bits << 1) & 0x55555555;
}

/* Undoes spread_bits(), for results of up to 8 bits. */
INLINE uint32_t gather_bits(uint32_t bits)
{
	bits &= 0x5555;
	bits = (bits | bits >> 1) & 0x3333;
	bits = (bits | bits >> 2) & 0x0f0f;
	return (bits | bits >> 4) & 0xff;
}

/* Morton order. */
INLINE uint32_t interleave(uint32_t x, uint32_t y)
{
	return spread_bits(x) | spread_bits(y) << 1;
}

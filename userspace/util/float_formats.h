/* SPDX-License-Identifier: MIT */
/*
 * G13's floats as bits, for the model and for the compiler's constants. No branches, so that the
 * model's loops over lanes vectorise.
 */
#pragma once

#include <math.h>

#include "util/macros.h"

#define INLINE static inline __attribute__((always_inline))

#define FLOAT_SIGN 0x80000000u
#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_NAN 0x7fc00000u
#define FLOAT_MANTISSA_BITS 23
#define HALF_SIGN 0x8000u
#define HALF_MANTISSA_BITS 10

INLINE uint32_t float_flush(uint32_t bits)
{
	return bits & FLOAT_INFINITY ? bits : bits & FLOAT_SIGN;
}

INLINE uint32_t float_result(float value)
{
	return isnan(value) ? FLOAT_NAN : float_bits(value);
}

/* A small float has no sign, 5 exponent bits with a bias of 15, and `mantissa` bits. */
#define SMALL_REBIAS ((127u - 15) << FLOAT_MANTISSA_BITS)

INLINE float small_to_float(uint32_t bits, unsigned mantissa)
{
	uint32_t wide = bits << (FLOAT_MANTISSA_BITS - mantissa), exponent = bits >> mantissa;
	float subnormal = (int32_t)bits * (0x1p-14f / (1 << mantissa));

	wide = exponent == 31 ? wide | FLOAT_INFINITY : wide + SMALL_REBIAS;
	return exponent ? bits_float(wide) : subnormal;
}

/* From the bits of a float's magnitude, rounding to nearest even. */
INLINE uint32_t float_to_small(uint32_t bits, unsigned mantissa)
{
	unsigned dropped = FLOAT_MANTISSA_BITS - mantissa;
	uint32_t infinity = 31u << mantissa;

	/* Adding a float whose last bit is worth the smallest subnormal does the rounding. */
	float aligner = 0x1p-14f * (1 << dropped);
	uint32_t subnormal = float_bits(bits_float(bits) + aligner) - float_bits(aligner);
	uint32_t normal =
		(bits - SMALL_REBIAS + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >>
		dropped;
	uint32_t finite = bits < float_bits(0x1p-14f) ? subnormal : MIN(normal, infinity);

	return bits > FLOAT_INFINITY ? infinity | 1u << (mantissa - 1) : finite;
}

INLINE float half_to_float(uint32_t half)
{
	return bits_float(float_bits(small_to_float(half & (HALF_SIGN - 1), HALF_MANTISSA_BITS)) |
			  (half & HALF_SIGN) << 16);
}

INLINE uint32_t float_to_half(float value)
{
	uint32_t bits = float_result(value);

	return float_to_small(bits & ~FLOAT_SIGN, HALF_MANTISSA_BITS) | (bits & FLOAT_SIGN) >> 16;
}

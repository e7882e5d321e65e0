/* SPDX-License-Identifier: MIT */
/*
 * Fused multiply-adds and integer conversions, for one lane. They expect the host to flush
 * subnormals, as float_mode.h arranges. docs/arithmetic.md gives the evidence for each rule.
 */
#pragma once

#include "model/format/number.h"

#define FLOAT_LEAST_NORMAL 0x1p-126f

/*
 * A result is flushed if its exact value is subnormal, even if it would round up to the least
 * normal (measured on an M2 Max). Doubles hold enough bits to tell which side of that it lies on.
 */
INLINE float flush_if_rounded_up(float rounded, float a, float b, float c)
{
	double lost = (double)a * b + ((double)c - rounded);

	return ((fabsf(rounded) == FLOAT_LEAST_NORMAL) & (lost * rounded < 0)) ? 0 * rounded :
										 rounded;
}

INLINE float float_fma(float a, float b, float c)
{
	return flush_if_rounded_up(fmaf(a, b, c), a, b, c);
}

/*
 * For a result that is then rounded to a half. The product of halves is exact, and the sum is
 * rounded to odd, so that in effect it rounds once.
 */
INLINE float half_fma(float a, float b, float c)
{
	float product = a * b, sum = product + c, from_c = sum - product;
	float lost = (product - (sum - from_c)) + (c - from_c);
	uint32_t bits = float_bits(sum), shrink = (bits ^ float_bits(lost)) >> 31;

	return bits_float(fabsf(lost) > 0 ? (bits - shrink) | 1 : bits);
}

/* Truncates and saturates, turns NaN into 0, and zero-extends even a negative result. */
INLINE uint32_t float_to_integer(float value, unsigned width, bool is_signed)
{
	uint32_t mask = UINT32_MAX >> (32 - width), largest = mask >> is_signed;
	float end = bits_float(float_bits(1) + ((width - is_signed) << FLOAT_MANTISSA_BITS));
	float clamped = float_clamp(value, is_signed ? -end : 0, bits_float(float_bits(end) - 1));
	uint32_t bits = (int32_t)(clamped >= 0x1p31f ? clamped - 0x1p32f : clamped);

	return isnan(value) ? 0 : value >= end ? largest : bits & mask;
}

/* Rounds to nearest even, from the low `width` bits. */
INLINE float integer_to_float(uint32_t bits, unsigned width, bool is_signed)
{
	unsigned unused = 32 - width;

	return is_signed ? (float)((int32_t)(bits << unused) >> unused) :
			   (float)(bits << unused >> unused);
}

/*
 * Rounds toward zero, to `mantissa` bits. The exponent is not limited, so 65,536 still becomes an
 * infinite half, where IEEE 754 gives the largest finite one.
 */
INLINE float integer_to_float_truncated(uint32_t bits, unsigned width, bool is_signed,
					unsigned mantissa)
{
	unsigned unused = 32 - width;
	float nearest = integer_to_float(bits, width, is_signed);
	double exact = is_signed ? (double)((int32_t)(bits << unused) >> unused) :
				   (double)(bits << unused >> unused);
	uint32_t truncated = float_bits(nearest) - (fabsf(nearest) > fabs(exact));

	return bits_float(truncated & UINT32_MAX << (FLOAT_MANTISSA_BITS - mantissa));
}

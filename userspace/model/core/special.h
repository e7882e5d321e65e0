/* SPDX-License-Identifier: MIT */
/*
 * The special functions, for one lane: rcp, rsqrt, log2, exp2 and the two steps of a sine.
 *
 * How the hardware reduces each argument and builds the result is measured, and is followed
 * exactly. In between, it approximates a function of the mantissa with coefficients that are not
 * published. So each function here takes the true value, adds the bias that the hardware is
 * measured to have, and rounds as the hardware does. The bias is fitted to published counts of
 * errors, except in those 64ths of the range where a published value shows it to be otherwise. An
 * unpublished value can still be one unit off; docs/arithmetic.md says how often.
 *
 * There are no branches, tables or calls of libm, so the loops over lanes vectorise, and every host
 * gives the same bits. They expect the host to flush subnormals.
 */
#pragma once

#include "model/format/number.h"

#define FRACTION_MASK ((1 << FLOAT_MANTISSA_BITS) - 1)
#define FRACTION_ONE (1 << FLOAT_MANTISSA_BITS)

/* The first two entries of the sine's table lack the bias of the rest. */
#define UNBIASED_FRACTIONS 2

INLINE int32_t sixty_fourth(uint32_t fraction)
{
	return (fraction & FRACTION_MASK) >> (FLOAT_MANTISSA_BITS - 6);
}

/* Unbiased, and still in its place. */
INLINE int32_t exponent_of(float x)
{
	return (int32_t)(float_bits(x) & FLOAT_INFINITY) - (int32_t)float_bits(1);
}

/* The magnitude, up to a limit, truncated to 23 fraction bits. */
INLINE int32_t to_fixed(float x, float limit)
{
	return bits_float(MIN(float_bits(x) & ~FLOAT_SIGN, float_bits(limit))) * FRACTION_ONE;
}

/* Within 0.75 ulp. It is one ulp above the correctly rounded result for 19% of mantissas. */
INLINE float special_rcp(float x)
{
	int32_t part = sixty_fourth(float_bits(x));
	float m = bits_float(float_bits(1) | (float_bits(x) & FRACTION_MASK)), y = 1 / m;
	float bias = ((part == 47) | (part == 63)) ? 0.2497f : 0.0618f + 0.087f * m;
	float biased = y + (fmaf(-m, y, 1) * y + bias * 0x1p-24f);
	int32_t bits = float_bits(biased) - exponent_of(x);
	float magnitude = x == 0 ? INFINITY : bits < FRACTION_ONE ? 0 : bits_float(bits);

	return isnan(x) ? x : copysignf(magnitude, x);
}

/*
 * It is one ulp above the correctly rounded result for 20% of mantissas. The hardware is below it
 * for four, which this misses.
 */
INLINE float special_rsqrt(float x)
{
	int32_t odd = exponent_of(x) & FRACTION_ONE;
	float m = bits_float((float_bits(1) + odd) | (float_bits(x) & FRACTION_MASK));
	float y = 1 / sqrtf(m), root = m * y;
	float residual = fmaf(-root, y, 1) - fmaf(m, y, -root) * y;
	float biased = y + (residual * y * 0.5f + 0.1981f * 0x1p-24f);
	float result = bits_float(float_bits(biased) - ((exponent_of(x) - odd) >> 1));

	return x == 0 ? copysignf(INFINITY, x) : x == INFINITY ? 0 : x > 0 ? result : NAN;
}

/* x times this is sqrt(x), also at zero and infinity. */
INLINE float special_rsqrt_finite(float x)
{
	return special_rsqrt(((x == 0) | (x == INFINITY)) ? 1 : x);
}

/* log2(1 + fraction / 2^23) * 2^23, rounded down. */
INLINE int32_t log2_fraction(int32_t fraction)
{
	double m = 1 + fraction * 0x1p-23, t = (m - M_SQRT2) / (m + M_SQRT2), t2 = t * t;
	double series = 1 + t2 * (1. / 3 + t2 * (1. / 5 + t2 * (1. / 7 + t2 * (1. / 9 + t2 / 11))));
	float near_one = 0.6f - fraction * 0x1p-14f, falling = 0.3f - fraction * 0x1.4p-20f;
	float bias = float_clamp(MAX(near_one, falling), -0.35f, 1);

	return (0.5 + 2 * M_LOG2E * t * series) * FRACTION_ONE + bias;
}

/*
 * The exponent plus a fraction of 23 bits, truncated. So the error is absolute, 2^-22, and near 1
 * it is hundreds of ulps. A negative result is made with a ones' complement, and is one unit high.
 */
INLINE float special_log2(float x)
{
	int32_t fraction = float_bits(x) & FRACTION_MASK, exponent = exponent_of(x);
	int32_t sum = exponent + log2_fraction(fraction) + ((exponent < 0) & (fraction != 0));
	int32_t magnitude = sum < 0 ? -sum : sum;
	float nearest = magnitude;
	float truncated = bits_float(float_bits(nearest) - ((int32_t)nearest > magnitude));
	float result = truncated * (sum < 0 ? -0x1p-23f : 0x1p-23f);

	return x == 0 ? -INFINITY : x == INFINITY ? x : x > 0 ? result : NAN;
}

/* 2^(fraction / 2^23) * 2^23, rounded down. */
INLINE int32_t exp2_fraction(int32_t fraction)
{
	double x = (fraction - (FRACTION_ONE >> 1)) * (M_LN2 / FRACTION_ONE), sum = 1;

	for (int n = 8; n > 0; n--)
		sum = 1 + sum * (x * (1. / n));
	return sum * (M_SQRT2 * FRACTION_ONE) + 0.2;
}

/*
 * The argument is truncated to 23 fraction bits, and a negative one is made with a ones'
 * complement. So exp2(1) is 2, but exp2(-1) is two ulps under a half.
 */
INLINE float special_exp2(float x)
{
	int32_t magnitude = to_fixed(x, 128);
	int32_t fixed = ((x < 0) & (magnitude != 0)) ? ~magnitude : magnitude;
	int32_t bits = (fixed & ~FRACTION_MASK) + (int32_t)float_bits(0.5f) +
		       exp2_fraction(fixed & FRACTION_MASK);

	return isnan(x) ? x : bits < FRACTION_ONE ? 0 : bits_float(bits);
}

/* A sine is t * sin_ratio(t), where t is this, of an angle in quadrants. It is exact. */
INLINE float special_sin_fold(float x)
{
	float angle = fabsf(x), t = angle <= 1 ? angle : angle <= 3 ? 2 - angle : angle - 4;
	float result = ((angle == 0) | (angle == 4)) ? 0 : x < 0 ? -t : t;

	return angle <= 4 ? result : NAN;
}

/* sin(t * pi / 2) / t, of |t| truncated to 23 fraction bits. */
INLINE float special_sin_ratio(float t)
{
	int32_t fraction = to_fixed(t, 1);
	int32_t part = sixty_fourth(fraction);
	uint32_t low = (part == 0) + (part == 12) + (part == 29);
	uint32_t high = (part == 16) + (part == 24) + (part == 32);
	int32_t twentieths = -5 - 4 * low + 3 * high + 19 * (fraction < UNBIASED_FRACTIONS);
	double x = fraction * (M_PI_2 / FRACTION_ONE), x2 = x * x, sum = 1;

	for (int n = 12; n > 0; n -= 2)
		sum = 1 - sum * (x2 * (1. / (n * (n + 1))));

	int32_t fixed = sum * (M_PI_2 * FRACTION_ONE) + twentieths * 0.05;

	return fabsf(t) <= 1 ? MAX(fixed, FRACTION_ONE) * 0x1p-23f : NAN;
}

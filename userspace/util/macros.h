/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define ALIGN_UP(n, a) (DIV_ROUND_UP(n, a) * (a))
#define CLAMP(x, lo, hi) MIN(MAX(x, lo), hi)
#define BIT(n) (UINT64_C(1) << (n))
#define BIT_MASK(n) ((BIT((n)&63) - 1) | -(uint64_t)((n) >= 64))

#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/* Declares `bit` and runs the body for each set bit of `mask`, lowest first. */
#define foreach_bit(bit, mask)                                                                     \
	for (uint64_t bit##_left = (mask), bit;                                                    \
	     bit##_left && (bit = __builtin_ctzll(bit##_left), true);                              \
	     bit##_left &= bit##_left - 1)

static inline uint32_t float_bits(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static inline float bits_float(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* SPDX-License-Identifier: MIT */
/*
 * 8-bit sRGB. A code decodes to the nearest 4095th of its exact value (measured on an M1 for loads,
 * and on an M2 Max for textures). A value is assumed to encode to the nearest code. Both go through
 * tables, so neither depends on the last bits of the host's powf().
 */
#pragma once

#include "model/format/number.h"

#define SRGB_LINEAR_BITS 12
#define SRGB_LINEAR_MAX ((1 << SRGB_LINEAR_BITS) - 1)

struct srgb_tables {
	int32_t levels[UINT8_MAX + 1]; /* of each code, in 4095ths */
	float values[UINT8_MAX + 1];

	float limits[UINT8_MAX + 1];        /* where the next code starts */
	uint8_t codes[SRGB_LINEAR_MAX + 1]; /* of each 4095th; the next is at most one code on */
};

const struct srgb_tables *srgb_tables(void);

INLINE uint32_t float_to_srgb(const struct srgb_tables *tables, float value)
{
	float clamped = float_clamp(value, 0, 1);
	uint32_t code = tables->codes[(int32_t)(clamped * SRGB_LINEAR_MAX)];

	return code + (clamped >= tables->limits[code]);
}

// SPDX-License-Identifier: MIT
#include "model/format/srgb.h"

#include <pthread.h>

static struct srgb_tables tables;

static double to_linear(double code)
{
	double encoded = code / UINT8_MAX;

	return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

static void fill_tables(void)
{
	for (unsigned code = 0; code <= UINT8_MAX; code++) {
		tables.levels[code] = lround(to_linear(code) * SRGB_LINEAR_MAX);
		tables.values[code] = unorm_to_float(tables.levels[code], SRGB_LINEAR_BITS);
		tables.limits[code] = to_linear(code + 0.5);
	}

	/* A little low, since the product that indexes this may round up. */
	for (unsigned level = 0, code = 0; level <= SRGB_LINEAR_MAX; level++) {
		code += level - 0.01f >= tables.limits[code] * SRGB_LINEAR_MAX;
		tables.codes[level] = code;
	}
}

const struct srgb_tables *srgb_tables(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_tables);
	return &tables;
}

/* SPDX-License-Identifier: MIT */
/* libsquish and astcenc, whose headers are C++. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum astc_profile {
	ASTC_LDR,
	ASTC_SRGB,
	ASTC_HDR,
	ASTC_PROFILES
};

/* `number` is 1, 2 or 3, for BC1 to BC3. */
void s3tc_decode(const uint8_t *block, unsigned number, uint8_t texels[16][4]);

/* For one thread. NULL if the build has no astcenc, or if that refuses. */
struct astc_decoder *astc_create(enum astc_profile profile, unsigned width, unsigned height);
void astc_destroy(struct astc_decoder *decoder);

/* Gives RGBA rows, with NaN for an illegal block. It does not convert from sRGB. */
void astc_decode(struct astc_decoder *decoder, const uint8_t *block, float *texels);

#ifdef __cplusplus
}
#endif

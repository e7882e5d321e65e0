/* SPDX-License-Identifier: MIT */
/* Block-compressed formats: BC1 to BC7, ETC2, EAC and ASTC. Texels come row by row. */
#pragma once

#include "model/format/texel.h"

#define BLOCK_MAX_B 16
#define BLOCK_MAX_TEXELS (12 * 12)

/* False if the format is not one of these. */
bool block_format_init(struct texel_format *format, enum g13_channels channels,
		       enum g13_channel_type type, unsigned srgb_mask);

/*
 * Gives linear RGBA, which holds until the worker's next call. The worker keeps decoded blocks,
 * and finds them by their bytes.
 */
const union texel *block_decode(struct worker *worker, const struct texel_format *format,
				const uint8_t *block);
void block_cache_destroy(struct block_cache *cache);

/* From 4 to 8 bits, to 8. */
static inline uint8_t block_widen(unsigned value, unsigned width)
{
	return value << (8 - width) | value >> (2 * width - 8);
}

void block_decode_bc6h(const uint8_t *block, bool is_signed, union texel texels[16]);
void block_decode_bc7(const uint8_t *block, uint8_t texels[16][4]);
void block_decode_etc2(const uint8_t *block, bool punch_through, uint8_t texels[16][4]);

/* These two set one channel. */
void block_decode_eac_alpha(const uint8_t *block, uint8_t texels[16][4]);
void block_decode_eac(const uint8_t *block, bool is_signed, unsigned channel,
		      union texel texels[16]);

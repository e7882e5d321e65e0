// SPDX-License-Identifier: MIT
/*
 * The hardware decodes BC, ETC2 and ASTC blocks itself. They are assumed to decode as the Khronos
 * Data Format Specification says.
 *
 * libsquish decodes BC1 to BC3, and astcenc ASTC. The other decoders are our own, because Debian
 * has no library that offers them; docs/textures.md says what was looked at. A block costs far more
 * to decode than to sample, so each worker keeps the ones that it has decoded.
 */
#include "model/format/block.h"

#include <xxhash.h>

#include "model/format/block_libraries.h"
#include "model/format/srgb.h"
#include "util/alloc.h"

#define CACHED_BLOCKS_LOG2 9
#define HALF_BLOCK_B 8
#define ASTC_SIZES (G13_CHANNELS_ASTC_12X12 - G13_CHANNELS_ASTC_4X4 + 1)

#define UNORM BIT(G13_CHANNEL_TYPE_UNORM)
#define SNORM BIT(G13_CHANNEL_TYPE_SNORM)
#define FLOAT BIT(G13_CHANNEL_TYPE_FLOAT)
#define ASTC(w, h) [G13_CHANNELS_ASTC_##w##X##h] = { w, h, 16, UNORM | FLOAT, { 8, 8, 8, 8 } }

static const struct block_format {
	uint8_t width, height, size_B, types;
	uint8_t border_widths[4];
} formats[] = {
	[G13_CHANNELS_BC1] = { 4, 4, 8, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_BC2] = { 4, 4, 16, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_BC3] = { 4, 4, 16, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_BC4] = { 4, 4, 8, UNORM | SNORM, { 14 } },
	[G13_CHANNELS_BC5] = { 4, 4, 16, UNORM | SNORM, { 14, 14 } },
	[G13_CHANNELS_BC6H_SIGNED] = { 4, 4, 16, FLOAT, { 16, 16, 16 } },
	[G13_CHANNELS_BC6H_UNSIGNED] = { 4, 4, 16, FLOAT, { 16, 16, 16 } },
	[G13_CHANNELS_BC7] = { 4, 4, 16, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_ETC2_RGB8] = { 4, 4, 8, UNORM, { 8, 8, 8 } },
	[G13_CHANNELS_ETC2_RGBA8] = { 4, 4, 16, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_ETC2_RGB8A1] = { 4, 4, 8, UNORM, { 8, 8, 8, 8 } },
	[G13_CHANNELS_EAC_R11] = { 4, 4, 8, UNORM | SNORM, { 11 } },
	[G13_CHANNELS_EAC_RG11] = { 4, 4, 16, UNORM | SNORM, { 11, 11 } },
	ASTC(4, 4),
	ASTC(5, 4),
	ASTC(5, 5),
	ASTC(6, 5),
	ASTC(6, 6),
	ASTC(8, 5),
	ASTC(8, 6),
	ASTC(8, 8),
	ASTC(10, 5),
	ASTC(10, 6),
	ASTC(10, 8),
	ASTC(10, 10),
	ASTC(12, 10),
	ASTC(12, 12),
};

struct block_cache {
	struct block_key {
		uint64_t bytes[BLOCK_MAX_B / sizeof(uint64_t)];
		uint64_t format; /* 0 if the entry is empty */
	} keys[1 << CACHED_BLOCKS_LOG2];
	union texel texels[1 << CACHED_BLOCKS_LOG2][BLOCK_MAX_TEXELS];
	struct astc_decoder *astc[ASTC_PROFILES][ASTC_SIZES];
};

bool block_format_init(struct texel_format *format, enum g13_channels channels,
		       enum g13_channel_type type, unsigned srgb_mask)
{
	if (channels >= ARRAY_SIZE(formats) || !(formats[channels].types & BIT(type)))
		return false;

	*format = (struct texel_format){
		.channels = channels,
		.type = type,
		.size_B = formats[channels].size_B,
		.block_width = formats[channels].width,
		.block_height = formats[channels].height,
		.srgb_mask = type == G13_CHANNEL_TYPE_UNORM ? srgb_mask : 0,
	};
	memcpy(format->widths, formats[channels].border_widths, sizeof(format->widths));
	return true;
}

/* One channel of BC4 or BC5. libsquish decodes neither. */
static void decode_rgtc(const uint8_t *block, bool is_signed, unsigned channel,
			union texel texels[16])
{
	float ramp[8] = { [6] = is_signed ? -1 : 0, [7] = 1 };
	int steps = (is_signed ? (int8_t)block[0] > (int8_t)block[1] : block[0] > block[1]) ? 7 : 5;
	uint64_t word;

	for (unsigned i = 0; i < 2; i++)
		ramp[i] = is_signed ? snorm_to_float(block[i], 8) : unorm_to_float(block[i], 8);
	for (int i = 1; i < steps; i++)
		ramp[i + 1] = ((steps - i) * ramp[0] + i * ramp[1]) / steps;

	memcpy(&word, block, sizeof(word));
	for (unsigned i = 0; i < 16; i++)
		texels[i].f[channel] = ramp[word >> (16 + 3 * i) & 7];
}

static void decode_channels(const struct texel_format *format, const uint8_t *block,
			    typeof(decode_rgtc) decode_channel, union texel texels[16])
{
	for (unsigned i = 0; i < 16; i++)
		texels[i] = (union texel){ .f[3] = 1 };
	for (unsigned c = 0; c < format->size_B / HALF_BLOCK_B; c++)
		decode_channel(block + c * HALF_BLOCK_B, format->type == G13_CHANNEL_TYPE_SNORM, c,
			       texels);
}

static void decode_astc(struct worker *worker, const struct texel_format *format,
			const uint8_t *block, union texel *texels)
{
	enum astc_profile profile = format->type == G13_CHANNEL_TYPE_FLOAT ? ASTC_HDR :
				    format->srgb_mask                      ? ASTC_SRGB :
									     ASTC_LDR;
	struct astc_decoder **decoder =
		&worker->blocks->astc[profile][format->channels - G13_CHANNELS_ASTC_4X4];

	if (!*decoder)
		*decoder = astc_create(profile, format->block_width, format->block_height);
	if (!*decoder)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "ASTC, in a build without a working astcenc library");

	astc_decode(*decoder, block, texels->f);
	for (int i = 0; i < format->block_width * format->block_height; i++) {
		if (profile != ASTC_HDR && isnan(texels[i].f[0]))
			texels[i] = (union texel){ .f = { 1, 0, 1, 1 } };

		/* sRGB takes the top 8 bits of a 16-bit result. */
		foreach_bit(c, format->srgb_mask)
			texels[i].f[c] =
				srgb_tables()
					->values[(int)float_clamp(texels[i].f[c] * 256, 0, 255)];
	}
}

static void decode(struct worker *worker, const struct texel_format *format, const uint8_t *block,
		   union texel *texels)
{
	const float *srgb = srgb_tables()->values;
	uint8_t bytes[16][4];

	switch (format->channels) {
	case G13_CHANNELS_BC1 ... G13_CHANNELS_BC3:
		s3tc_decode(block, 1 + format->channels - G13_CHANNELS_BC1, bytes);
		break;
	case G13_CHANNELS_BC7:
		block_decode_bc7(block, bytes);
		break;
	case G13_CHANNELS_ETC2_RGB8:
	case G13_CHANNELS_ETC2_RGB8A1:
		block_decode_etc2(block, format->channels == G13_CHANNELS_ETC2_RGB8A1, bytes);
		break;
	case G13_CHANNELS_ETC2_RGBA8:
		block_decode_etc2(block + HALF_BLOCK_B, false, bytes);
		block_decode_eac_alpha(block, bytes);
		break;
	case G13_CHANNELS_BC4:
	case G13_CHANNELS_BC5:
		decode_channels(format, block, decode_rgtc, texels);
		return;
	case G13_CHANNELS_EAC_R11:
	case G13_CHANNELS_EAC_RG11:
		decode_channels(format, block, block_decode_eac, texels);
		return;
	case G13_CHANNELS_BC6H_SIGNED:
	case G13_CHANNELS_BC6H_UNSIGNED:
		block_decode_bc6h(block, format->channels == G13_CHANNELS_BC6H_SIGNED, texels);
		return;
	default:
		decode_astc(worker, format, block, texels);
		return;
	}

	for (unsigned i = 0; i < 16; i++)
		for (unsigned c = 0; c < 4; c++)
			texels[i].f[c] = format->srgb_mask >> c & 1 ?
						 srgb[bytes[i][c]] :
						 unorm_to_float(bytes[i][c], 8);
}

const union texel *block_decode(struct worker *worker, const struct texel_format *format,
				const uint8_t *block)
{

	struct block_key key = {
		.format = format->channels << 16 | format->type << 8 | format->srgb_mask,
	};

	memcpy(&key.bytes[0], block, HALF_BLOCK_B);
	if (format->size_B > HALF_BLOCK_B)
		memcpy(&key.bytes[1], block + HALF_BLOCK_B, HALF_BLOCK_B);
	if (!worker->blocks)
		worker->blocks = xcalloc(1, sizeof(*worker->blocks));

	struct block_cache *cache = worker->blocks;
	unsigned slot = XXH3_64bits(key.bytes, sizeof(key.bytes)) >> (64 - CACHED_BLOCKS_LOG2);

	/* Decoding the copy keeps the entry true even if the client is writing to the block. */
	if (memcmp(&cache->keys[slot], &key, sizeof(key)) != 0) {
		decode(worker, format, (const uint8_t *)key.bytes, cache->texels[slot]);
		cache->keys[slot] = key;
	}
	return cache->texels[slot];
}

void block_cache_destroy(struct block_cache *cache)
{
	for (unsigned profile = 0; cache && profile < ASTC_PROFILES; profile++)
		for (unsigned size = 0; size < ASTC_SIZES; size++)
			astc_destroy(cache->astc[profile][size]);
	free(cache);
}

// SPDX-License-Identifier: MIT
/* ETC2 and EAC. A block is a big-endian 64-bit word, and numbers its texels down the columns. */
#include <endian.h>

#include "model/format/block.h"

#define DIFFERENTIAL_BIT 33 /* with punch-through alpha, it means opaque */
#define FLIP_BIT 32
#define TRANSPARENT_INDEX 2

struct colour {
	int c[3];
};

static uint64_t load(const uint8_t *block)
{
	uint64_t word;

	memcpy(&word, block, sizeof(word));
	return be64toh(word);
}

static int field(uint64_t word, unsigned high, unsigned low)
{
	return word >> low & BIT_MASK(high - low + 1);
}

static unsigned transposed(unsigned texel)
{
	return texel % 4 * 4 + texel / 4;
}

static unsigned colour_index(uint64_t word, unsigned texel)
{
	unsigned bit = transposed(texel);

	return (word >> (16 + bit) & 1) << 1 | (word >> bit & 1);
}

static struct colour rgb444(int r, int g, int b)
{
	return (struct colour){ { block_widen(r, 4), block_widen(g, 4), block_widen(b, 4) } };
}

static struct colour rgb676(int r, int g, int b)
{
	return (struct colour){ { block_widen(r, 6), block_widen(g, 7), block_widen(b, 6) } };
}

static void paint(uint8_t texel[4], struct colour colour, int brighten)
{
	for (unsigned c = 0; c < 3; c++)
		texel[c] = CLAMP(colour.c[c] + brighten, 0, UINT8_MAX);
	texel[3] = UINT8_MAX;
}

/* ETC1's two modes: each half of the block has a colour and a row of modifiers. */
static void decode_halves(uint64_t word, const struct colour bases[2], bool opaque,
			  uint8_t texels[16][4])
{
	static const uint8_t modifiers[8][2] = { { 2, 8 },   { 5, 17 },  { 9, 29 },   { 13, 42 },
						 { 18, 60 }, { 24, 80 }, { 33, 106 }, { 47, 183 } };

	for (unsigned i = 0; i < 16; i++) {
		unsigned half = (word >> FLIP_BIT & 1 ? i / 4 : i % 4) / 2;
		unsigned row = half ? field(word, 36, 34) : field(word, 39, 37);
		unsigned index = colour_index(word, i);
		int modifier = opaque || index % 2 ? modifiers[row][index % 2] : 0;

		paint(texels[i], bases[half], index / 2 ? -modifier : modifier);
	}
}

static const uint8_t distances[8] = { 3, 6, 11, 16, 23, 32, 41, 64 };

static void decode_t(uint64_t word, uint8_t texels[16][4])
{
	struct colour lone = rgb444(field(word, 60, 59) << 2 | field(word, 57, 56),
				    field(word, 55, 52), field(word, 51, 48));
	struct colour centre =
		rgb444(field(word, 47, 44), field(word, 43, 40), field(word, 39, 36));
	int distance = distances[field(word, 35, 34) << 1 | field(word, 32, 32)];

	for (unsigned i = 0; i < 16; i++) {
		int index = colour_index(word, i);

		paint(texels[i], index ? centre : lone, index ? (2 - index) * distance : 0);
	}
}

static void decode_h(uint64_t word, uint8_t texels[16][4])
{
	int packed[2] = { field(word, 62, 56) << 5 | field(word, 52, 51) << 3 | field(word, 49, 47),
			  field(word, 46, 35) };

	/* The order of the two colours carries one more bit. */
	int distance = distances[field(word, 34, 34) << 2 | field(word, 32, 32) << 1 |
				 (packed[0] >= packed[1])];

	for (unsigned i = 0; i < 16; i++) {
		unsigned index = colour_index(word, i);
		int rgb = packed[index / 2];

		paint(texels[i], rgb444(field(rgb, 11, 8), field(rgb, 7, 4), field(rgb, 3, 0)),
		      index % 2 ? -distance : distance);
	}
}

static void decode_planar(uint64_t word, uint8_t texels[16][4])
{
	struct colour origin =
		rgb676(field(word, 62, 57), field(word, 56, 56) << 6 | field(word, 54, 49),
		       field(word, 48, 48) << 5 | field(word, 44, 43) << 3 | field(word, 41, 39));
	struct colour right = rgb676(field(word, 38, 34) << 1 | field(word, 32, 32),
				     field(word, 31, 25), field(word, 24, 19));
	struct colour below = rgb676(field(word, 18, 13), field(word, 12, 6), field(word, 5, 0));

	for (int i = 0; i < 16; i++) {
		struct colour colour = origin;

		for (unsigned c = 0; c < 3; c++)
			colour.c[c] += (i % 4 * (right.c[c] - origin.c[c]) +
					i / 4 * (below.c[c] - origin.c[c]) + 2) >>
				       2;
		paint(texels[i], colour, 0);
	}
}

void block_decode_etc2(const uint8_t *block, bool punch_through, uint8_t texels[16][4])
{
	uint64_t word = load(block);
	bool differential = punch_through || word >> DIFFERENTIAL_BIT & 1;
	bool opaque = !punch_through || word >> DIFFERENTIAL_BIT & 1;
	bool overflows[3] = { false };
	struct colour bases[2];

	for (unsigned c = 0; c < 3; c++) {
		int first = differential ? block[c] >> 3 : block[c] >> 4;
		int second = differential ? first + sign_extend(block[c], 3) : block[c] & 15;

		overflows[c] = second < 0 || second > 31;
		bases[0].c[c] = block_widen(first, 4 + differential);
		bases[1].c[c] = block_widen(second, 4 + differential);
	}

	if (overflows[0]) {
		decode_t(word, texels);
	} else if (overflows[1]) {
		decode_h(word, texels);
	} else if (overflows[2]) {
		decode_planar(word, texels);
		return;
	} else {
		decode_halves(word, bases, opaque, texels);
	}

	for (unsigned i = 0; !opaque && i < 16; i++)
		if (colour_index(word, i) == TRANSPARENT_INDEX)
			memset(texels[i], 0, sizeof(*texels));
}

static int eac_modifier(uint64_t word, unsigned texel)
{
	/* Indices 0 to 3 give -1 minus these, and 4 to 7 give them as they are. */
	static const uint8_t modifiers[16][4] = {
		{ 2, 5, 8, 14 }, { 2, 6, 9, 12 }, { 1, 4, 7, 12 }, { 1, 3, 5, 12 },
		{ 2, 5, 7, 11 }, { 2, 6, 8, 10 }, { 3, 6, 7, 10 }, { 2, 4, 7, 10 },
		{ 1, 5, 7, 9 },  { 1, 4, 7, 9 },  { 1, 3, 7, 9 },  { 1, 4, 6, 9 },
		{ 2, 3, 6, 9 },  { 0, 1, 2, 9 },  { 3, 5, 7, 8 },  { 2, 4, 6, 8 },
	};
	unsigned index = word >> 3 * (15 - transposed(texel)) & 7;
	int modifier = modifiers[field(word, 51, 48)][index % 4];

	return index < 4 ? -1 - modifier : modifier;
}

void block_decode_eac_alpha(const uint8_t *block, uint8_t texels[16][4])
{
	uint64_t word = load(block);

	for (unsigned i = 0; i < 16; i++) {
		int alpha = block[0] + field(word, 55, 52) * eac_modifier(word, i);

		texels[i][3] = CLAMP(alpha, 0, UINT8_MAX);
	}
}

void block_decode_eac(const uint8_t *block, bool is_signed, unsigned channel,
		      union texel texels[16])
{
	uint64_t word = load(block);
	int base = is_signed ? 8 * MAX((int8_t)block[0], -INT8_MAX) : 8 * block[0] + 4;
	int scale = MAX(8 * field(word, 55, 52), 1);
	int high = BIT_MASK(11 - is_signed), low = is_signed ? -high : 0;

	for (unsigned i = 0; i < 16; i++) {
		int value = base + scale * eac_modifier(word, i);

		texels[i].f[channel] = CLAMP(value, low, high) / (float)high;
	}
}

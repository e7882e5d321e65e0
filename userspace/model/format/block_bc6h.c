// SPDX-License-Identifier: MIT
/* BC6H: half floats, interpolated as integers. */
#include <stdlib.h>

#include "model/format/block.h"
#include "model/format/bptc.h"
#include "model/format/number.h"

#define PARTITION_BITS 5
#define MAX_RUNS 23

/* A channel of one of the four endpoints. */
enum field {
	END,
	R0,
	G0,
	B0,
	R1,
	G1,
	B1,
	R2,
	G2,
	B2,
	R3,
	G3,
	B3,
	FIELDS
};

/* Consecutive bits of the block go to a field's bits `first` to `last`, which may count down. */
struct run {
	uint8_t field, first, last;
};

/* clang-format off */
static const struct mode {
	uint8_t subsets; /* 0 if the mode is reserved */
	bool has_deltas; /* the other endpoints are differences from the first */
	struct run runs[MAX_RUNS + 1];
} modes[32] = {
	[0] = { 2, true, { {G2, 4, 4}, {B2, 4, 4}, {B3, 4, 4}, {R0, 0, 9}, {G0, 0, 9},
		{B0, 0, 9}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0},
		{G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2},
		{R3, 0, 4}, {B3, 3, 3} } },
	[1] = { 2, true, { {G2, 5, 5}, {G3, 4, 4}, {G3, 5, 5}, {R0, 0, 6}, {B3, 0, 0},
		{B3, 1, 1}, {B2, 4, 4}, {G0, 0, 6}, {B2, 5, 5}, {B3, 2, 2}, {G2, 4, 4},
		{B0, 0, 6}, {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3},
		{G1, 0, 5}, {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5} } },
	[2] = { 2, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 4}, {R0, 10, 10},
		{G2, 0, 3}, {G1, 0, 3}, {G0, 10, 10}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 3},
		{B0, 10, 10}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4},
		{B3, 3, 3} } },
	[6] = { 2, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 10, 10},
		{G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4}, {G0, 10, 10}, {G3, 0, 3}, {B1, 0, 3},
		{B0, 10, 10}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 3}, {B3, 0, 0}, {B3, 2, 2},
		{R3, 0, 3}, {G2, 4, 4}, {B3, 3, 3} } },
	[10] = { 2, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 10, 10},
		{B2, 4, 4}, {G2, 0, 3}, {G1, 0, 3}, {G0, 10, 10}, {B3, 0, 0}, {G3, 0, 3},
		{B1, 0, 4}, {B0, 10, 10}, {B2, 0, 3}, {R2, 0, 3}, {B3, 1, 1}, {B3, 2, 2},
		{R3, 0, 3}, {B3, 4, 4}, {B3, 3, 3} } },
	[14] = { 2, true, { {R0, 0, 8}, {B2, 4, 4}, {G0, 0, 8}, {G2, 4, 4}, {B0, 0, 8},
		{B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4}, {G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0},
		{G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3}, {R2, 0, 4}, {B3, 2, 2},
		{R3, 0, 4}, {B3, 3, 3} } },
	[18] = { 2, true, { {R0, 0, 7}, {G3, 4, 4}, {B2, 4, 4}, {G0, 0, 7}, {B3, 2, 2},
		{G2, 4, 4}, {B0, 0, 7}, {B3, 3, 3}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3},
		{G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3},
		{R2, 0, 5}, {R3, 0, 5} } },
	[22] = { 2, true, { {R0, 0, 7}, {B3, 0, 0}, {B2, 4, 4}, {G0, 0, 7}, {G2, 5, 5},
		{G2, 4, 4}, {B0, 0, 7}, {G3, 5, 5}, {B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4},
		{G2, 0, 3}, {G1, 0, 5}, {G3, 0, 3}, {B1, 0, 4}, {B3, 1, 1}, {B2, 0, 3},
		{R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3} } },
	[26] = { 2, true, { {R0, 0, 7}, {B3, 1, 1}, {B2, 4, 4}, {G0, 0, 7}, {B2, 5, 5},
		{G2, 4, 4}, {B0, 0, 7}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 4}, {G3, 4, 4},
		{G2, 0, 3}, {G1, 0, 4}, {B3, 0, 0}, {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3},
		{R2, 0, 4}, {B3, 2, 2}, {R3, 0, 4}, {B3, 3, 3} } },
	[30] = { 2, false, { {R0, 0, 5}, {G3, 4, 4}, {B3, 0, 0}, {B3, 1, 1}, {B2, 4, 4},
		{G0, 0, 5}, {G2, 5, 5}, {B2, 5, 5}, {B3, 2, 2}, {G2, 4, 4}, {B0, 0, 5},
		{G3, 5, 5}, {B3, 3, 3}, {B3, 5, 5}, {B3, 4, 4}, {R1, 0, 5}, {G2, 0, 3},
		{G1, 0, 5}, {G3, 0, 3}, {B1, 0, 5}, {B2, 0, 3}, {R2, 0, 5}, {R3, 0, 5} } },
	[3] = { 1, false, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 9}, {G1, 0, 9},
		{B1, 0, 9} } },
	[7] = { 1, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 8}, {R0, 10, 10},
		{G1, 0, 8}, {G0, 10, 10}, {B1, 0, 8}, {B0, 10, 10} } },
	[11] = { 1, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 7}, {R0, 11, 10},
		{G1, 0, 7}, {G0, 11, 10}, {B1, 0, 7}, {B0, 11, 10} } },
	[15] = { 1, true, { {R0, 0, 9}, {G0, 0, 9}, {B0, 0, 9}, {R1, 0, 3}, {R0, 15, 10},
		{G1, 0, 3}, {G0, 15, 10}, {B1, 0, 3}, {B0, 15, 10} } },
};
/* clang-format on */

/* To 16 bits. */
static int widen_unsigned(int value, unsigned width)
{
	if (width >= 15 || !value)
		return value;
	return value == (1 << width) - 1 ? UINT16_MAX : (2 * value + 1) << (15 - width);
}

static int widen_signed(int value, unsigned width)
{
	int magnitude = abs(value);

	if (width >= 16 || !value)
		return value;
	magnitude = magnitude >= (1 << (width - 1)) - 1 ? INT16_MAX :
							  (2 * magnitude + 1) << (15 - width);
	return value < 0 ? -magnitude : magnitude;
}

static void take_endpoints(bptc_bits *bits, const struct mode *mode, bool is_signed,
			   int endpoints[4][3])
{
	unsigned values[FIELDS] = { 0 }, widths[FIELDS] = { 0 };

	for (const struct run *run = mode->runs; run->field != END; run++) {
		int step = run->last < run->first ? -1 : 1;

		for (int bit = run->first; bit != run->last + step; bit += step) {
			values[run->field] |= bptc_take(bits, 1) << bit;
			widths[run->field]++;
		}
	}

	for (unsigned i = 0; i < 2u * mode->subsets; i++) {
		for (unsigned c = 0; c < 3; c++) {
			unsigned field = R0 + 3 * i + c, width = widths[R0];
			unsigned value = values[field];

			if (i && mode->has_deltas)
				value = values[R0 + c] + sign_extend(value, widths[field]);
			endpoints[i][c] = is_signed ?
						  widen_signed(sign_extend(value, width), width) :
						  widen_unsigned(value & BIT_MASK(width), width);
		}
	}
}

/* Scaling by 31/32 or 31/64 takes the largest integer to the largest finite half. */
static float to_float(int value, bool is_signed)
{
	return half_to_float((value < 0 ? HALF_SIGN : 0) | abs(value) * 31 >> (is_signed ? 5 : 6));
}

void block_decode_bc6h(const uint8_t *block, bool is_signed, union texel texels[16])
{
	bptc_bits bits = bptc_load(block);
	const struct mode *mode = &modes[bptc_take(&bits, block[0] & 2 ? 5 : 2)];
	int endpoints[4][3] = { 0 };
	uint8_t weights[16];

	take_endpoints(&bits, mode, is_signed, endpoints);

	bool is_split = mode->subsets == 2;
	struct bptc_partition partition =
		bptc_partition(1 + is_split, bptc_take(&bits, is_split ? PARTITION_BITS : 0));

	bptc_take_weights(&bits, is_split ? 3 : 4, partition.anchors, weights);
	for (unsigned i = 0; i < 16; i++) {
		int(*pair)[3] = &endpoints[2 * bptc_subset(partition, i)];

		for (unsigned c = 0; c < 3; c++)
			texels[i].f[c] =
				to_float(bptc_mix(pair[0][c], pair[1][c], weights[i]), is_signed);
		texels[i].f[3] = 1;
	}
}

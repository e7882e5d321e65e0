/* SPDX-License-Identifier: MIT */
/* What BC6H and BC7 share. The tables are those of the Khronos Data Format Specification. */
#pragma once

#include "util/macros.h"

#define BPTC_WEIGHT_ONE 64

/* What is left of a block. Fields are taken from the low end. */
typedef unsigned __int128 bptc_bits;

struct bptc_partition {
	uint32_t subsets; /* two bits for each texel */
	uint16_t anchors; /* the texels whose index leaves out its top bit, which is zero */
};

static inline bptc_bits bptc_load(const uint8_t *block)
{
	bptc_bits bits;

	memcpy(&bits, block, sizeof(bits));
	return bits;
}

static inline unsigned bptc_take(bptc_bits *bits, unsigned count)
{
	unsigned field = *bits & BIT_MASK(count);

	*bits >>= count;
	return field;
}

static inline unsigned bptc_subset(struct bptc_partition partition, unsigned texel)
{
	return partition.subsets >> 2 * texel & 3;
}

static inline int bptc_mix(int from, int to, int weight)
{
	return (from * (BPTC_WEIGHT_ONE - weight) + to * weight + BPTC_WEIGHT_ONE / 2) >> 6;
}

struct bptc_partition bptc_partition(unsigned subsets, unsigned number);

/* Takes an index of `width` bits for each texel, and gives the weights that they stand for. */
void bptc_take_weights(bptc_bits *bits, unsigned width, uint16_t anchors, uint8_t weights[16]);

// SPDX-License-Identifier: MIT
/* BC7: up to three pairs of endpoints, with weights for colour and alpha. */
#include "model/format/block.h"
#include "model/format/bptc.h"

#define MAX_ENDPOINTS 6u

#define ALPHA 3

/* Widths in bits, but for `subsets`. A low bit may follow the channels of one endpoint or two. */
static const struct mode {
	uint8_t subsets, partition, rotation, selector, colour, alpha;
	uint8_t endpoints_per_low_bit, index, second_index;
} modes[] = {
	{ .subsets = 3, .partition = 4, .colour = 4, .endpoints_per_low_bit = 1, .index = 3 },
	{ .subsets = 2, .partition = 6, .colour = 6, .endpoints_per_low_bit = 2, .index = 3 },
	{ .subsets = 3, .partition = 6, .colour = 5, .index = 2 },
	{ .subsets = 2, .partition = 6, .colour = 7, .endpoints_per_low_bit = 1, .index = 2 },
	{ .subsets = 1,
	  .rotation = 2,
	  .selector = 1,
	  .colour = 5,
	  .alpha = 6,
	  .index = 2,
	  .second_index = 3 },
	{ .subsets = 1, .rotation = 2, .colour = 7, .alpha = 8, .index = 2, .second_index = 2 },
	{ .subsets = 1, .colour = 7, .alpha = 7, .endpoints_per_low_bit = 1, .index = 4 },
	{ .subsets = 2,
	  .partition = 6,
	  .colour = 5,
	  .alpha = 5,
	  .endpoints_per_low_bit = 1,
	  .index = 2 },
};

static void take_endpoints(bptc_bits *bits, const struct mode *mode,
			   uint8_t endpoints[MAX_ENDPOINTS][4])
{
	const unsigned widths[4] = { mode->colour, mode->colour, mode->colour, mode->alpha };
	unsigned count = MIN(2u * mode->subsets, MAX_ENDPOINTS);
	unsigned extra = mode->endpoints_per_low_bit > 0, low = 0;

	for (unsigned c = 0; c < 4; c++)
		for (unsigned i = 0; i < count; i++)
			endpoints[i][c] = bptc_take(bits, widths[c]);

	for (unsigned i = 0; i < count; i++) {
		if (extra && i % mode->endpoints_per_low_bit == 0)
			low = bptc_take(bits, 1);
		for (unsigned c = 0; c < 4; c++)
			endpoints[i][c] = widths[c] ? block_widen(endpoints[i][c] << extra | low,
								  widths[c] + extra) :
						      UINT8_MAX;
	}
}

void block_decode_bc7(const uint8_t *block, uint8_t texels[16][4])
{
	/* The first set bit gives the mode. */
	if (!block[0]) {
		memset(texels, 0, 16 * sizeof(*texels));
		return;
	}

	unsigned number = __builtin_ctz(block[0]);
	const struct mode *mode = &modes[number];
	bptc_bits bits = bptc_load(block) >> (number + 1);
	struct bptc_partition partition =
		bptc_partition(mode->subsets, bptc_take(&bits, mode->partition));
	unsigned rotation = bptc_take(&bits, mode->rotation);
	unsigned colour_set = bptc_take(&bits, mode->selector);
	unsigned alpha_set = mode->second_index && !colour_set;
	uint8_t endpoints[MAX_ENDPOINTS][4], weights[2][16];

	take_endpoints(&bits, mode, endpoints);
	bptc_take_weights(&bits, mode->index, partition.anchors, weights[0]);
	if (mode->second_index)
		bptc_take_weights(&bits, mode->second_index, partition.anchors, weights[1]);

	/* A rotation exchanges alpha with red, green or blue. */
	unsigned exchanged = rotation ? rotation - 1 : ALPHA;

	for (unsigned i = 0; i < 16; i++) {
		uint8_t(*pair)[4] = &endpoints[2 * bptc_subset(partition, i)];

		for (unsigned c = 0; c < 4; c++)
			texels[i][c == ALPHA     ? exchanged :
				  c == exchanged ? ALPHA :
						   c] =
				bptc_mix(pair[0][c], pair[1][c],
					 weights[c == ALPHA ? alpha_set : colour_set][i]);
	}
}

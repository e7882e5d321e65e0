/* SPDX-License-Identifier: MIT */
/* The prefix sum that places each item's indices in one index buffer. */
#include "shaders/heap.h"

/* More indices than any heap holds. The total stops here, so that it cannot wrap. */
#define TOO_MANY (HEAP_MAX_B / 4 + 1)

#define PER_LANE 4

/*
 * One SIMD group does it all, so no barrier is needed. No count may exceed 2^24: a round then adds
 * at most 128 * 2^24 = 2^31 to a total of at most 2^28 + 1, which cannot wrap.
 */
kernel void scan_counts(CONSTANT struct scan_params *params)
{
	GLOBAL uint32_t *counts = POINTER(uint32_t, params->counts);
	uint32_t total = 0;

	for (uint32_t round = 0; round < params->count; round += SIMD_LANES * PER_LANE) {
		uint32_t first = round + simd_lane() * PER_LANE, mine[PER_LANE], sum = 0;

		UNROLL
		for (uint32_t i = 0; i < PER_LANE; i++) {
			mine[i] = sum;
			sum += first + i < params->count ? counts[first + i] : 0;
		}

		uint32_t before = total + simd_sum_before(sum);

		UNROLL
		for (uint32_t i = 0; i < PER_LANE; i++) {
			if (first + i < params->count)
				counts[first + i] = before + mine[i];
		}
		total = umin(simd_broadcast(before + sum, SIMD_LANES - 1), TOO_MANY);
	}

	if (simd_lane() == 0) {
		uint32_t unit = heap_take(POINTER(struct heap, params->heap),
					  heap_units(total * sizeof(uint32_t)));

		*POINTER(struct indexed_draw, params->draw) = (struct indexed_draw){
			.index_count = unit == HEAP_FULL ? 0 : total,
			.instance_count = unit != HEAP_FULL && total,
			.first_index =
				unit == HEAP_FULL ? 0 : unit * (HEAP_UNIT_B / sizeof(uint32_t)),
		};
	}
}

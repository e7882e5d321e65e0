/* SPDX-License-Identifier: MIT */
#pragma once

#include "shaders/builtins.h"
#include "shaders/params.h"

#define HEAP_FULL 0xffffffffu

INLINE uint32_t heap_units(uint32_t size_B)
{
	return (size_B + HEAP_UNIT_B - 1) / HEAP_UNIT_B;
}

/*
 * Gives the number of the first unit, or HEAP_FULL. The watermark moves only for a request that
 * fits, so no number of refusals can make it wrap.
 */
INLINE uint32_t heap_take(GLOBAL struct heap *heap, uint32_t units)
{
	uint32_t size = heap->size, used = heap->used;

	while (units <= size - used) {
		uint32_t seen = compare_and_swap(&heap->used, used, used + units);

		if (seen == used)
			return used;
		used = seen;
	}
	heap->overflowed = 1;
	return HEAP_FULL;
}

/* Serves every lane of the SIMD group with one atomic operation: all of them fit, or none does. */
INLINE uint32_t heap_take_together(GLOBAL struct heap *heap, uint32_t units)
{
	uint32_t before = simd_sum_before(units), first = 0;

	if (simd_lane() == SIMD_LANES - 1)
		first = heap_take(heap, before + units);
	first = simd_broadcast(first, SIMD_LANES - 1);
	return first == HEAP_FULL ? HEAP_FULL : first + before;
}

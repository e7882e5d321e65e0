/* SPDX-License-Identifier: MIT */
/*
 * The geometry heap's allocator. Nothing is freed until the batch ends. A kernel cannot ask for
 * more memory, so one that is refused draws nothing and sets a flag, and the CPU repeats the work.
 */
#pragma once

#include "shaders/builtins.h"
#include "shaders/params.h"

#define HEAP_FULL 0xffffffffu

INLINE uint32_t heap_units(uint32_t size_B)
{
	return (size_B + HEAP_UNIT_B - 1) / HEAP_UNIT_B;
}

/*
 * Gives the number of the first unit, or HEAP_FULL. A refusal leaves the heap exactly full, so no
 * number of them can make the watermark wrap. There is no retry loop for SIMD groups to fight in.
 */
INLINE uint32_t heap_take(GLOBAL struct heap *heap, uint32_t units)
{
	uint32_t size = heap->size, first = atomic_add(&heap->used, units);

	if (first + units <= size)
		return first;
	atomic_min(&heap->used, size);
	atomic_or(&heap->overflowed, 1);
	return HEAP_FULL;
}

/* Takes what the SIMD group's last lane asks for, and tells every lane where that is. */
INLINE uint32_t heap_take_for_group(GLOBAL struct heap *heap, uint32_t units)
{
	uint32_t first = 0;

	if (simd_lane() == SIMD_LANES - 1)
		first = heap_take(heap, units);
	return simd_broadcast(first, SIMD_LANES - 1);
}

/* Serves every lane of the SIMD group with one atomic operation: all of them fit, or none does. */
INLINE uint32_t heap_take_together(GLOBAL struct heap *heap, uint32_t units)
{
	uint32_t before = simd_sum_before(units), first = heap_take_for_group(heap, before + units);

	return first == HEAP_FULL ? HEAP_FULL : first + before;
}

/* SPDX-License-Identifier: MIT */
/*
 * The built-in functions that the kernels use. On the CPU a SIMD group is one lane, and one thread
 * runs at a time. All lanes of a group must reach a simd_*() call together.
 */
#pragma once

#include "shaders/cl.h"

#ifdef __OPENCL_C_VERSION__
#define SIMD_LANES 32u

#define simd_lane() get_sub_group_local_id()
#define simd_group() get_sub_group_id()
#define simd_groups() ((uint)get_local_size(0) / SIMD_LANES)
#define simd_ballot(condition) sub_group_ballot(condition).x
#define simd_read(value, lane) sub_group_shuffle((uint)(value), lane)
#define simd_broadcast(value, lane) sub_group_broadcast((uint)(value), lane)
#define simd_sum_before(value) sub_group_scan_exclusive_add((uint)(value))
#define simd_max_before(value) sub_group_scan_exclusive_max((uint)(value))

#define bits_of(value) as_uint(value)
#define float_of(bits) as_float(bits)
#define round_up(value) ceil(value)
#define reciprocal(value) native_recip(value)
#define multiply_add(a, b, c) fma(a, b, c)
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define umin(a, b) min((uint)(a), (uint)(b))
#define umax(a, b) max((uint)(a), (uint)(b))

INLINE void store_pair(uint64_t array, uint32_t index, uint32_t x, uint32_t y)
{
	POINTER(uint2, array)[index] = (uint2)(x, y);
}
#else
#include <math.h>

#include "util/macros.h"

#define SIMD_LANES 1u

#define simd_lane() 0u
#define simd_group() 0u
#define simd_groups() 1u
#define simd_ballot(condition) ((condition) ? 1u : 0u)
#define simd_read(value, lane) ((void)(lane), (uint32_t)(value))
#define simd_broadcast simd_read
#define simd_sum_before(value) 0u
#define simd_max_before(value) 0u

#define atomic_add(word, value) __sync_fetch_and_add(word, value)
#define atomic_or(word, value) __sync_fetch_and_or(word, value)
#define atomic_min(word, value) (*(word) = umin(*(word), value))
#define bits_of(value) float_bits(value)
#define float_of(bits) bits_float(bits)
#define round_up(value) ceilf(value)
#define reciprocal(value) (1 / (value))
#define multiply_add(a, b, c) ((a) * (b) + (c))
#define local_barrier()
#define clz(value) __builtin_clz(value)
#define mul_hi(a, b) ((uint32_t)((uint64_t)(a) * (b) >> 32))
#define popcount(value) __builtin_popcount(value)

INLINE uint32_t umin(uint32_t a, uint32_t b)
{
	return MIN(a, b);
}

INLINE uint32_t umax(uint32_t a, uint32_t b)
{
	return MAX(a, b);
}

INLINE void store_pair(uint64_t array, uint32_t index, uint32_t x, uint32_t y)
{
	uint32_t *pair = POINTER(uint32_t, array) + 2 * (size_t)index;

	pair[0] = x;
	pair[1] = y;
}
#endif

/* The value must not be 0. */
INLINE uint32_t top_bit(uint32_t value)
{
	return 31 - clz(value);
}

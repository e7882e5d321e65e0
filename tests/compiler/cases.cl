/* SPDX-License-Identifier: MIT */
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define TABLE_SPACE constant
#include "tests/compiler/cases.h"

/* Each thread replaces the first of its two words. */
#define KERNEL(name)                                                                               \
	kernel void run_##name(global uint2 *data)                                                 \
	{                                                                                          \
		uint2 in = data[get_global_id(0)];                                                 \
                                                                                                   \
		data[get_global_id(0)].x = name(in.x, in.y);                                       \
	}
CASES(KERNEL)

/* In threes of words: a value, and then two results. The totals are in the words after those. */
kernel void together(global uint *data)
{
	local uint mirror[64], count;
	uint id = get_local_id(0), size = get_local_size(0), value = data[3 * id];

	if (id == 0)
		count = 0;
	mirror[id] = value;
	barrier(CLK_LOCAL_MEM_FENCE);
	if (value & 1)
		atomic_inc(&count);
	atomic_max(&data[3 * size], value);
	data[3 * id + 1] = mirror[size - 1 - id] + sub_group_scan_exclusive_add(value);
	if (id % 3)
		data[3 * id + 2] =
			sub_group_shuffle(value, get_sub_group_local_id() / 3 * 3 + 3 - id % 3);
	barrier(CLK_LOCAL_MEM_FENCE);
	atomic_cmpxchg(&data[3 * size + 1], 0, count);
}

/* For piglit's cl-program-tester. */
/*!
[config]
name: kernels
clc_version_min: 11
dimensions: 1

[test]
name: two workgroups add up their numbers in local memory
kernel_name: sum
global_size: 8 0 0
local_size: 4 0 0
arg_out: 0 buffer int[2] 10 -26
arg_in: 1 buffer int[8] 1 2 3 4 -5 -6 -7 -8

[test]
name: a thousand threads count themselves
kernel_name: count
global_size: 1000 0 0
arg_in: 0 buffer uint[2] 0 0
arg_out: 0 buffer uint[2] 1000 499500

[test]
name: libclc and 64-bit division
kernel_name: library
global_size: 1 0 0
arg_out: 0 buffer float[2] 5.0 -3.0 tolerance 4 ulp
arg_out: 1 buffer ulong[1] 1000000007
arg_in: 2 buffer float[3] 3.0 4.0 -27.0
arg_in: 3 ulong 1000000016000000063
arg_in: 4 ulong 1000000009
!*/

kernel void sum(global int *sums, global const int *numbers)
{
	local int partial[4];
	size_t i = get_local_id(0);

	partial[i] = numbers[get_global_id(0)];
	for (size_t step = 2; step; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (i < step)
			partial[i] += partial[i + step];
	}
	if (!i)
		sums[get_group_id(0)] = partial[0];
}

kernel void count(global uint *totals)
{
	atomic_inc(&totals[0]);
	atomic_add(&totals[1], get_global_id(0));
}

kernel void library(global float *reals, global ulong *quotient, global const float *x, ulong a,
		    ulong b)
{
	reals[0] = hypot(x[0], x[1]);
	reals[1] = cbrt(x[2]);
	*quotient = a / b;
}

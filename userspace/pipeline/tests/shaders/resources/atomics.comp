#version 450
layout(binding = 0) buffer Results { uint results[]; };
layout(local_size_x = 64) in;
layout(binding = 1, r32ui) uniform uimage2DArray counts;

void main()
{
	imageAtomicAdd(counts, ivec3(1, 1, 1), 3);
	memoryBarrierImage();
	barrier();
	if (gl_LocalInvocationIndex != 0)
		return;

	results[0] = imageAtomicCompSwap(counts, ivec3(2, 1, 0), 7, 9);
	results[1] = imageAtomicExchange(counts, ivec3(3, 0, 0), 1);
	results[2] = imageLoad(counts, ivec3(1, 1, 1)).r;
	results[3] = imageLoad(counts, ivec3(2, 1, 0)).r;
}

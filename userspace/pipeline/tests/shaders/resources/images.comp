#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Results { float results[]; };
layout(local_size_x = 4) in;
layout(set = 1, binding = 0, rgba8) coherent uniform image1D bytes;
layout(set = 1, binding = 1, rgba32f) uniform image2DArray floats;
layout(set = 1, binding = 2, r32f) uniform image3D volume;
layout(set = 1, binding = 3, r32f) uniform imageCube cube;
layout(set = 1, binding = 4, r32f) uniform image2D level;
layout(set = 1, binding = 5, r32i) writeonly uniform iimage2D pair[2];

void main()
{
	int i = int(gl_LocalInvocationIndex);

	imageStore(bytes, i, vec4(i / 255.0, 0.2, 0.4, 2));
	imageStore(pair[nonuniformEXT(i % 2)], ivec2(i, 0), ivec4(i - 5));
	memoryBarrierImage();
	barrier();
	results[6 + i] = round(imageLoad(bytes, 3 - i).r * 255);
	if (i != 0)
		return;

	results[0] = imageLoad(volume, ivec3(1, 2, 3)).r;
	results[1] = imageLoad(cube, ivec3(2, 1, 5)).r;
	results[2] = imageLoad(level, ivec2(2, 3)).r;
	results[3] = imageLoad(cube, ivec3(2, 1, 6)).r;
	results[4] = imageSize(level).x;
	results[5] = imageLoad(level, ivec2(0)).a;
	imageStore(floats, ivec3(0, 1, 1), vec4(1, -2, 3, 4));
	imageStore(floats, ivec3(0, 1, 65536), vec4(9));
	imageStore(volume, ivec3(3, 1, 2), vec4(-1));
	imageStore(cube, ivec3(3, 1, 4), vec4(-2));
	imageStore(level, ivec2(3, 1), vec4(-3));
}

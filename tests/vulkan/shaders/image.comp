// SPDX-License-Identifier: MIT
// Numbers the pixels, and counts each row's in its first.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(local_size_x = IMAGE_GROUP, local_size_y = IMAGE_GROUP) in;
layout(binding = BINDING_IMAGE, r32ui) uniform uimage2D target;

void main()
{
	ivec2 at = ivec2(gl_GlobalInvocationID);

	if (at.x > 0)
		imageStore(target, at, uvec4(at.y * imageSize(target).x + at.x));
	imageAtomicAdd(target, ivec2(0, at.y), 1);
}

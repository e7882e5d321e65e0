#version 450
// SPDX-License-Identifier: MIT

layout(vertices = 3) out;
layout(location = 0) in vec3 corner[];
layout(location = 0) out vec2 position[];

const float HALF_SIDE_PX = 56;

void main()
{
	float level = corner[0].z;

	position[gl_InvocationID] = corner[gl_InvocationID].xy / HALF_SIDE_PX - 1;
	gl_TessLevelOuter = float[](level, level, level, level);
	gl_TessLevelInner = float[](level, level);
}

// SPDX-License-Identifier: MIT
#version 450

layout(vertices = 2) out;
layout(location = 0) uniform float segments;
layout(location = 0) in vec2 corner[];
layout(location = 0) out vec2 spoke[];

void main()
{
	spoke[gl_InvocationID] = corner[gl_InvocationID];
	gl_TessLevelOuter = float[](1.0, segments, 1.0, segments);
	gl_TessLevelInner = float[](segments, 1.0);
}

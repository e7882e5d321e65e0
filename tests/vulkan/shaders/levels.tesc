// SPDX-License-Identifier: MIT
// The red and green bytes of a patch's colour are its levels along u and v.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(vertices = 4) out;
layout(location = 0) in vec4 colours[];
layout(location = 0) patch out float blue;

void main()
{
	vec2 levels = round(255 * colours[0].rg);

	gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
	gl_TessLevelOuter = float[](levels.y, levels.x, levels.y, levels.x);
	gl_TessLevelInner = float[](levels.x, levels.y);
	blue = 50.0 * gl_PrimitiveID / 255;
}

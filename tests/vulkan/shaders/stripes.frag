// SPDX-License-Identifier: MIT
// Keeps every third column.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(location = 0) in vec4 colour;
layout(location = 0) out vec4 result;

void main()
{
	if (int(gl_FragCoord.x) % 3 != 0)
		discard;
	result = colour;
}

// SPDX-License-Identifier: MIT
// Appends a decimal digit to a word for each workgroup, which records the order of dispatches.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(local_size_x = 1) in;
layout(binding = BINDING_BUFFER) buffer whole { uint words[]; };

void main()
{
	uint i = gl_WorkGroupID.x;

	words[pushed.target + i] = 10 * words[pushed.source + i] + pushed.value;
}

// SPDX-License-Identifier: MIT
// Sums each workgroup's words in place, and adds its total to the target.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(local_size_x = SCAN_GROUP) in;
layout(binding = BINDING_BUFFER) buffer whole { uint words[]; };

shared uint sums[SCAN_GROUP];

void main()
{
	uint i = gl_LocalInvocationIndex, at = pushed.source + gl_GlobalInvocationID.x;
	uint sum = words[at];

	for (uint reach = 1; reach < SCAN_GROUP; reach *= 2) {
		sums[i] = sum;
		barrier();
		if (i >= reach)
			sum += sums[i - reach];
		barrier();
	}
	words[at] = sum;
	if (i == SCAN_GROUP - 1)
		atomicAdd(words[pushed.target], sum);
}

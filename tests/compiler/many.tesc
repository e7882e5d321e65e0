#version 450
// SPDX-License-Identifier: MIT
// Every layout of input and output, for malformed_test.c to damage.
layout(vertices = 3) out;
layout(location = 0) in Block { mat2 m; float weights[3]; } inputs[];
layout(location = 0) out vec2 outputs[][2];
layout(location = 4) patch out int sums[4];

void main()
{
	int id = gl_InvocationID;

	gl_out[gl_InvocationID].gl_Position = gl_in[id].gl_Position;
	outputs[gl_InvocationID][id & 1] = inputs[id].m[id & 1] * inputs[0].weights[id];
	barrier();
	sums[id] = int(outputs[2 - id][1].y) + gl_PrimitiveID;
	gl_TessLevelOuter[id] = gl_PatchVerticesIn;
	gl_TessLevelInner = float[](1, 2);
}

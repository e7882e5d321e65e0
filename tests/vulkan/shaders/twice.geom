// SPDX-License-Identifier: MIT
// Emits each triangle, and a copy half the target lower.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) in vec4 colours[];
layout(location = 0) out vec4 colour;

void main()
{
	for (int copy = 0; copy < 2; copy++) {
		for (int i = 0; i < 3; i++) {
			gl_Position = gl_in[i].gl_Position + vec4(0, copy, 0, 0);
			colour = colours[i];
			EmitVertex();
		}
		EndPrimitive();
	}
}

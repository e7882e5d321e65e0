#version 450
// SPDX-License-Identifier: MIT

layout(location = 0) in float u_squared;
layout(location = 1) flat in vec2 coordinate;
layout(location = 0) out vec4 colour;

void main()
{
	colour = vec4(coordinate, u_squared, gl_FrontFacing ? 1.0 : 0.2);
}

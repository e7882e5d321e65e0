// SPDX-License-Identifier: MIT
#version 450

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;

void main()
{
	colour = vec4(position * 0.5 + 0.5, 1.0, 1.0);
}

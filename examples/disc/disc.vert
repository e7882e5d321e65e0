// SPDX-License-Identifier: MIT
#version 450

layout(location = 0) in vec2 direction;
layout(location = 0) out vec2 corner;

void main()
{
	corner = direction;
}

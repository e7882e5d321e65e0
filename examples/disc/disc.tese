// SPDX-License-Identifier: MIT
#version 450

layout(quads) in;
layout(location = 1) uniform float radius;
layout(location = 0) in vec2 spoke[];
layout(location = 0) out vec2 position;

// u runs along the arc between the patch's two spokes, and v outwards.
void main()
{
	position = normalize(mix(spoke[0], spoke[1], gl_TessCoord.x)) * gl_TessCoord.y * radius;
	gl_Position = vec4(position, 0.0, 1.0);
}

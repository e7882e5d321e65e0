#version 450
// SPDX-License-Identifier: MIT

// The build defines these three.
layout(DOMAIN, SPACING, OUTPUT) in;
layout(location = 0) in vec2 position[];
layout(location = 0) out float u_squared;
layout(location = 1) flat out vec2 coordinate;

void main()
{
	vec2 at = gl_TessCoord.xy;

	gl_Position = vec4(position[0] + at.x * (position[1] - position[0]) +
			   at.y * (position[2] - position[0]), 0, 1);
	u_squared = at.x * at.x;
	coordinate = at;
}

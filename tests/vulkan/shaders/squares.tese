// SPDX-License-Identifier: MIT
// Interpolation joins the squares of u and v by chords, so the pixels show where the vertices are.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(quads, equal_spacing) in;
layout(location = 0) patch in float blue;
layout(location = 0) out vec4 colour;

void main()
{
	vec2 uv = gl_TessCoord.xy;

	gl_Position = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, uv.x),
			  mix(gl_in[2].gl_Position, gl_in[3].gl_Position, uv.x), uv.y);
	colour = vec4(uv * uv, blue, 1);
}

// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(location = 0) in vec3 position;
layout(location = 1) in vec4 colour_in;
layout(location = 0) out vec4 colour;

void main()
{
	vec2 pixel = position.xy + STEP_PX * vec2(gl_InstanceIndex, gl_DrawID);

	gl_Position = vec4(2 * pixel / vec2(TARGET_WIDTH, TARGET_HEIGHT) - 1, position.z, 1);
	colour = colour_in;
}

// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(location = 0) smooth in vec4 colour;
layout(location = 0) out vec4 result;

void main()
{
	result = colour;
}

// SPDX-License-Identifier: MIT
// A texel to a pixel, starting STEP_PX outside texture 0, with the sampler pushed.value.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(binding = BINDING_TEXTURES) uniform texture2D textures[TEXTURE_COUNT];
layout(binding = BINDING_SAMPLERS) uniform sampler samplers[SAMPLER_COUNT];
layout(location = 0) out vec4 result;

#define SOURCE sampler2D(textures[0], samplers[pushed.value])

void main()
{
	result = texture(SOURCE, (gl_FragCoord.xy - STEP_PX) / textureSize(SOURCE, 0));
}

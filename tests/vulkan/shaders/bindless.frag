// SPDX-License-Identifier: MIT
// Each column picks a texture and each row a sampler, so the lanes of a quad all differ.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(binding = BINDING_TEXTURES) uniform texture2D textures[TEXTURE_COUNT];
layout(binding = BINDING_SAMPLERS) uniform sampler samplers[SAMPLER_COUNT];
layout(location = 0) out vec4 result;

void main()
{
	int t = int(gl_FragCoord.x) % TEXTURE_COUNT, s = int(gl_FragCoord.y) % SAMPLER_COUNT;

	result = textureLod(nonuniformEXT(sampler2D(textures[t], samplers[s])), vec2(0.5), 0);
}

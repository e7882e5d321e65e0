// SPDX-License-Identifier: MIT
// Every STEP_PX-th texel of texture 0's layer 1, or blue where it is not resident.
#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require
#include "interface.h"

layout(binding = BINDING_TEXTURES) uniform texture2DArray textures[TEXTURE_COUNT];
layout(binding = BINDING_SAMPLERS) uniform sampler samplers[SAMPLER_COUNT];
layout(location = 0) out vec4 result;

void main()
{
	vec2 position = gl_FragCoord.xy * STEP_PX / textureSize(textures[0], 0).xy;
	int code = sparseTextureARB(sampler2DArray(textures[0], samplers[0]), vec3(position, 1), result);

	if (!sparseTexelsResidentARB(code))
		result = vec4(0, 0, 1, 1);
}

#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(binding = 0) buffer Results { float results[]; };
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform texture2D textures[2];
layout(set = 2, binding = 0) uniform sampler wraps[2];
layout(set = 2, binding = 1) uniform sampler smooth_one;

float look(texture2D image, sampler how, float x)
{
	return texture(sampler2D(image, how), vec2(x, 0.5)).r;
}

void main()
{
	uint i = gl_LocalInvocationIndex;

	results[i] = texture(nonuniformEXT(sampler2D(textures[i % 2], wraps[i / 2])), vec2(1.25)).r;
	if (i == 0) {
		results[4] = look(textures[1], smooth_one, 0.5);
		results[5] = texelFetch(textures[0], ivec2(1, 0), 0).r;
		results[6] = textureSize(sampler2D(textures[0], smooth_one), 0).x;
	}
}

#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Results { float results[]; };
layout(local_size_x = 4) in;
layout(binding = 1) uniform sampler2D textures[];

void main()
{
	uint i = gl_LocalInvocationIndex;

	results[i] = texture(textures[nonuniformEXT(3 - i)], vec2(0.5)).r;
}

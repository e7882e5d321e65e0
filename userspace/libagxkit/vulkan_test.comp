#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x_id = 0, local_size_x = 3) in;
layout(buffer_reference, std430) buffer Sums { uint words[]; };
layout(push_constant) uniform Push { Sums sums; } push;
layout(binding = 0) uniform Base { uint base; };
layout(set = 2, binding = 0) buffer Term { uint word; } terms[];

void main()
{
	uint i = gl_LocalInvocationIndex;

	push.sums.words[i] = base + terms[nonuniformEXT(i)].word;
}

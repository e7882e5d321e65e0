#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(binding = 0) buffer Results { uint results[]; };
layout(local_size_x = 2) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node {
	Node next;
	uint values[];
};
layout(push_constant) uniform List { Node head; };

void main()
{
	uint i = gl_LocalInvocationIndex;

	for (Node node = head; uvec2(node) != uvec2(0); node = node.next)
		results[i] += node.values[i]++;
}

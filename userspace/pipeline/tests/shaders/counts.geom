#version 450
#extension GL_EXT_buffer_reference : require
layout(points) in;
layout(points, max_vertices = 64) out;
layout(set = 1, binding = 0) buffer Described { uint runs; } described;
layout(set = 1, binding = 1, r32ui) uniform uimage2D picture;
#ifdef ADDRESS
layout(buffer_reference) buffer Unbound { uint runs; };
layout(push_constant) uniform Addresses { Unbound unbound; };
#endif

void main()
{
	atomicAdd(described.runs, 1);
	imageAtomicAdd(picture, ivec2(0), 1);
#ifdef ADDRESS
	atomicAdd(unbound.runs, 1);
#endif
	for (int i = 0; i < 64; i++) {
		gl_Position = vec4(2, 2, 0, 1);
		EmitVertex();
	}
}

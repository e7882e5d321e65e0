// SPDX-License-Identifier: MIT
// A kernel and a vertex shader. The preshader loads each sampler that has a constant index, and
// the others come from the heap.
#version 450
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

layout(binding = 0) uniform sampler2D maps[8];

#ifdef VERTEX
void main()
{
	gl_Position = texture(maps[gl_InstanceIndex], vec2(gl_VertexIndex) / 300);
}
#else
layout(local_size_x = 32) in;
layout(binding = 1) buffer Out { vec4 results[]; };

void main()
{
	uint i = gl_LocalInvocationIndex;
	vec4 sum = texture(maps[gl_WorkGroupID.x], vec2(i) / 400), texel;
	int code = sparseTexelFetchARB(maps[0], ivec2(8 * i, 0), 0, texel);

	for (int map = 0; map < 8; map++)
		sum += texture(maps[map], vec2(i + map) / 300);

	f16vec4 h = f16vec4(sum);

	results[i] = vec4(h.x * h.y, h.x + h.z, fma(h.y, h.z, h.w), 0) +
		     (sparseTexelsResidentARB(code) ? texel : vec4(9));
}
#endif

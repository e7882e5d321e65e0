#version 450
// SPDX-License-Identifier: MIT
// Many kinds of instruction in a small module, for malformed_test.c to damage.
struct Light { vec3 at; int on; };
layout(location = 0) uniform Light lights[2];
layout(location = 8) uniform float gain = 2.0;
layout(binding = 0, row_major) uniform Block { mat3 turn; ivec2 texel; } blocks[2];
layout(binding = 1) buffer Store { uint count; float values[]; };
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(location = 0) in vec4 position;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 colour;

mediump vec3 shade(Light light, inout mediump float total)
{
	if (light.on == 0)
		return vec3(0);
	total *= total;
	return refract(normalize(light.at), position.xyz, gain) * inverse(blocks[index].turn);
}

void main()
{
	float total = gl_FragCoord.x, whole;

	colour = textureOffset(layers, position.xyz, ivec2(1)) + textureProj(shadow, position);
	for (int i = 0; i < values.length(); i++) {
		switch (i % 3) {
		case 0: colour.rgb += shade(lights[i], total); break;
		case 1: colour[index] = modf(values[atomicAdd(count, 1u)], whole); continue;
		default: discard;
		}
	}
	colour += unpackSnorm4x8(bitfieldExtract(count, index, 3)) + dFdx(total) + whole;
	colour += texelFetch(layers, ivec3(blocks[1].texel, textureSize(layers, 0).z), 0);
}

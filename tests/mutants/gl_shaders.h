/* SPDX-License-Identifier: MIT */
/* The shaders of gl_scenes.c. Between them, they have each instruction that Mesa emits for GL. */
#pragma once

#define GLSL(...) #__VA_ARGS__

static const char preamble[] = "#version 460 compatibility\n"
			       "#extension GL_ARB_shader_stencil_export : enable\n"
			       "#extension GL_ARB_shader_viewport_layer_array : enable\n"
			       "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
			       "#extension GL_KHR_shader_subgroup_ballot : require\n"
			       "#extension GL_KHR_shader_subgroup_shuffle : require\n";

/* clang-format off */
static const char varied_vertex[] = GLSL(
	out vec4 smooth_, late;
	flat out vec4 flat_;
	noperspective out vec4 linear_;

	void main() {
		vec4 at = sin(vec4(gl_VertexID + 9 * gl_InstanceID) * vec4(3, 5, 7, 11));

		gl_Position = vec4(at.xyz * 2, 1.5 + at.w) / (1 + 4 * gl_InstanceID);
		gl_Layer = gl_InstanceID;
		gl_ViewportIndex = gl_InstanceID;
		gl_ClipDistance[0] = at.w + 0.5;
		smooth_ = flat_ = linear_ = at;
		late = at.wzyx;
	});

static const char varied_fragment[] = GLSL(
	in vec4 smooth_, late;
	flat in vec4 flat_;
	noperspective in vec4 linear_;
	out vec4 colour;

	void main() {
		colour = fract(smooth_ + flat_ + linear_ + dFdx(late) * dFdy(late) +
			       interpolateAtSample(smooth_, 1) + interpolateAtCentroid(linear_) +
			       gl_PrimitiveID * 0.3 + gl_FragCoord.z + float(gl_FrontFacing) / 8);
		if (colour.x < 0.2)
			discard;
		gl_FragDepth = colour.y;
		gl_FragStencilRefARB = int(colour.z * 200);
	});

/* Many textures and uniforms, a preshader and a stack. */
static const char texture_work[] = GLSL(
	layout(binding = 0) uniform sampler2D maps[11];
	layout(binding = 11) uniform sampler3D volume;
	layout(binding = 12) uniform sampler2DArray layers;
	layout(binding = 13) uniform samplerCube cube;
	layout(binding = 14) uniform sampler2DShadow shadow;
	layout(binding = 15) uniform sampler2DMS samples;
	uniform vec4 values[30];
	uniform int zero;

	vec4 work(vec2 at) {
		at += texelFetchOffset(maps[0], ivec2(at * 4), 0, ivec2(1)).xy / 9 +
		      textureOffset(maps[0], at, ivec2(1)).xy / 9;

		vec4 sum = texture(volume, at.xyx * 3 - 1) + textureLod(layers, vec3(at, 1), 0.5) +
			   texture(cube, vec3(at * 2 - 1, 0.98)) + texture(shadow, at.xyx) +
			   texelFetch(samples, ivec2(at * 40), int(at.x * 40) & 3) +
			   textureGather(maps[0], at, 1) + texelFetch(maps[3], ivec2(at * 4), 1) +
			   textureLodOffset(maps[1], at, 0, ivec2(1, 2)) +
			   textureGrad(maps[2], at * 3 - 1, vec2(at.x, 0), vec2(0, 0.1));
		vec4 spilled[80];

		for (int i = 0; i < 11; i++)
			sum += textureLod(maps[i], at * 3 - 1, at.x * 3);
		for (int i = 0; i < 30; i++)
			sum += sin(values[i] + 0.5) * cos(at.x * (i + 0.123) + 0.321 * i);
		for (int i = 0; i < 80 + zero; i++)
			spilled[i] = sum + i / 256.0;
		return spilled[zero + int(at.x * 4)];
	});

/* Nearly all of it goes to the preshader. */
static const char uniform_work[] = GLSL(
	uniform mat4 a, b;

	vec4 work(vec2 at) {
		return inverse(a + mat4(1)) * inverse(b + mat4(2)) * at.xyxy;
	});

static const char work_vertex[] = GLSL(
	out vec4 colour;

	void main() {
		gl_Position = gl_Vertex;
		colour = work(gl_Vertex.xy * 0.4 + 0.5);
	});

static const char work_fragment[] = GLSL(
	in vec4 colour;
	out vec4 result;

	void main() {
		result = fract(colour + work(gl_FragCoord.xy / 8));
	});

static const char work_kernel[] = GLSL(
	layout(local_size_x = 32) in;
	layout(binding = 0) buffer Out { vec4 results[]; };

	void main() {
		uint i = gl_LocalInvocationIndex;

		results[i] = work(vec2(i, i * 7 % 32) / 32);
	});

static const char arithmetic_kernel[] = GLSL(
	layout(local_size_x = 64) in;
	layout(binding = 0) buffer Words { uint words[]; };
	layout(binding = 0, rgba8) uniform image2DArray image;
	shared uint passed[65];

	void main() {
		uint i = gl_LocalInvocationIndex, at = 256 + 16 * i;
		uint x = words[i + 1536], y = words[i + 1600];
		float f = x / 1e9 - 2, g = y / 1e9 + 0.1;
		ivec3 texel = ivec3(i % 32, 1, i / 32);

		passed[i] = x;
		passed[64] = 0;
		barrier();
		atomicMax(passed[64], y);
		barrier();
		words[at++] = passed[63 - i] + passed[64] + atomicOr(words[i], x);
		words[at++] = subgroupAdd(x) ^ subgroupExclusiveMax(y) ^ subgroupBallot(x > y).x;
		words[at++] = subgroupShuffle(x, 5) + subgroupShuffleXor(y, 1) + subgroupBallot(f > g).x;
		words[at++] = (int(x) >> (y & 7u)) + bitfieldExtract(x, 3, 9) * bitfieldReverse(y);
		words[at++] = bitfieldInsert(x, y, 4, 8) + bitCount(x) + findMSB(y) + (x << 9 | y >> 23);
		words[at++] = floatBitsToUint(floor(f * 3) + ceil(g * 3) * trunc(f * 5) + roundEven(g * 7));
		words[at++] = floatBitsToUint(log2(g) * exp2(f) + inversesqrt(g * 3) + sqrt(g) / f);
		words[at++] = floatBitsToUint(f > g - 1 ? abs(f) : -g) + uint(g * 9.7) + min(x, y);
		for (float h = f; h < 0; h += 0.7) {
			if (g > 1.5)
				words[at] += x;
			else if (x > y)
				atomicAdd(words[at + 1], y);
		}
		umulExtended(x, y, words[at + 2], words[at + 3]);
		imageStore(image, texel, fract(vec4(f, g, f * g, f + g)));
		words[at + 4] = packUnorm4x8(imageLoad(image, texel));
	});
/* clang-format on */

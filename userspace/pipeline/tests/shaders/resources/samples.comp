#version 450
layout(binding = 0) buffer Results { float results[]; };
layout(binding = 1) uniform sampler2DMS four;
layout(binding = 2) uniform sampler2DMSArray two;

void main()
{
	results[0] = texelFetch(four, ivec2(69, 35), 3).r;
	results[1] = texelFetch(four, ivec2(37, 5), 1).r;
	results[2] = texelFetch(two, ivec3(69, 35, 2), 0).r;
	results[3] = texelFetch(two, ivec3(37, 5, 1), 1).r;
	results[4] = texelFetch(two, ivec3(37, 5, 3), 1).r;
	results[5] = textureSamples(four);
	results[6] = textureSamples(two);
	for (int i = 0; i < 3; i++)
		results[7 + i] = textureSize(two)[i];
}

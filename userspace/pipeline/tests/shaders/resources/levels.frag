#version 450
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) buffer Results { float results[]; };
layout(binding = 1) uniform sampler2D levels;

void main()
{
	vec2 at = gl_FragCoord.xy / 64;
	vec4 sparse;

	sparseTextureARB(levels, at, sparse, 1);

	float texels[] = {
		textureClampARB(levels, at, 0).r,    textureClampARB(levels, at, 2).r,
		textureClampARB(levels, at, 2, 3).r, textureClampARB(levels, at, 4, 3).r,
		sparse.r,
	};

	for (int i = 0; i < texels.length() && ivec2(gl_FragCoord) == ivec2(9); i++)
		results[i] = int(texels[i]) / 10000000;
}

#version 450
layout(binding = 0) buffer Results { float results[]; };
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 2) uniform samplerCube magnified;

void main()
{
	results[0] = texture(cubes, vec4(1, 0, 0, -3)).r;
	results[1] = texture(cubes, vec4(0, -1, 0, 1.4)).r;
	results[2] = texture(cubes, vec4(0, 0, 1, 1.6)).r;
	results[3] = texture(cubes, vec4(-1, 0, 0, 9)).r;
	for (int i = 0; i < 3; i++)
		results[4 + i] = textureSize(cubes, 0)[i];

	// On each side of one texel for each pixel: across the face, and then towards it.
	vec3 changes[] = { vec3(0, 1.3, 0), vec3(0, 0, 1.4), vec3(2.6, 0, 0), vec3(2.7, 0, 0) };

	for (int i = 0; i < 4; i++)
		results[7 + i] = textureGrad(magnified, vec3(2, 1, 0), vec3(0), changes[i]).r;
}

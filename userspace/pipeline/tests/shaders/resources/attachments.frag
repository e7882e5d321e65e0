#version 450
layout(binding = 1, input_attachment_index = 0) uniform subpassInput plain;
layout(binding = 2, input_attachment_index = 1) uniform subpassInputMS sampled;
layout(binding = 3, r32ui) uniform uimage2D count;
layout(location = 0) out vec4 colour;

void main()
{
	uint a = uint(subpassLoad(plain).r), b = uint(subpassLoad(sampled, 3).r);

	colour = vec4(a / 10 % 100, a / 1000, b / 10 % 100, b % 10) / 255;
	imageAtomicAdd(count, ivec2(0), 1);
}

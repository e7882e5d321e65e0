#version 450
layout(binding = 0) buffer Results { uint results[]; };
layout(binding = 1) uniform Pair { uint word; } pair[2];
layout(binding = 2) uniform Next { uint word; } next;
layout(set = 3, binding = 1) uniform Other { uint word; } other;

void main()
{
	results[0] = pair[0].word;
	results[1] = pair[1].word;
	results[2] = next.word;
	results[3] = other.word;
}

#version 450

layout(vertices = 1) out;

layout(location = 2) uniform float level;
layout(location = 0) in float number[];
layout(location = 0) patch out int cell;

void main()
{
	cell = int(number[0]);
	gl_TessLevelOuter = float[](cell < 0 ? 0 : level, level, level, level);
	gl_TessLevelInner = float[](level + cell % 2, level);
}

#version 450

layout(quads) in;

layout(location = 3) uniform float cells;
layout(location = 0) patch in int cell;

void main()
{
	vec2 corner = vec2(cell % int(cells), cell / int(cells));

	gl_Position = vec4((corner + gl_TessCoord.xy) / cells * 2 - 1, 0, 1);
}

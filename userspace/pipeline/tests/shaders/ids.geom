#version 450

layout(INPUT) in;
layout(points, max_vertices = 6) out;

layout(location = 0) in int ids[];
layout(location = 0) out int id;

void main()
{
	for (int i = 0; i < ids.length(); i++) {
		id = ids[i];
		EmitVertex();
	}
}

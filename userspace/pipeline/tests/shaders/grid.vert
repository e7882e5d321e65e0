#version 460

layout(location = 0) uniform float per_instance;
layout(location = 1) uniform float skipped;
layout(location = 0) out float number;

void main()
{
	number = gl_VertexID + (gl_BaseInstance + gl_InstanceID) * per_instance - skipped;
}

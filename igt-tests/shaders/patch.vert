#version 450
// SPDX-License-Identifier: MIT

// x and y in pixels, then the patch's tessellation level, and how far apart instances are.
layout(location = 0) in vec4 control_point;
layout(location = 0) out vec3 corner;

void main()
{
	corner = control_point.xyz + vec3(control_point.w * gl_InstanceID, 0, 0);
}

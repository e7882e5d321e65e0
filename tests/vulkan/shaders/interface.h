/* SPDX-License-Identifier: MIT */
/* What the shaders and the program agree on. It is both GLSL and C, so it has no #pragma once. */

/* Several tiles each way, and partial ones at the edges. */
#define TARGET_WIDTH 100
#define TARGET_HEIGHT 70

#define BINDING_BUFFER 0
#define BINDING_TEXTURES 1
#define BINDING_SAMPLERS 2
#define BINDING_IMAGE 3
#define BINDING_COUNT 4

/* More samplers than G13 has registers for. */
#define TEXTURE_COUNT 50
#define SAMPLER_COUNT 35

#define SCAN_GROUP 160
#define IMAGE_GROUP 10

/* How far place.vert moves each instance to the right, and each draw of a multi-draw down. */
#define STEP_PX 12

#ifdef VULKAN
#define uint32_t uint
#endif

struct constants {
	uint32_t source, target; /* indices of words in the buffer */
	uint32_t value;
};

#ifdef VULKAN
layout(push_constant) uniform push
{
	constants pushed;
};
#endif

/* SPDX-License-Identifier: MIT */
/* Pipelines, render passes and geometry. */
#pragma once

#include "image.h"

/* Shaders are named by their files in shaders/. */
void pipeline_bind_compute(struct context *context, const char *shader);

struct pass {
	const struct image *colour, *depth, *resolve; /* the last two may be NULL */
	bool load; /* else it clears to BACKGROUND, PASS_DEPTH and PASS_STENCIL */
};

#define PASS_DEPTH 0.5f
#define PASS_STENCIL 0x5a

void pass_begin(struct context *context, const struct pass *pass);

/* The vertex shader is always place.vert. With a depth image, the test is "less" and writes. */
struct pipeline {
	const char *control, *evaluation, *geometry;
	const char *fragment; /* smooth.frag if NULL */
	VkPrimitiveTopology topology;
	bool restart;
	bool add; /* blends by adding */
};

void pipeline_bind(struct context *context, const struct pass *pass, struct pipeline pipeline);

struct vertex {
	float x, y, z; /* x and y in pixels */
	uint32_t colour;
};

void vertices_bind(struct context *context, const struct vertex *vertices, size_t count);

/* The corners of a rectangle, in the order of a triangle strip. */
void vertices_of_rect(struct vertex corners[4], VkRect2D rect, float z, uint32_t colour);

/* Draws those, with the bound pipeline. */
void draw_rect(struct context *context, VkRect2D rect, float z, uint32_t colour);

#define STRIPS ((struct pipeline){ .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP })
#define WHOLE_TARGET ((VkRect2D){ .extent = { TARGET_WIDTH, TARGET_HEIGHT } })

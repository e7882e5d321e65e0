/* SPDX-License-Identifier: MIT */
/* Notices a GL, Vulkan or OpenCL program whose work goes to another renderer than the model. */
#pragma once

#include "util/macros.h"

enum renderer_api {
	RENDERER_GL,
	RENDERER_GLX,
	RENDERER_VULKAN,
	RENDERER_OPENCL,
};

void renderer_note_ioctl(unsigned request);
unsigned renderer_thread_ioctls(void); /* how many this thread has made on the model's node */
void renderer_note_real_node(void);

/* This thread has made a GL context current, with that GL_RENDERER. NULL is no context. */
void renderer_note_context(enum renderer_api api, const char *renderer);
void renderer_note_gl_work(void);

/* An OpenCL command queue has been made on the device of that name. */
void renderer_note_opencl_queue(const char *device);

/* A renderer that is known not to be the model has been given work. */
void renderer_note_foreign_work(enum renderer_api api, const char *renderer);

/* Mesa has set up its software vertex stages, for a context that we cannot see. */
void renderer_note_draw_module(void);

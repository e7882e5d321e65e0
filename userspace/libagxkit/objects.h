/* SPDX-License-Identifier: MIT */
/* What stands behind the public interface's handles. A device owns all that is made from it. */
#pragma once

#include <sys/queue.h>

#include "libagxkit/agxkit.h"
#include "pipeline/pipeline.h"

struct agxkit_device {
	struct gpu_device gpu;
	struct pipe_context *context;
	LIST_HEAD(, agxkit_buffer) buffers;
	LIST_HEAD(, agxkit_texture) textures;
	LIST_HEAD(, agxkit_target) targets;
	LIST_HEAD(, agxkit_program) programs;
};

struct agxkit_buffer {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_buffer) link;
	struct gpu_buffer *memory;
};

struct agxkit_texture {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_texture) link; /* unless it is a target's */
	struct pipe_image image;
	bool is_targets;
};

struct agxkit_target {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_target) link;
	struct pipe_target target;
	struct agxkit_texture texture;
};

struct agxkit_program {
	struct agxkit_device *device;
	LIST_ENTRY(agxkit_program) link;
	struct pipe_state state;
	VEC(struct pipe_descriptor) descriptors;
	unsigned capture_buffers; /* a bit for each that draws must have */
};

extern _Thread_local struct error last_error;

/* Whether an argument is there, or else an error. A failed call may have given NULL for it. */
#define given(argument)                                                                            \
	((argument) ||                                                                             \
	 (error_set(&last_error, ERROR_INPUT, "%s(): `%s` is NULL", __func__, #argument), false))

/* Takes a buffer's or a texture's memory out of every program, before it is destroyed. */
void programs_unbind(struct agxkit_device *device, const struct gpu_buffer *memory);

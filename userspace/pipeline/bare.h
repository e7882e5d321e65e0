/* SPDX-License-Identifier: MIT */
/* Runs machine code and control words that the caller has written. Both functions flush. */
#pragma once

#include "pipeline/pipeline.h"

#define PIPE_MAX_BARE_ARGUMENTS 32

struct pipe_bare_kernel {
	uint64_t code;
	unsigned register_halves;
	uint32_t threads, workgroup;
	uint64_t arguments[PIPE_MAX_BARE_ARGUMENTS]; /* in du0, du2 and so on */
	unsigned argument_count;
};

const struct vagx_chip *pipe_bare_chip(const struct pipe_context *context);

/* Destroy it with pipe_buffer_destroy(). */
struct gpu_buffer *pipe_bare_buffer_create(struct pipe_context *context, uint64_t size_B,
					   enum gpu_buffer_flags flags, struct error *error);

bool pipe_bare_dispatch(struct pipe_context *context, const struct pipe_bare_kernel *kernel,
			struct error *error);

/*
 * Ends the recorded streams in plain links to these, which must terminate. Either may be 0. The VDM
 * words draw to `target`, with the state that the pass's last draw left, if it has one.
 */
bool pipe_bare_submit(struct pipe_context *context, uint64_t cdm, uint64_t vdm,
		      const struct pipe_target *target, struct error *error);

/* `amend`, unless it is NULL, may change each command before its submit. It gets one of the two. */
void pipe_bare_amend_commands(struct pipe_context *context,
			      void (*amend)(void *data, struct drm_asahi_cmd_compute *compute,
					    struct drm_asahi_cmd_render *render),
			      void *data);

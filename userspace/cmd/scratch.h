/* SPDX-License-Identifier: MIT */
/*
 * Shaders' stacks. The hardware asks a "helper program" for each SIMD group's memory, and hands it
 * back afterwards. Stages that can run at the same time each need a struct cmd_scratch.
 */
#pragma once

#include "drm/gpu.h"

#define CMD_MAX_SCRATCH_B 16384 /* for each lane, before the compiler's padding */

/* All zeros is one with no memory yet. */
struct cmd_scratch {
	struct gpu_buffer *code, *memory; /* owned; kept from one submit to the next */
};

/*
 * Sets up the helper for one submit, whose shaders need at most size_B for each lane. With 0, it
 * leaves `helper` alone. The GPU must be idle. False, with the error, if there is no memory.
 */
bool cmd_scratch_prepare(struct cmd_scratch *scratch, struct gpu_vm *vm, unsigned size_B,
			 struct drm_asahi_helper_program *helper, struct error *error);
void cmd_scratch_finish(struct cmd_scratch *scratch);

/* For usc_registers.spill_bucket. */
unsigned cmd_scratch_bucket(unsigned size_B);

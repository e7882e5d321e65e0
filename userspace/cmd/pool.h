/* SPDX-License-Identifier: MIT */
/* GPU memory that lives as long as one batch of commands. */
#pragma once

#include "drm/gpu.h"
#include "genxml/g13.h"

struct cmd_ptr {
	void *map;
	uint64_t va;
};

/*
 * Allocation does not fail. If the device has no memory, the pool hands out host memory and
 * remembers the error, so that builders need no checks: call cmd_pool_check() before submitting.
 */
struct cmd_pool {
	struct gpu_vm *vm;
	enum gpu_buffer_flags flags;
	VEC(struct gpu_buffer *) slabs;
	uint64_t used_B; /* of the last slab */
	uint64_t total_B;
	VEC(void *) substitutes;
	struct error failure;
};

void cmd_pool_init(struct cmd_pool *pool, struct gpu_vm *vm, enum gpu_buffer_flags flags);
void cmd_pool_finish(struct cmd_pool *pool);

/* Frees all that was allocated. The GPU must be done with it. */
void cmd_pool_reset(struct cmd_pool *pool);
bool cmd_pool_check(const struct cmd_pool *pool, struct error *error);

/* Zeroed, and aligned well enough for any state, descriptor or stream. */
struct cmd_ptr cmd_pool_alloc(struct cmd_pool *pool, size_t size_B);
uint64_t cmd_pool_upload(struct cmd_pool *pool, const void *data, size_t size_B);

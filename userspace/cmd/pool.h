/* SPDX-License-Identifier: MIT */
/* GPU memory that lives as long as one batch of commands. */
#pragma once

#include "drm/gpu.h"
#include "genxml/g13.h"

struct cmd_ptr {
	void *map;   /* for the CPU */
	uint64_t va; /* for the GPU; 0 if the device had no memory */
};

/*
 * Allocation does not fail. If the device has no memory, the pool hands out host memory and
 * remembers the error, so that builders need no checks: call cmd_pool_check() before submitting.
 */
struct cmd_pool {
	struct gpu_vm *vm;
	enum gpu_buffer_flags flags;
	VEC(struct gpu_buffer *) slabs; /* owned */
	uint64_t used_B;                /* of the last slab */
	uint64_t total_B;               /* handed out since the last reset */
	VEC(void *) substitutes;        /* the host memory given in place of the device's */
	struct error failure;           /* why the last of those was needed */
};

/* Takes no memory yet. The VM must outlive the pool. */
void cmd_pool_init(struct cmd_pool *pool, struct gpu_vm *vm, enum gpu_buffer_flags flags);
void cmd_pool_finish(struct cmd_pool *pool);

/* Frees all that was allocated, but keeps a slab for reuse. The GPU must be done with it. */
void cmd_pool_reset(struct cmd_pool *pool);

/* False, with the error, if any allocation since the last reset had no device memory. */
bool cmd_pool_check(const struct cmd_pool *pool, struct error *error);

/* Zeroed, and aligned well enough for any state, descriptor or stream. */
struct cmd_ptr cmd_pool_alloc(struct cmd_pool *pool, size_t size_B);

/* Gives the GPU address of a copy. */
uint64_t cmd_pool_upload(struct cmd_pool *pool, const void *data, size_t size_B);

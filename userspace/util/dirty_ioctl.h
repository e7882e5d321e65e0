/* SPDX-License-Identifier: MIT */
/*
 * How the tracer and replay ask the shim which memory has been written, so that they need not read
 * it all at each submit. It is no part of the UAPI, and no stable interface. Both work without it.
 */
#pragma once

#include <drm/drm.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define DIRTY_IOCTL _IOWR(DRM_IOCTL_BASE, 0xfe, struct dirty_args)

/* A write is reported with at least this much around it. */
#define DIRTY_CHUNK_B 65536u

enum dirty_op {
	/* Buffers that the process makes from now on can be watched. The second hears only jobs. */
	DIRTY_START,
	DIRTY_START_FOR_JOBS,

	/*
	 * Asks to hear, under `id`, of the next write to whole chunks of the buffer `handle`. It
	 * fails if writes could go unseen, as when the buffer is shared.
	 */
	DIRTY_WATCH,

	/*
	 * Give `id` and a range that may have been written, or fail with ENODATA. All writes that
	 * came before DIRTY_FIRST are among its answer and those of the DIRTY_NEXT that follow.
	 */
	DIRTY_FIRST,
	DIRTY_FIRST_FOR_JOBS, /* may leave the CPU's for the next DIRTY_FIRST */
	DIRTY_NEXT,

	/* Gives the `address` of the shim's own mapping of a buffer. It holds until the next ioctl.
	 */
	DIRTY_LOCATE,
};

struct dirty_args {
	uint32_t op, handle;
	uint64_t id, offset_B, size_B, address;
};

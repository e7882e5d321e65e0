/* SPDX-License-Identifier: MIT */
/*
 * Which pages of a buffer need be read at a submit. All start awake. On the in-process model, a
 * part that has been read a few times is put to sleep, and the shim wakes it when it is written. On
 * any other device, and in a buffer that is shared, all stay awake.
 */
#pragma once

#include "capture/space.h"

struct watch {
	struct space_buffer *mapped;
	uint32_t handle, pages;
	uint32_t id; /* 0 until a part has slept */
	bool can_sleep;
	struct watch_chunk *chunks;
	VEC(struct watch_span) awake;
};

/* For a node of the in-process model, before its buffers are made. Gives whether they can sleep. */
bool watch_start(int fd, bool only_for_jobs);

/* The watch must not move. */
void watch_init(struct watch *watch, struct space_buffer *mapped, uint32_t handle, uint64_t size_B,
		bool can_sleep);
void watch_free(struct watch *watch);
void watch_wake(struct watch *watch);

/* Wakes what has been written, in any buffer, and with it the buffer's uses. */
void watch_poll(int fd, bool only_for_jobs);

typedef void watch_visit_fn(void *context, uint32_t first_page, uint32_t count);

/* Visits the pages that are awake, and gives whether any still are. */
bool watch_scan(struct watch *watch, int fd, watch_visit_fn *visit, void *context);

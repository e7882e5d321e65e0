/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdatomic.h>

#include "util/alloc.h"

/*
 * Numbers objects from 1, reusing the lowest free number as the kernel does. Zero-initialise.
 *
 * Processes that share an open file each have their own objects, but agree on the numbers. So a
 * handle from another process fails by name, and is never taken for one of ours.
 */
struct handles {
	VEC(struct handle_slot {
		void *object;
		uint32_t claim;
		bool is_foreign;
	})
	slots;
	VEC(uint32_t) free;       /* a binary heap of the handles whose slots are empty */
	_Atomic uint32_t *claims; /* shared since the first fork, by handle */
};

void handles_finish(struct handles *handles);
void handles_before_fork(struct handles *handles);
void handles_unshare(struct handles *handles);

/* Those after `last_ours`, up to `last`. */
void handles_leave_to_others(struct handles *handles, uint32_t last_ours, uint32_t last);

/* Makes the other processes' copies of the object unusable, when they can no longer follow ours. */
void handles_take_over(struct handles *handles, uint32_t handle);

uint32_t handles_add(struct handles *handles, void *object);

/* Both give NULL for an unknown handle. */
void *handles_find(const struct handles *handles, uint32_t handle);
void *handles_remove(struct handles *handles, uint32_t handle);

/* Declares `handle` and runs the body for each object that we hold. The body may remove it. */
#define handles_foreach(handle, handles)                                                           \
	for (uint32_t handle = 1; handle <= (handles)->slots.count; handle++)                      \
		if ((handles)->slots.items[handle - 1].object)

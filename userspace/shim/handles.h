/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/alloc.h"

/* Numbers objects from 1, reusing the lowest free number as the kernel does. Zero-initialise. */
struct handles {
	VEC(void *) slots;
	VEC(uint32_t) free; /* a binary heap of the handles whose slots are empty */
};

void handles_finish(struct handles *handles);
uint32_t handles_add(struct handles *handles, void *object);

/* Both give NULL for an unknown handle. */
void *handles_find(const struct handles *handles, uint32_t handle);
void *handles_remove(struct handles *handles, uint32_t handle);

/* Declares `handle` and runs the body for each one in use. The body may remove it. */
#define handles_foreach(handle, handles)                                                           \
	for (uint32_t handle = 1; handle <= (handles)->slots.count; handle++)                      \
		if (handles_find(handles, handle))

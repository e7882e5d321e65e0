/* SPDX-License-Identifier: MIT */
/*
 * Keeps a device's VMs and buffers as a capture's are. No pointer, handle or size from the file
 * reaches the device or this process's memory, except as the reader has checked it.
 */
#pragma once

#include "capture/reader.h"
#include "drm/gpu.h"
#include "model/model.h"

struct memory_mirror mirror_on(struct gpu_device *device);

/* The device's copy of a page. A buffer's pages follow one another. */
uint8_t *mirror_page(const struct memory_buffer *buffer, uint32_t index);

/* Gives what is mapped of these addresses the bytes that the recorded job left there. */
void mirror_restore(const struct memory_vm *vm, uint64_t address, size_t size_B);

/* Runs a submit to its end. `status` gets the fence's errno. */
bool mirror_submit(const struct submit *submit, unsigned timeout_ms, int *status,
		   struct error *error);

typedef void mirror_visit_fn(void *context, const struct memory_buffer *buffer, uint32_t first_page,
			     uint32_t count);

/* Visits at least the pages that the VM's jobs have written on the device since the last call. */
void mirror_visit_written(struct memory_vm *vm, mirror_visit_fn *visit, void *context);

/* A VM as the job left it, in the recording and on the device. */
struct model_memory mirror_recorded(const struct memory_vm *vm);
struct model_memory mirror_replayed(const struct memory_vm *vm);

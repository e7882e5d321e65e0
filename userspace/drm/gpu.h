/* SPDX-License-Identifier: MIT */
/*
 * A thin layer on the asahi UAPI. The same code serves a real GPU, vagx and the shim.
 *
 * A function that takes a struct error fills it in when it returns false or NULL. Objects point to
 * what they were made from and do not own it: destroy buffers and queues, then the VM, and then
 * close the device. Nothing here takes a lock.
 */
#pragma once

#include <xf86drm.h>

#include <drm/asahi_drm.h>

#include "shared/vagx_chip.h"
#include "util/alloc.h"
#include "util/error.h"

#define GPU_PAGE_B 16384u

struct gpu_device {
	int fd; /* owned; -1 once closed */
	struct drm_asahi_params_global params;
	const struct vagx_chip *chip; /* NULL if the GPU is unknown */
};

/*
 * Opens a node, or with a NULL path the first one. ERROR_UNSUPPORTED if there is none, or if its
 * GPU is unknown: our commands would fault on that, or worse.
 */
bool gpu_device_open(struct gpu_device *device, const char *path, struct error *error);

/* The same, on a duplicate of a descriptor. */
bool gpu_device_from_fd(struct gpu_device *device, int fd, struct error *error);
void gpu_device_close(struct gpu_device *device);

/* These accept an unknown GPU too. Ask gpu_check_known() before submitting to it. */
bool gpu_any_device_open(struct gpu_device *device, const char *path, struct error *error);
bool gpu_any_device_from_fd(struct gpu_device *device, int fd, struct error *error);
bool gpu_check_known(const struct drm_asahi_params_global *params, struct error *error);

#define gpu_ioctl(device, name, argument, error)                                                   \
	gpu_device_ioctl(device, DRM_IOCTL_##name, #name, argument, error)
bool gpu_device_ioctl(const struct gpu_device *device, unsigned long request, const char *name,
		      void *argument, struct error *error);

/* The free ranges of an address space, in rising order. `end` is just past the range. */
struct gpu_range {
	uint64_t start, end;
};
typedef VEC(struct gpu_range) gpu_ranges;

/* First fit. Gives 0 if nothing fits. */
uint64_t gpu_ranges_take(gpu_ranges *ranges, uint64_t size_B);
void gpu_ranges_give(gpu_ranges *ranges, uint64_t start, uint64_t size_B);

struct gpu_vm {
	const struct gpu_device *device;
	uint32_t id;
	uint64_t usc_base;              /* shaders and their state are within 4 GiB of it */
	gpu_ranges free_usc, free_data; /* the kernel leaves addresses to us */
	void *buffers;                  /* a tree, by address */
};

bool gpu_vm_create(struct gpu_vm *vm, const struct gpu_device *device, struct error *error);
void gpu_vm_destroy(struct gpu_vm *vm);

enum gpu_buffer_flags {
	GPU_BUFFER_USC = 1 << 0,       /* reachable by a 32-bit offset; read-only to the GPU */
	GPU_BUFFER_SHAREABLE = 1 << 1, /* can be exported, or hold timestamps */
};

/* Zeroed, bound and mapped. The page after its reserved addresses is never bound. */
struct gpu_buffer {
	struct gpu_vm *vm;
	enum gpu_buffer_flags flags;
	uint32_t handle; /* GEM; owned */
	uint64_t va;
	uint64_t size_B;     /* as asked for; whole pages are bound */
	uint64_t reserved_B; /* of addresses: the most that it can grow to */
	void *map;           /* slow to read if GPU_BUFFER_USC, which is write-combined */
};

/* The caller owns the result, until gpu_buffer_destroy(). */
struct gpu_buffer *gpu_buffer_create(struct gpu_vm *vm, uint64_t size_B,
				     enum gpu_buffer_flags flags, struct error *error);

/* Reserves addresses for max_B bytes, so that the buffer can grow without moving. */
struct gpu_buffer *gpu_buffer_create_growable(struct gpu_vm *vm, uint64_t size_B, uint64_t max_B,
					      struct error *error);

/* Keeps the first keep_B bytes and the address, but not `map`. The GPU must be idle. */
bool gpu_buffer_grow(struct gpu_buffer *buffer, uint64_t size_B, uint64_t keep_B,
		     struct error *error);

/* Unbinds at once: a job that still uses the buffer faults. */
void gpu_buffer_destroy(struct gpu_buffer *buffer);

/*
 * Reads what the GPU would, in the buffers made here. Gives the number of bytes, which is short at
 * the end of a buffer's pages, and 0 where nothing is bound.
 */
size_t gpu_vm_read(const struct gpu_vm *vm, uint64_t va, void *to, size_t size_B);

struct gpu_queue {
	const struct gpu_device *device;
	const struct gpu_vm *vm;
	uint32_t id;
	uint32_t syncobj; /* holds the fence of the last gpu_queue_submit() */
};

bool gpu_queue_create(struct gpu_queue *queue, const struct gpu_vm *vm, struct error *error);
void gpu_queue_destroy(struct gpu_queue *queue);

/*
 * The bytes of one SUBMIT. Each command waits for all before it on the queue. All zeros is an empty
 * list, and the caller frees `bytes`. The kernel takes at most 64 commands.
 */
struct gpu_commands {
	VEC(uint8_t) bytes;
	unsigned render_count, compute_count;
};

void gpu_commands_add_compute(struct gpu_commands *commands,
			      const struct drm_asahi_cmd_compute *compute);
void gpu_commands_add_render(struct gpu_commands *commands,
			     const struct drm_asahi_cmd_render *render,
			     const struct drm_asahi_attachment *attachments,
			     unsigned attachment_count);

/* Returns once the job is queued. Its result comes through the queue's syncobj. */
bool gpu_queue_submit(struct gpu_queue *queue, const struct gpu_commands *commands,
		      struct error *error);

/* Submits and waits. If that fails, the error's detail is the decoded submit. */
bool gpu_queue_run(struct gpu_queue *queue, const struct gpu_commands *commands,
		   unsigned timeout_ms, struct error *error);

/* Decodes the bytes of a SUBMIT, with memory as it is now. The caller frees the text. */
char *gpu_submit_describe(const struct gpu_vm *vm, const void *commands, size_t size_B);

/*
 * Waits for a syncobj's fence and gives its status: 0, or the errno of a job that failed.
 * Returns false if the wait itself fails or times out.
 */
bool gpu_sync_status(const struct gpu_device *device, uint32_t syncobj, unsigned timeout_ms,
		     int *status, struct error *error);

/* The same, but a job that failed is an error. */
bool gpu_sync_wait(const struct gpu_device *device, uint32_t syncobj, unsigned timeout_ms,
		   struct error *error);

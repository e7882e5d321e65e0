/* SPDX-License-Identifier: MIT */
/* Buffers, GPU address spaces and timestamp objects. */
#pragma once

#include "model/model.h"
#include "shared/vagx_validate.h"
#include "shim/hazard/views.h"
#include "shim/memory/pool.h"
#include "shim/node/file.h"
#include "streams/address_map.h"

struct buffer_handle {
	struct file *file;
	uint32_t handle;
};

struct buffer {
	struct buffer_mappings mappings; /* first, so that a mapping leads here */
	unsigned references;
	uint64_t size_B;
	uint8_t *host; /* our own mapping */
	int fd;        /* its memfd, or -1 while it is in a pool */
	struct pool_range pooled;
	ino_t inode;
	uint64_t serial;
	const struct vm *private_to; /* only compared */
	bool shared;                 /* exported or imported, and so listed by inode */
	VEC(struct buffer_handle) handles;
	struct dirty_buffer *dirty; /* NULL unless its writes can be reported */

	struct client_views views;
	bool is_cached, was_mapped, has_stamps;
};

int buffer_create(uint64_t size_B, const struct vm *private_to, struct buffer **buffer);
int buffer_import(int fd, struct buffer **buffer);
int buffer_export(struct buffer *buffer, int flags);
void buffer_put(struct buffer *buffer);

uint64_t buffer_mmap_offset(const struct buffer *buffer);
struct buffer *buffer_at_mmap_offset(uint64_t offset);

/* Maps the buffer over `address`, which the caller has reserved. */
int buffer_map(struct buffer *buffer, void *address, size_t size_B, int protection);

/* Between these, released buffers stay mapped: a running job may still be touching them. */
void buffer_defer_frees(void);
void buffer_finish_frees(void);

int gem_close_handle(struct file *file, uint32_t handle);
int gem_mmap(struct file *file, void **address, size_t size_B, int protection, int flags,
	     uint64_t offset);

struct vm {
	struct address_map map; /* first, so that a mapping leads here */
	unsigned references;
	const struct file *file; /* only compared */
	struct vagx_range kernel;
	atomic_uint epoch;
	uint8_t end_page[VAGX_PAGE_SIZE] __attribute__((aligned(16)));
};

void vm_put(struct vm *vm);
void vm_before_fork(void);

/* Empties the VM and drops its handle's reference. */
void vm_close(struct vm *vm);
void vm_unmap_buffer(const struct file *file, struct buffer *buffer);

/* Its `translate` takes the process's lock. */
struct model_memory vm_memory(struct vm *vm);

struct stamp_object {
	unsigned references;
	struct buffer *buffer;
	uint64_t offset_B, size_B;
};

void stamp_object_put(struct stamp_object *object);

/* SPDX-License-Identifier: MIT */
/* The VMs and buffers of a capture, as they stand at one point of it. */
#pragma once

#include "capture/space.h"
#include "decode/decode.h"
#include "util/error.h"
#include "util/tree.h"

#define MEMORY_MAX_BUFFER_B BIT(36)
#define MEMORY_MAX_TOTAL_B BIT(38)
#define MEMORY_MAX_OBJECTS (1 << 20)
#define MEMORY_MAX_MAPPINGS (1 << 22)

/* Equal pages are shared. NULL stands for zeros. */
struct page {
	unsigned references;
	_Alignas(uint64_t) uint8_t bytes[CAPTURE_PAGE_SIZE]; /* the model reads them in place */
};

struct memory_id {
	uint32_t process, id;
};

struct memory_buffer {
	struct space_buffer mapped;
	struct memory_id key;
	uint32_t flags;
	uint64_t size_B;
	struct versions **chunks;
	void *user;
};

struct memory_vm {
	struct space space;
	struct memory_id key;
	uint64_t kernel_start, kernel_end;
	void *user;
};

/* A page that the present submit wrote. */
struct memory_change {
	struct memory_buffer *buffer;
	uint32_t index;
};

/* Whoever mirrors the memory elsewhere hears of each change to it. All may be NULL. */
struct memory_mirror {
	void *context;
	bool (*add_vm)(void *context, struct memory_vm *vm, struct error *error);
	bool (*add_buffer)(void *context, struct memory_buffer *buffer, struct error *error);
	bool (*map)(void *context, const struct memory_vm *vm, struct drm_asahi_gem_bind_op op,
		    const struct memory_buffer *buffer, struct error *error);
	void (*set_page)(void *context, const struct memory_buffer *buffer, uint32_t index,
			 const struct page *page);
	void (*free_vm)(void *context, struct memory_vm *vm);
	void (*free_buffer)(void *context, struct memory_buffer *buffer);
};

struct memory {
	struct memory_mirror mirror;
	void *vms, *buffers; /* trees */
	struct page *slots[CAPTURE_SLOTS];
	VEC(struct memory_change) changes;
	uint64_t objects, total_B, filled_B, max_filled_B;
};

void memory_init(struct memory *memory, const struct memory_mirror *mirror);
void memory_free(struct memory *memory);

/* Each takes a record's payload, and checks all of it. */
bool memory_add_vm(struct memory *memory, uint32_t process, const struct capture_vm *vm,
		   struct error *error);
bool memory_add_buffer(struct memory *memory, uint32_t process, const struct capture_buffer *buffer,
		       struct error *error);
bool memory_map(struct memory *memory, uint32_t process, const struct capture_map *map,
		struct error *error);
bool memory_set_page(struct memory *memory, uint32_t process, const struct capture_page *page,
		     size_t size_B, bool by_job, struct error *error);

struct memory_vm *memory_find_vm(const struct memory *memory, struct memory_id key,
				 struct error *error);
struct memory_buffer *memory_find_buffer(const struct memory *memory, struct memory_id key,
					 struct error *error);
void memory_free_vm(struct memory *memory, struct memory_vm *vm);
void memory_free_buffer(struct memory *memory, struct memory_buffer *buffer);
void memory_free_process(struct memory *memory, uint32_t process);

/* Until memory_end_submit(), pages have a version from before the job and one from after it. */
const uint8_t *memory_page(const struct memory_buffer *buffer, uint32_t index, bool after_job);
void memory_end_submit(struct memory *memory);

/* For the decoder: memory after the job. */
struct decode_memory memory_for_decoder(const struct memory_vm *vm);

extern const uint8_t memory_zeros[CAPTURE_PAGE_SIZE];

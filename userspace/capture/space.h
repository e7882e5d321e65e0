/* SPDX-License-Identifier: MIT */
/* A GPU address space, as bind ops leave it: for the recorder and the reader alike. */
#pragma once

#include <sys/queue.h>

#include "shared/capture_format.h"
#include "util/alloc.h"
#include "util/trie.h"

#define SPACE_END BIT(48)

struct space {
	struct trie mappings; /* by the number of their last page */
	size_t count;
	LIST_HEAD(, space_use) awake;
};

/* The first member of whatever is mapped. */
struct space_buffer {
	LIST_HEAD(, mapping) mappings;
	void *uses; /* a tree */
};

/* All of a buffer's mappings in one space. It wakes when one is added. */
struct space_use {
	struct space *space;
	struct space_buffer *buffer;
	size_t mappings, writable_mappings;
	bool is_awake;
	LIST_ENTRY(space_use) link;
};

struct mapping {
	uint64_t start, end, offset_B;
	uint32_t flags;
	struct space *space;
	struct space_buffer *buffer;
	LIST_ENTRY(mapping) link;
};

/* Whether the op is of whole pages, inside the space. */
bool space_fits(const struct drm_asahi_gem_bind_op *op);

/* The op must fit. `buffer` is NULL for an unbind. */
void space_apply(struct space *space, const struct drm_asahi_gem_bind_op *op,
		 struct space_buffer *buffer);
void space_clear(struct space *space);
void space_unmap_buffer(struct space_buffer *buffer);

/* For one who looks at the space's buffers in turn, and need not look at those that sleep. */
void space_wake(struct space_buffer *buffer);
void space_sleep(struct space_use *use);

const struct mapping *space_find(const struct space *space, uint64_t address);
uint64_t mapping_offset_B(const struct mapping *mapping, uint64_t address);

/* In order of address. Free the list; it holds until the space changes. */
typedef VEC(const struct mapping *) mapping_list;
mapping_list space_list(const struct space *space);

/* SPDX-License-Identifier: MIT */
/* An address map that knows which of its buffers may have changed: for the tracer and the reader.
 */
#pragma once

#include "shared/capture_format.h"
#include "streams/address_map.h"
#include "util/alloc.h"

#define SPACE_END BIT(48)

struct space {
	struct address_map map; /* first, so that a mapping leads here */
	LIST_HEAD(, space_use) awake;
};

/* The first member of whatever is mapped. */
struct space_buffer {
	struct buffer_mappings mappings;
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

/* Whether the op is of whole pages, inside the space. */
bool space_fits(const struct drm_asahi_gem_bind_op *op);

/* The op must fit. `buffer` is NULL for an unbind. */
void space_apply(struct space *space, const struct drm_asahi_gem_bind_op *op,
		 struct space_buffer *buffer);
void space_unmap_buffer(struct space_buffer *buffer);

/* For one who looks at the space's buffers in turn, and need not look at those that sleep. */
void space_wake(struct space_buffer *buffer);
void space_sleep(struct space_use *use);

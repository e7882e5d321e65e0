/* SPDX-License-Identifier: MIT */
/* A GPU address space, as bind ops leave it: for the shim, the tracer and the capture reader. */
#pragma once

#include <sys/queue.h>

#include "shared/vagx_validate.h"
#include "util/trie.h"

/* Zero is the empty map. */
struct address_map {
	struct trie mappings; /* by the number of their last page */
	size_t count;
};

/* A buffer's mappings, in all maps. It is the first member of whatever is mapped. */
LIST_HEAD(buffer_mappings, mapping);

struct mapping {
	uint64_t start, end, offset_B; /* whole pages */
	uint32_t flags;                /* enum drm_asahi_bind_flags */
	struct address_map *map;
	struct buffer_mappings *buffer;
	const struct mapping_ops *ops;
	LIST_ENTRY(mapping) link;
};

/* What the map's user keeps with a mapping. The pieces of one that is split get a copy of it. */
struct mapping_ops {
	size_t size_B; /* of the user's struct, which begins with a struct mapping */
	void (*added)(struct mapping *mapping);
	/* Optional. It comes before `hole` is unmapped, and may widen it within the mapping. */
	void (*cutting)(struct mapping *mapping, struct vagx_range *hole);
	/* It comes after what remains has been added, so a count of mappings need not touch zero.
	 */
	void (*removed)(struct mapping *mapping);
};

/* Adds a copy of the user's struct, unless it is empty. Its range must be unmapped. */
void mapping_add(const struct mapping *fields);

/* Unmaps the part of a mapping that lies in `hole`, and frees it. What remains is added anew. */
void mapping_cut(struct mapping *mapping, struct vagx_range hole);
uint64_t mapping_offset_B(const struct mapping *mapping, uint64_t address);

#define WHOLE_MAP ((struct vagx_range){ 0, UINT64_MAX })

void address_map_unmap(struct address_map *map, struct vagx_range range);

/* The lowest mapping that ends above the address, and the one that holds it. Both may give NULL. */
struct mapping *address_map_next(const struct address_map *map, uint64_t address);
struct mapping *address_map_find(const struct address_map *map, uint64_t address);

#define address_map_foreach(each, map)                                                             \
	for (const struct mapping *each = address_map_next(map, 0); each;                          \
	     each = address_map_next(map, each->end))

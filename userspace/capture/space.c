// SPDX-License-Identifier: MIT
#include "capture/space.h"

/* Mappings are disjoint, so a search finds one that overlaps the key. */
static int compare_mappings(const void *a, const void *b)
{
	const struct mapping *x = a, *y = b;

	return x->end <= y->start ? -1 : x->start >= y->end;
}

static struct mapping *overlap(const struct space *space, uint64_t start, uint64_t end)
{
	return tree_find(&space->mappings, &(struct mapping){ .start = start, .end = end },
			 compare_mappings);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	return address == UINT64_MAX ? NULL : overlap(space, address, address + 1);
}

uint64_t mapping_offset_B(const struct mapping *mapping, uint64_t address)
{
	if (mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE)
		return mapping->offset_B + address % CAPTURE_PAGE_SIZE;
	return mapping->offset_B + address - mapping->start;
}

static void add(struct mapping fields)
{
	if (fields.start >= fields.end)
		return;

	struct mapping *added =
		tree_intern(&fields.space->mappings, &fields, sizeof(fields), compare_mappings);

	LIST_INSERT_HEAD(&added->buffer->mappings, added, link);
	added->space->count++;
}

static void free_mapping(void *item)
{
	struct mapping *mapping = item;

	LIST_REMOVE(mapping, link);
	free(mapping);
}

static void drop(struct mapping *mapping)
{
	tdelete(mapping, &mapping->space->mappings, compare_mappings);
	mapping->space->count--;
	free_mapping(mapping);
}

void space_apply(struct space *space, const struct drm_asahi_gem_bind_op *op,
		 struct space_buffer *buffer)
{
	uint64_t end = op->addr + op->range;

	for (struct mapping *old; op->range && (old = overlap(space, op->addr, end));) {
		struct mapping below = *old, above = *old;

		below.end = op->addr;
		above.start = end;
		above.offset_B = mapping_offset_B(old, end);
		drop(old);
		add(below);
		add(above);
	}
	if (buffer)
		add((struct mapping){ op->addr, end, op->offset, op->flags, space,
				      .buffer = buffer });
}

void space_clear(struct space *space)
{
	tdestroy(space->mappings, free_mapping);
	*space = (struct space){ 0 };
}

void space_unmap_buffer(struct space_buffer *buffer)
{
	for (struct mapping *mapping = LIST_FIRST(&buffer->mappings), *next; mapping;
	     mapping = next) {
		next = LIST_NEXT(mapping, link);
		drop(mapping);
	}
}

static void append(const void *node, VISIT visit, void *list)
{
	if (visit == postorder || visit == leaf)
		vec_push((mapping_list *)list, *(const struct mapping *const *)node);
}

mapping_list space_list(const struct space *space)
{
	mapping_list list = { 0 };

	twalk_r(space->mappings, append, &list);
	return list;
}

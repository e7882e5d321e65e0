// SPDX-License-Identifier: MIT
#include "capture/space.h"

static uint64_t mapping_key(const struct mapping *mapping)
{
	return (mapping->end - 1) / CAPTURE_PAGE_SIZE;
}

/* The lowest mapping that ends above the address. */
static struct mapping *next_mapping(const struct space *space, uint64_t address)
{
	return trie_next(&space->mappings, address / CAPTURE_PAGE_SIZE);
}

static struct mapping *overlap(const struct space *space, uint64_t start, uint64_t end)
{
	struct mapping *mapping = next_mapping(space, start);

	return mapping && mapping->start < end ? mapping : NULL;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	return overlap(space, address, address + 1);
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

	struct mapping *added = xcalloc(1, sizeof(*added));

	*added = fields;
	trie_set(&added->space->mappings, mapping_key(added), added);
	LIST_INSERT_HEAD(&added->buffer->mappings, added, link);
	added->space->count++;
}

static void drop(struct mapping *mapping)
{
	trie_remove(&mapping->space->mappings, mapping_key(mapping));
	LIST_REMOVE(mapping, link);
	mapping->space->count--;
	free(mapping);
}

bool space_fits(const struct drm_asahi_gem_bind_op *op)
{
	return (op->addr | op->range | op->offset) % CAPTURE_PAGE_SIZE == 0 &&
	       op->addr <= SPACE_END && op->range <= SPACE_END - op->addr;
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
	for (struct mapping *mapping; (mapping = next_mapping(space, 0));)
		drop(mapping);
}

void space_unmap_buffer(struct space_buffer *buffer)
{
	for (struct mapping *mapping = LIST_FIRST(&buffer->mappings), *next; mapping;
	     mapping = next) {
		next = LIST_NEXT(mapping, link);
		drop(mapping);
	}
}

mapping_list space_list(const struct space *space)
{
	mapping_list list = { 0 };

	for (const struct mapping *mapping = next_mapping(space, 0); mapping;
	     mapping = next_mapping(space, mapping->end))
		vec_push(&list, mapping);
	return list;
}

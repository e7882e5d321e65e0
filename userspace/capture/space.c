// SPDX-License-Identifier: MIT
#include "capture/space.h"

#include "util/tree.h"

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

static int compare_uses(const void *a, const void *b)
{
	const struct space_use *x = a, *y = b;

	return COMPARE((uintptr_t)x->space, (uintptr_t)y->space);
}

static struct space_use *use_of(const struct mapping *mapping)
{
	const struct space_use key = { .space = mapping->space, .buffer = mapping->buffer };

	return tree_intern(&mapping->buffer->uses, &key, sizeof(key), compare_uses);
}

static void wake(struct space_use *use)
{
	if (!use->is_awake)
		LIST_INSERT_HEAD(&use->space->awake, use, link);
	use->is_awake = true;
}

static void wake_node(const void *node, VISIT visit UNUSED, int depth UNUSED)
{
	wake(*(struct space_use *const *)node);
}

void space_wake(struct space_buffer *buffer)
{
	twalk(buffer->uses, wake_node);
}

void space_sleep(struct space_use *use)
{
	if (use->is_awake)
		LIST_REMOVE(use, link);
	use->is_awake = false;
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

	struct space_use *use = use_of(added);

	use->mappings++;
	use->writable_mappings += !!(added->flags & DRM_ASAHI_BIND_WRITE);
	wake(use);
}

static void drop(struct mapping *mapping)
{
	struct space_use *use = use_of(mapping);

	use->writable_mappings -= !!(mapping->flags & DRM_ASAHI_BIND_WRITE);
	if (!--use->mappings) {
		space_sleep(use);
		tdelete(use, &mapping->buffer->uses, compare_uses);
		free(use);
	}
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

// SPDX-License-Identifier: MIT
#include "capture/space.h"

#include "util/tree.h"

static int compare_uses(const void *a, const void *b)
{
	const struct space_use *x = a, *y = b;

	return COMPARE((uintptr_t)x->space, (uintptr_t)y->space);
}

static struct space_use *use_of(const struct mapping *mapping)
{
	const struct space_use key = { .space = (struct space *)mapping->map,
				       .buffer = (struct space_buffer *)mapping->buffer };

	return tree_intern(&key.buffer->uses, &key, sizeof(key), compare_uses);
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

static void count_mapping(struct mapping *added)
{
	struct space_use *use = use_of(added);

	use->mappings++;
	use->writable_mappings += !!(added->flags & DRM_ASAHI_BIND_WRITE);
	wake(use);
}

static void uncount_mapping(struct mapping *mapping)
{
	struct space_use *use = use_of(mapping);

	use->writable_mappings -= !!(mapping->flags & DRM_ASAHI_BIND_WRITE);
	if (!--use->mappings) {
		space_sleep(use);
		tdelete(use, &use->buffer->uses, compare_uses);
		free(use);
	}
}

bool space_fits(const struct drm_asahi_gem_bind_op *op)
{
	return (op->addr | op->range | op->offset) % CAPTURE_PAGE_SIZE == 0 &&
	       op->addr <= SPACE_END && op->range <= SPACE_END - op->addr;
}

void space_apply(struct space *space, const struct drm_asahi_gem_bind_op *op,
		 struct space_buffer *buffer)
{
	static const struct mapping_ops ops = { sizeof(struct mapping), count_mapping, NULL,
						uncount_mapping };
	uint64_t end = op->addr + op->range;

	address_map_unmap(&space->map, (struct vagx_range){ op->addr, end });
	if (buffer)
		mapping_add(&(struct mapping){ op->addr, end, op->offset, op->flags, &space->map,
					       &buffer->mappings, .ops = &ops });
}

void space_unmap_buffer(struct space_buffer *buffer)
{
	for (struct mapping *mapping = LIST_FIRST(&buffer->mappings), *next; mapping;
	     mapping = next) {
		next = LIST_NEXT(mapping, link);
		mapping_cut(mapping, WHOLE_MAP);
	}
}

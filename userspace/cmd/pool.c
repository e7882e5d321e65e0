/* SPDX-License-Identifier: MIT */
/*
 * A bump allocator over slabs. The kernel driver checks no address in a command, so Mesa is the
 * only guide to alignment: 256 bytes serve for state, descriptors and code, and 1 KiB for a stream.
 */
#include "cmd/pool.h"

#define SLAB_B (UINT64_C(256) << 10)
#define ALIGNMENT_B 256

/* Mesa starts no command's stream at less. Whatever is this large may be one. */
#define STREAM_ALIGNMENT_B 1024

void cmd_pool_init(struct cmd_pool *pool, struct gpu_vm *vm, enum gpu_buffer_flags flags)
{
	*pool = (struct cmd_pool){ .vm = vm, .flags = flags };
}

static void pool_trim(struct cmd_pool *pool, size_t kept_slabs)
{
	while (pool->slabs.count > kept_slabs)
		gpu_buffer_destroy(pool->slabs.items[--pool->slabs.count]);
	vec_foreach(substitute, &pool->substitutes)
		free(*substitute);
	vec_free(&pool->substitutes);
	pool->used_B = pool->total_B = 0;
}

void cmd_pool_reset(struct cmd_pool *pool)
{
	pool_trim(pool, 1);
}

void cmd_pool_finish(struct cmd_pool *pool)
{
	pool_trim(pool, 0);
	vec_free(&pool->slabs);
}

bool cmd_pool_check(const struct cmd_pool *pool, struct error *error)
{
	if (pool->substitutes.count)
		*error = pool->failure;
	return !pool->substitutes.count;
}

struct cmd_ptr cmd_pool_alloc(struct cmd_pool *pool, size_t size_B)
{
	struct gpu_buffer *slab =
		pool->slabs.count ? pool->slabs.items[pool->slabs.count - 1] : NULL;

	size_B = ALIGN_UP(MAX(size_B, 1), ALIGNMENT_B);
	if (size_B >= STREAM_ALIGNMENT_B)
		pool->used_B = ALIGN_UP(pool->used_B, STREAM_ALIGNMENT_B);
	if (!slab || pool->used_B + size_B > slab->size_B) {
		slab = gpu_buffer_create(pool->vm, MAX(size_B, SLAB_B), pool->flags,
					 &pool->failure);
		if (!slab)
			return (struct cmd_ptr){ *vec_push(&pool->substitutes, xcalloc(1, size_B)),
						 0 };
		vec_push(&pool->slabs, slab);
		pool->used_B = 0;
	}

	struct cmd_ptr ptr = { (uint8_t *)slab->map + pool->used_B, slab->va + pool->used_B };

	memset(ptr.map, 0, size_B);
	pool->used_B += size_B;
	pool->total_B += size_B;
	return ptr;
}

uint64_t cmd_pool_upload(struct cmd_pool *pool, const void *data, size_t size_B)
{
	struct cmd_ptr ptr = cmd_pool_alloc(pool, size_B);

	if (size_B)
		memcpy(ptr.map, data, size_B);
	return ptr.va;
}

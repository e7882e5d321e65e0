// SPDX-License-Identifier: MIT
#include "model/memory/arena.h"

#include "util/alloc.h"

#define CHUNK_B (256 << 10)

struct arena_chunk {
	struct arena_chunk *older;
	size_t size_B;
	max_align_t data[];
};

static struct arena_chunk *add_chunk(struct arena *arena, size_t size_B)
{
	struct arena_chunk *chunk = size_B == CHUNK_B ? arena->spares : NULL;

	if (chunk)
		arena->spares = chunk->older;
	else
		chunk = xreallocarray(NULL, 1, sizeof(*chunk) + size_B);
	*chunk = (struct arena_chunk){ arena->chunks, size_B };
	arena->total_B += size_B;
	return arena->chunks = chunk;
}

void *arena_alloc(struct arena *arena, size_t size_B)
{
	size_B = ALIGN_UP(size_B, _Alignof(max_align_t));
	if (size_B > CHUNK_B)
		return add_chunk(arena, size_B)->data;
	if (size_B > arena->left_B || !arena->next) {
		arena->next = (uint8_t *)add_chunk(arena, CHUNK_B)->data;
		arena->left_B = CHUNK_B;
	}
	arena->next += size_B;
	arena->left_B -= size_B;
	return arena->next - size_B;
}

void arena_reset(struct arena *arena, size_t keep_B)
{
	struct arena_chunk *lists[] = { arena->chunks, arena->spares };

	*arena = (struct arena){ 0 };
	for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct arena_chunk *chunk = lists[i], *older; chunk; chunk = older) {
			older = chunk->older;
			if (chunk->size_B != CHUNK_B || keep_B < CHUNK_B) {
				free(chunk);
				continue;
			}
			chunk->older = arena->spares;
			arena->spares = chunk;
			keep_B -= CHUNK_B;
		}
	}
}

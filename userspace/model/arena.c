// SPDX-License-Identifier: MIT
#include "model/arena.h"

#include "util/alloc.h"

#define CHUNK_B (64 << 10)

struct arena_chunk {
	struct arena_chunk *older;
	max_align_t data[];
};

void *arena_alloc(struct arena *arena, size_t size_B)
{
	size_B = ALIGN_UP(size_B, _Alignof(max_align_t));
	if (size_B >= arena->left_B) {
		size_t chunk_B = MAX(size_B, CHUNK_B);
		struct arena_chunk *chunk = xreallocarray(NULL, 1, sizeof(*chunk) + chunk_B);

		chunk->older = arena->chunks;
		arena->chunks = chunk;
		arena->total_B += chunk_B;
		if (size_B > CHUNK_B / 4)
			return chunk->data;
		arena->next = (uint8_t *)chunk->data;
		arena->left_B = chunk_B;
	}
	arena->next += size_B;
	arena->left_B -= size_B;
	return arena->next - size_B;
}

void arena_free(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;

		arena->chunks = chunk->older;
		free(chunk);
	}
	*arena = (struct arena){ 0 };
}

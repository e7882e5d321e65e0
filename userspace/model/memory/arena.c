// SPDX-License-Identifier: MIT
#include "model/memory/arena.h"

#include <sys/mman.h>

#include "util/alloc.h"

/* An arena that outgrows a few small chunks goes on in huge pages, which spare the host's TLB. */
static const size_t chunk_sizes_B[ARENA_SIZES] = { 256 << 10, 2 << 20 };
#define SMALL_CHUNKS 4

struct arena_chunk {
	struct arena_chunk *older;
	size_t size_B; /* with this header */
	_Alignas(HOST_LINE_B) uint8_t data[];
};

static struct arena_chunk *add_chunk(struct arena *arena, size_t size_B)
{
	bool is_huge = size_B == chunk_sizes_B[1];
	struct arena_chunk *chunk =
		size_B == chunk_sizes_B[is_huge] ? arena->spares[is_huge] : NULL;

	if (chunk) {
		arena->spares[is_huge] = chunk->older;
	} else {
		chunk = aligned_alloc(is_huge ? size_B : HOST_LINE_B, size_B);
		if (!chunk)
			out_of_memory();
		if (is_huge)
			madvise(chunk, size_B, MADV_HUGEPAGE);
	}
	*chunk = (struct arena_chunk){ arena->chunks, size_B };
	arena->total_B += size_B;
	return arena->chunks = chunk;
}

void *arena_alloc(struct arena *arena, size_t size_B)
{
	size_B = ALIGN_UP(size_B, HOST_LINE_B);
	if (size_B > arena->left_B || !arena->next) {
		size_t chunk_B = chunk_sizes_B[arena->total_B >= SMALL_CHUNKS * chunk_sizes_B[0]];

		if (size_B > chunk_B - sizeof(struct arena_chunk))
			return add_chunk(arena, sizeof(struct arena_chunk) + size_B)->data;
		arena->next = add_chunk(arena, chunk_B)->data;
		arena->left_B = chunk_B - sizeof(struct arena_chunk);
	}
	arena->next += size_B;
	arena->left_B -= size_B;
	return arena->next - size_B;
}

void arena_reset(struct arena *arena, size_t keep_B)
{
	struct arena_chunk *lists[] = { arena->spares[0], arena->chunks, arena->spares[1] };

	*arena = (struct arena){ 0 };
	for (unsigned i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct arena_chunk *chunk = lists[i], *older; chunk; chunk = older) {
			bool is_huge = chunk->size_B == chunk_sizes_B[1];

			older = chunk->older;
			if (chunk->size_B != chunk_sizes_B[is_huge] || keep_B < chunk->size_B) {
				free(chunk);
				continue;
			}
			chunk->older = arena->spares[is_huge];
			arena->spares[is_huge] = chunk;
			keep_B -= chunk->size_B;
		}
	}
}

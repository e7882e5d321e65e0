// SPDX-License-Identifier: MIT
/*
 * Faulting in fresh memory would cost several times more than the copying. So once commands read
 * much, large copies come from huge pages, which are kept for later commands.
 */
#include "shim/hazard/copies.h"

#include <string.h>
#include <sys/mman.h>

#include "model/model.h"
#include "util/alloc.h"

#define MAX_COPIES_B (256 << 20)
#define CHUNK_B (2 << 20)

static size_t copies_B;
static VEC(uint8_t *) spare_pages;

static bool takes_page(unsigned size_B)
{
	return size_B > MODEL_PAGE_B / 2;
}

static uint8_t *take_page(void)
{
	if (!spare_pages.count && copies_B < CHUNK_B)
		return xreallocarray(NULL, MODEL_PAGE_B, 1);
	if (!spare_pages.count) {
		uint8_t *chunk = aligned_alloc(CHUNK_B, CHUNK_B);

		if (!chunk)
			out_of_memory();
		madvise(chunk, CHUNK_B, MADV_HUGEPAGE);
		for (size_t at_B = CHUNK_B; at_B;)
			vec_push(&spare_pages, chunk + (at_B -= MODEL_PAGE_B));
	}
	return spare_pages.items[--spare_pages.count];
}

uint8_t *copy_take(const uint8_t *bytes, unsigned size_B)
{
	if (copies_B >= MAX_COPIES_B)
		return NULL;

	uint8_t *copy = takes_page(size_B) ? take_page() : xreallocarray(NULL, size_B + 1, 1);

	copies_B += size_B;
	return memcpy(copy, bytes, size_B);
}

void copy_free(uint8_t *copy, unsigned size_B)
{
	copies_B -= size_B;
	if (takes_page(size_B))
		vec_push(&spare_pages, copy);
	else
		free(copy);
}

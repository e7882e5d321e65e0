/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once, so that a fault can unwind from anywhere. */
#pragma once

#include "util/macros.h"

#define HOST_LINE_B 64
#define ARENA_SIZES 2

struct arena {
	struct arena_chunk *chunks, *spares[ARENA_SIZES];
	uint8_t *next;
	size_t left_B, total_B;
};

/* Not cleared. It starts on a line of the host's cache. */
void *arena_alloc(struct arena *arena, size_t size_B);

/* Ends every allocation. Up to `keep_B` stay for later ones, and the rest is freed. */
void arena_reset(struct arena *arena, size_t keep_B);

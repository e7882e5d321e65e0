/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once, so that a fault can unwind from anywhere. */
#pragma once

#include "util/macros.h"

struct arena {
	struct arena_chunk *chunks, *spares;
	uint8_t *next;
	size_t left_B, total_B;
};

/* Not cleared. */
void *arena_alloc(struct arena *arena, size_t size_B);

/* Ends every allocation. Up to `keep_B` stay for later ones, and the rest is freed. */
void arena_reset(struct arena *arena, size_t keep_B);

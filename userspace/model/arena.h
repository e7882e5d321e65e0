/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once, so that a fault can unwind from anywhere. */
#pragma once

#include "util/macros.h"

struct arena {
	struct arena_chunk *chunks;
	uint8_t *next;
	size_t left_B, total_B;
};

/* Not cleared. */
void *arena_alloc(struct arena *arena, size_t size_B);
void arena_free(struct arena *arena);

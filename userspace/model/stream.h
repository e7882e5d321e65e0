/* SPDX-License-Identifier: MIT */
/* What the compute and vertex control streams have in common. */
#pragma once

#include "model/mmu.h"

struct stream {
	struct worker *worker;
	uint64_t at;
	uint64_t return_to; /* 0 outside a call */
};

/* Makes the next block the place of any fault, and gives its first word without taking it. */
uint32_t stream_peek(struct stream *stream);

void stream_link(struct stream *stream, uint64_t target, bool with_return);
void stream_return(struct stream *stream);

#define stream_take(stream, name) mmu_take((stream)->worker, name, &(stream)->at)

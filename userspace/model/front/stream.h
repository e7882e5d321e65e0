/* SPDX-License-Identifier: MIT */
/* What the compute and vertex control streams have in common. */
#pragma once

#include "model/memory/mmu.h"

struct stream {
	struct worker *worker;
	uint64_t at;
	uint64_t return_to; /* 0 outside a call */
	struct stream_path path;
	uint64_t serial;

	/* The checker's. A link's target is remembered at doubling intervals, to find a cycle. */
	uint64_t mapped_start, mapped_end;
	uint64_t cycle_at, cycle_return_to, quiet_links;
};

/* Makes the next block the place of any fault, and gives its first word without taking it. */
uint32_t stream_peek(struct stream *stream);

void stream_link(struct stream *stream, uint64_t target, bool with_return);
void stream_return(struct stream *stream);

/* For a block of which only the first word is needed. */
void stream_check_word(struct stream *stream, const struct g13_layout *layout);
void stream_terminate(struct stream *stream, const struct g13_layout *layout);

/* Makes what has been written so far safe to read. */
void stream_barrier(struct stream *stream);

/* A shader that writes memory may rewrite a link, so a cycle that runs one may yet end. */
static inline void stream_may_change(struct stream *stream)
{
	stream->quiet_links = 0;
}

#define stream_take(stream, name) mmu_take((stream)->worker, name, &(stream)->at)

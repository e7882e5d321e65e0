/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. */
#pragma once

#include "shim/node/queue.h"

/* One layer of a footprint, and where it lies. */
struct page_use {
	const struct layer *layer;
	struct buffer *buffer; /* NULL once that is gone */
	uint64_t offset_B;     /* of the page in it */

	/* If the layer reads: the page's bytes from `copied_B` on, as the command left them. */
	uint8_t *copy;
	unsigned copied_B;
};

/* A command that has run or is running. */
struct flight {
	TAILQ_ENTRY(flight) link;
	struct hazard_command order;
	const struct file *file; /* these two are only compared */
	const struct vm *vm;
	struct footprint *footprint;
	VEC(struct page_use) uses; /* once it has run; in the order of their host addresses */

	bool is_watched; /* it ran before its submit returned */
	bool is_seen;    /* it is kept only to explain changes to what older ones read */
};

/* In the order that they ran. */
extern TAILQ_HEAD(flights, flight) flights;

/* Makes the commands seen. With `checks`, it first looks for what the CPU did to ours. */
void flights_see(struct command_set commands, bool checks);

/* cpu.c. `only` limits the first to one buffer, and may be NULL. */
void cpu_watch(struct flight *flight, const struct buffer *only);
void cpu_check_reads(const struct flight *flight);
void cpu_unwatch(struct flight *flight);
void cpu_rewatch(void);
void cpu_note_touch(struct buffer *buffer, uint64_t offset_B);

/* order.c. It comes as a submit returns, so that the time which the job took plays no part. */
void put_off_next_poll(void);

/* shared.c */
void shared_exchange(const struct flight *flight);

/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* When a command may run, and which of several to take. Shared with the shim. */
#ifndef VAGX_ORDER_H
#define VAGX_ORDER_H

#include "vagx_validate.h"

#define VAGX_REORDER_MAX_DELAY_US	4000

/* A number of commands on each ring of one queue, since its creation. */
struct vagx_progress {
	__u64 count[VAGX_RINGS];
};

/*
 * Counts @command in @queued, and gives what must have completed before it
 * starts. @base is what @queued was before the command's submit.
 */
static inline struct vagx_progress vagx_order_append(struct vagx_progress *queued,
						     const struct vagx_progress *base,
						     const struct vagx_command *command)
{
	struct vagx_progress after = {};

	for (int ring = 0; ring < VAGX_RINGS; ring++)
		if (command->barrier[ring] != DRM_ASAHI_BARRIER_NONE)
			after.count[ring] = base->count[ring] + command->barrier[ring];

	after.count[command->ring] = queued->count[command->ring]++;
	return after;
}

static inline bool vagx_order_ready(const struct vagx_progress *completed,
				    const struct vagx_progress *after)
{
	return completed->count[VAGX_RING_RENDER] >= after->count[VAGX_RING_RENDER] &&
	       completed->count[VAGX_RING_COMPUTE] >= after->count[VAGX_RING_COMPUTE];
}

/*
 * The firmware may report a job's end only with those of the later jobs that
 * its queue has been sent. Gives what must complete before the job's fence
 * signals. @end is what @queued was just after the job's own commands.
 */
static inline struct vagx_progress vagx_order_hold(const struct vagx_progress *queued,
						   const struct vagx_progress *end)
{
	struct vagx_progress until = {};

	for (int ring = 0; ring < VAGX_RINGS; ring++)
		if (queued->count[ring] > end->count[ring])
			until.count[ring] = queued->count[ring];
	return until;
}

/* Knuth's 64-bit linear congruential generator. */
static inline __u32 vagx_order_random(__u64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32;
}

/*
 * Of the commands that are ready, the one of lowest rank runs. @serial counts
 * commands across all queues. With no @state that is the oldest; with one it is
 * mostly the newest, the order most likely to expose a missing dependency.
 */
static inline __u64 vagx_order_rank(__u64 *state, __u64 serial)
{
	return !state || vagx_order_random(state) % 8 == 0 ? serial + (1ULL << 63) :
							     (1ULL << 63) - serial;
}

/* How long an idle device waits, so that later submits can overtake. */
static inline __u32 vagx_order_delay_us(__u64 *state)
{
	return vagx_order_random(state) % VAGX_REORDER_MAX_DELAY_US;
}

#endif

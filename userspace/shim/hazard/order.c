// SPDX-License-Identifier: MIT
/*
 * Which commands come before which, and which the clients have seen to end.
 *
 * The threads and processes of a run can tell each other what they have seen, in ways that we do
 * not follow. So what one has seen, all have.
 */
#include "shim/hazard/flight.h"
#include "sim/rules.h"

/* A poll is put off for the last few commands, and for a client that has just submitted. */
#define LATE_COMMANDS 16
#define LATE_NS NS_PER_S

static uint64_t late_until_ns;

static void order_command(struct command *command, uint64_t number, struct command_set start,
			  struct command_set ends[VAGX_RINGS][COMMAND_WINDOW + 1],
			  unsigned counts[VAGX_RINGS])
{
	enum vagx_ring own = command->parsed.ring;

	for (int ring = 0; ring < VAGX_RINGS; ring++) {
		if (command->parsed.barrier[ring] != DRM_ASAHI_BARRIER_NONE)
			start = command_set_union(start, ends[ring][command->parsed.barrier[ring]]);
	}

	struct command_set after = command_set_union(start, ends[own][counts[own]]);

	command->hazard =
		(struct hazard_command){ number, after, own == VAGX_RING_RENDER ? start : after };
	ends[own][++counts[own]] = command_set_union(after, command_set_of(number));
}

struct command_set hazard_order_job(struct job *job, struct command_set awaited)
{
	struct hazard_queue *queue = &job->queue->hazard;
	struct command_set ends[VAGX_RINGS][COMMAND_WINDOW + 1], all = { 0 };
	unsigned counts[VAGX_RINGS] = { 0 };
	uint64_t first = fence_number_commands(job->count);

	/* This ages the set, so that the oldest commands drop out of flight. */
	flights_see((struct command_set){ first + job->count, BIT_MASK(first + job->count) }, true);

	queue->awaited = command_set_union(queue->awaited, awaited);
	for (int ring = 0; ring < VAGX_RINGS; ring++)
		ends[ring][0] = queue->rings[ring];

	struct command_set start = command_set_union(queue->awaited, fence_seen());

	for (unsigned i = 0; i < job->count; i++)
		order_command(&job->commands[i], first + i, start, ends, counts);
	for (int ring = 0; ring < VAGX_RINGS; ring++) {
		queue->rings[ring] = ends[ring][counts[ring]];
		all = counts[ring] ? command_set_union(all, queue->rings[ring]) : all;
	}
	return all;
}

void hazard_note_seen(fence_id fence)
{
	flights_see(fence_commands(fence), true);
}

/*
 * A real GPU is still at work when a submit returns, and ours is not. If Mesa's poll just after a
 * submit were told so, every later wait would be needless, and no missing one could be found. So
 * a client's first poll after a submit fails.
 */
bool hazard_is_too_soon(fence_id fence)
{
	return clock_now_ns() < late_until_ns && scheduler_awaits_jobs() &&
	       command_set_exceeds(fence_commands(fence), fence_seen(), LATE_COMMANDS);
}

void put_off_next_poll(void)
{
	late_until_ns = clock_now_ns() + LATE_NS;
}

void hazard_note_refusal(void)
{
	late_until_ns = 0;
}

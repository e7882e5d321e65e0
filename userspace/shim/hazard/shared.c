// SPDX-License-Identifier: MIT
/*
 * Races between processes. As a command ends, it lists in the session some runs of the bytes that
 * it touched in shared buffers, and is checked against the lists of other processes' commands.
 *
 * Mesa attaches a job's fence to a dma-buf only once the submit has returned, which takes far
 * longer here than on a Mac. So a command is not held to one that was still running at its submit.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/hazard/flight.h"
#include "sim/rules.h"

/* Gives whether it reported a race. */
static bool check_run(const struct flight *flight, const struct session_command *other,
		      const struct session_run *run)
{
	vec_foreach(use, &flight->uses) {
		const struct layer *layer = use->layer;

		if (!use->buffer->shared || use->buffer->inode != run->inode ||
		    !(access_rivals(layer->key.kind) & BIT(run->kind % ACCESS_KINDS)) ||
		    run->end_B <= use->offset_B || run->start_B >= use->offset_B + MODEL_PAGE_B)
			continue;

		unsigned end_B = MIN(run->end_B - use->offset_B, MODEL_PAGE_B);
		unsigned at_B = layer_next(layer, MAX(run->start_B, use->offset_B) - use->offset_B,
					   end_B, true);
		char theirs[FOOTPRINT_TEXT_B];

		if (at_B == end_B)
			continue;
		snprintf(theirs, sizeof(theirs), "the %s by %.96s",
			 access_name(run->kind % ACCESS_KINDS), other->name);
		sim_breach(access_are_stores(layer->key.kind, run->kind % ACCESS_KINDS) ?
				   RULE_CONFLICTING_STORES :
				   RULE_UNORDERED_COMMANDS,
			   theirs,
			   "no fence orders two processes' uses of offset %#" PRIx64
			   " of a shared buffer, which here is %s",
			   use->offset_B + at_B, footprint_text(flight->footprint, layer, at_B));
		return true;
	}
	return false;
}

static void check_others(const struct flight *flight, struct command_set after,
			 const struct session_command *all)
{
	for (const struct session_command *other = all; other < all + SESSION_SHARERS; other++) {
		if (other->process == (uint32_t)getpid() || command_set_has(after, other->number) ||
		    flight->order.number < other->ended_before)
			continue;
		for (unsigned i = 0; i < MIN(other->run_count, SESSION_RUNS); i++) {
			if (check_run(flight, other, &other->runs[i]))
				return;
		}
	}
}

/* Once the list is full, a run takes the place of the shortest. */
static void keep_run(struct session_command *own, struct session_run run)
{
	struct session_run *place = &own->runs[own->run_count];

	if (own->run_count < SESSION_RUNS) {
		own->run_count++;
		*place = run;
		return;
	}
	place = own->runs;
	for (struct session_run *kept = own->runs; kept < own->runs + SESSION_RUNS; kept++)
		place = kept->end_B - kept->start_B < place->end_B - place->start_B ? kept : place;
	if (run.end_B - run.start_B > place->end_B - place->start_B)
		*place = run;
}

static void list_runs(const struct flight *flight, struct session_command *own)
{
	struct session_run open[ACCESS_KINDS] = { 0 };

	vec_foreach(use, &flight->uses) {
		struct session_run *run = &open[use->layer->key.kind];

		for (unsigned at_B = 0;
		     use->buffer->shared &&
		     (at_B = layer_next(use->layer, at_B, MODEL_PAGE_B, true)) < MODEL_PAGE_B;) {
			uint64_t start_B = use->offset_B + at_B;

			if (run->inode != use->buffer->inode || run->end_B != start_B) {
				if (run->inode)
					keep_run(own, *run);
				*run = (struct session_run){ use->buffer->inode, start_B,
							     .kind = use->layer->key.kind };
			}
			at_B = layer_next(use->layer, at_B, MODEL_PAGE_B, false);
			run->end_B = use->offset_B + at_B;
		}
	}
	for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
		if (open[kind].inode)
			keep_run(own, open[kind]);
	}
}

void shared_exchange(const struct flight *flight)
{
	struct session_command own = { .number = flight->order.number };

	list_runs(flight, &own);
	if (!own.run_count)
		return;
	own.process = getpid();
	snprintf(own.name, sizeof(own.name), "%.48s of %.16s (process %u)", flight->footprint->name,
		 program_invocation_short_name, own.process);

	/* A job that outlasts its submit may have been held back until another was seen to end. */
	struct command_set after = flight->is_watched ?
					   flight->order.after :
					   command_set_union(flight->order.after, fence_seen());

	fence_lock();
	check_others(flight, after, fence_add_sharer(&own));
	fence_unlock();
}

// SPDX-License-Identifier: MIT
/* This process's commands in flight: which may race with the next, and what they need bound. */
#include "shim/hazard/flight.h"

#include <inttypes.h>
#include <stdio.h>

#include "shim/hazard/views.h"
#include "sim/rules.h"
#include "util/tree.h"

#define UNBINDS_KEPT 64

struct flights flights = TAILQ_HEAD_INITIALIZER(flights);

static struct {
	struct flight *flight;
	uint64_t submit;
	struct rival rivals[COMMAND_WINDOW];
	struct race_context context;
} running;

static uint64_t unbind_count;
static struct unbind {
	const struct vm *vm;
	struct vagx_range range;
	uint64_t submits;
} unbinds[UNBINDS_KEPT];

/* A running command may be reading the others' footprints. */
static void free_seen(void)
{
	for (struct flight *first;
	     !running.flight && (first = TAILQ_FIRST(&flights)) && first->is_seen;) {
		TAILQ_REMOVE(&flights, first, link);
		footprint_destroy(first->footprint);
		vec_free(&first->uses);
		free(first);
	}
}

void flights_see(struct command_set commands, bool checks)
{
	struct command_set before = fence_see(commands);
	struct flight *flight;

	TAILQ_FOREACH(flight, &flights, link)
	{
		/* Another process has seen it, and may since have told this one to go ahead. */
		bool was_seen = command_set_has(before, flight->order.number);

		if (flight->is_seen ||
		    !(was_seen || command_set_has(commands, flight->order.number)))
			continue;
		if (checks && !was_seen)
			cpu_check_reads(flight);
		flight->is_seen = true;
		cpu_unwatch(flight);
	}
	cpu_rewatch();
	free_seen();
}

static struct buffer *buffer_at(const struct vm *vm, uint64_t address)
{
	const struct mapping *mapping = address_map_find(&vm->map, address);

	return mapping ? (struct buffer *)mapping->buffer : NULL;
}

static bool is_visible(void *vm, uint64_t address)
{
	pthread_mutex_lock(&process.lock);

	const struct buffer *buffer = buffer_at(vm, address);
	bool visible = buffer && (buffer->shared || buffer->was_mapped);

	pthread_mutex_unlock(&process.lock);
	return visible;
}

static struct rival rival_of(const struct command *command, const struct flight *other)
{
	uint64_t number = other->order.number;
	struct rival rival = { other->footprint, command_set_has(command->hazard.after, number),
			       NULL };

	if (rival.only_tiles)
		rival.cause = "vertices do not wait for the last render's tiles";
	else if (command_set_has(command->job->own_dropped, number))
		rival.cause = "the scheduler drops a binary in-sync from the same queue";
	else if (command_set_has(command->job->others_dropped, number))
		rival.cause = "the scheduler waits only for the last fence of each queue";
	return rival;
}

const struct race_context *hazard_begin_run(const struct command *command)
{
	const struct job *job = command->job;
	bool is_compute = command->parsed.ring == VAGX_RING_COMPUTE;
	struct flight *flight = xcalloc(1, sizeof(*flight)), *other;
	char name[sizeof(flight->footprint->name)];
	unsigned count = 0;

	snprintf(name, sizeof(name), "submit %" PRIu64 ", %s command %u", job->number,
		 is_compute ? "compute" : "render", (unsigned)(command - job->commands) + 1);
	*flight = (struct flight){ .order = command->hazard,
				   .file = job->queue->file,
				   .vm = job->queue->vm,
				   .footprint = footprint_create(name, is_compute) };

	TAILQ_FOREACH(other, &flights, link)
	{
		if (!other->is_seen && count < ARRAY_SIZE(running.rivals) &&
		    !command_set_has(flight->order.starts_after, other->order.number))
			running.rivals[count++] = rival_of(command, other);
	}
	TAILQ_INSERT_TAIL(&flights, flight, link);
	running.flight = flight;
	running.submit = job->number;
	running.context =
		(struct race_context){ flight->footprint, running.rivals, count, is_visible };
	return &running.context;
}

static int compare_uses(const void *a, const void *b)
{
	return COMPARE(((const struct page_use *)a)->layer->key.host,
		       ((const struct page_use *)b)->layer->key.host);
}

void hazard_end_run(bool is_awaited)
{
	struct flight *flight = running.flight;

	running.flight = NULL;
	foreach_layer(layer, flight->footprint)
	{
		struct buffer *buffer = buffer_at(flight->vm, layer->address);
		uint64_t offset_B =
			buffer ? (uintptr_t)layer->key.host - (uintptr_t)buffer->host : 0;

		if (buffer && offset_B < buffer->size_B)
			vec_push(&flight->uses,
				 (struct page_use){ layer, buffer, .offset_B = offset_B });
	}
	if (flight->uses.count)
		qsort(flight->uses.items, flight->uses.count, sizeof(struct page_use),
		      compare_uses);

	flight->is_watched = is_awaited;
	shared_exchange(flight);
	cpu_watch(flight, NULL);
	if (is_awaited)
		put_off_next_poll();
	free_seen();
}

void hazard_note_mmap(struct buffer *buffer, void *address, size_t size_B, int protection)
{
	struct flight *flight;

	buffer->was_mapped = true;
	views_add(&buffer->views, address, size_B, protection);
	TAILQ_FOREACH(flight, &flights, link)
	cpu_watch(flight, buffer);
}

void hazard_forget_buffer(struct buffer *buffer)
{
	struct flight *flight;

	views_remove(&buffer->views);
	TAILQ_FOREACH(flight, &flights, link)
	{
		footprint_forget(flight->footprint, buffer->host, buffer->size_B);
		vec_foreach(use, &flight->uses)
			use->buffer = use->buffer == buffer ? NULL : use->buffer;
	}
}

static bool report_unbind(const struct flight *flight, struct vagx_range range)
{
	foreach_layer(layer, flight->footprint)
	{
		unsigned offset_B = layer->address - range.start < range.end - range.start ?
					    layer_next(layer, 0, MODEL_PAGE_B, true) :
					    MODEL_PAGE_B;

		if (offset_B == MODEL_PAGE_B)
			continue;
		sim_breach(
			RULE_UNBOUND_IN_FLIGHT, footprint_text(flight->footprint, layer, offset_B),
			"the mapping %#llx-%#llx is unbound before any wait for a command that uses %#" PRIx64,
			range.start, range.end, layer->address + offset_B);
		return true;
	}
	return false;
}

void hazard_note_unbind(const struct vm *vm, struct vagx_range range)
{
	const struct flight *flight;

	unbinds[unbind_count++ % UNBINDS_KEPT] = (struct unbind){ vm, range, scheduler_submits() };
	TAILQ_FOREACH(flight, &flights, link)
	{
		if (!flight->is_seen && flight->vm == vm &&
		    !command_set_has(fence_seen(), flight->order.number) &&
		    report_unbind(flight, range))
			return;
	}
}

bool hazard_was_unbound(void *vm, uint64_t address)
{
	bool found = false;

	pthread_mutex_lock(&process.lock);
	for (const struct unbind *u = unbinds; u < unbinds + UNBINDS_KEPT; u++)
		found |= u->vm == vm && u->submits >= running.submit && address >= u->range.start &&
			 address < u->range.end;
	pthread_mutex_unlock(&process.lock);
	return found;
}

void hazard_note_close(const struct file *file)
{
	struct command_set ended = { 0 };
	const struct flight *flight;

	TAILQ_FOREACH(flight, &flights, link)
	{
		if (!file || flight->file == file)
			ended = command_set_union(ended, command_set_of(flight->order.number));
	}
	if (ended.end)
		flights_see(ended, true);
}

/* They are leaked, as the scheduler's jobs are. */
void hazard_after_fork_in_child(void)
{
	TAILQ_INIT(&flights);
	running.flight = NULL;
	views_after_fork_in_child();
}

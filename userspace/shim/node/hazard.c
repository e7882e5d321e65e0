// SPDX-License-Identifier: MIT
/*
 * The model runs one command at a time, so a missing dependency does no harm here. A command is
 * taken to follow another if barriers say so, or if the other had ended and the client can have
 * known it. Any look at any fence counts as knowing, which errs towards silence.
 */
#include "shim/node/hazard.h"

#include <inttypes.h>
#include <stdio.h>

#include "shim/node/queue.h"
#include "sim/rules.h"

#define UNBINDS_KEPT 64

struct ended_command {
	struct model_writes *writes; /* NULL in a free entry */
	const struct queue *queue;
	enum vagx_ring ring;
	uint64_t index_on_ring, run, looks;
};

static struct {
	uint64_t submits, runs, looks;
	bool looks_unseen; /* fences can be watched with no further ioctl of this process */
	struct hazard_submit running;
	struct ended_command ended[HAZARD_HISTORY];

	uint64_t unbind_count;
	struct unbind {
		const struct vm *vm;
		struct vagx_range range;
		uint64_t submits;
	} unbinds[UNBINDS_KEPT];
} hazards;

void hazard_note_ioctl(unsigned request, const void *args)
{
	const struct drm_syncobj_handle *export = args;

	switch (request) {
	case DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD:
		hazards.looks_unseen |=
			!(export->flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE);
		/* fall through */
	case DRM_IOCTL_SYNCOBJ_WAIT:
	case DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT:
	case DRM_IOCTL_SYNCOBJ_QUERY:
		hazards.looks++;
		break;
	case DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE:
		hazards.looks_unseen |=
			!(export->flags & DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE);
		break;
	case DRM_IOCTL_SYNCOBJ_EVENTFD:
		hazards.looks_unseen = true;
		break;
	default:
		break;
	}
}

void hazard_note_submit(struct job *job, bool has_in_syncs)
{
	hazards.looks += has_in_syncs;
	job->hazard = (struct hazard_submit){ ++hazards.submits, hazards.looks, hazards.runs,
					      job->in_fences.count };
}

/* A job that waits for fences holds back those behind it. */
void hazard_note_release(struct job *job)
{
	struct hazard_queue *queue = &job->queue->hazard;

	if (job->hazard.waits)
		queue->known_runs = hazards.runs;
	job->hazard.known_runs = MAX(job->hazard.known_runs, queue->known_runs);
}

static bool may_overlap(const struct ended_command *ended, const struct command *command)
{
	const struct job *job = command->job;
	enum vagx_ring ring = command->parsed.ring;
	bool was_running = ended->run > job->hazard.known_runs;

	if (ended->queue != job->queue)
		return was_running && ended->queue->vm == job->queue->vm;
	if (ended->ring == ring || ended->index_on_ring < job->queue->hazard.covered[ring])
		return false;
	return was_running || (ended->looks == job->hazard.looks && !hazards.looks_unseen);
}

void hazard_begin_run(struct hazard_run *run, const struct command *command)
{
	const struct job *job = command->job;
	enum vagx_ring ring = command->parsed.ring;
	enum vagx_ring other = ring == VAGX_RING_RENDER ? VAGX_RING_COMPUTE : VAGX_RING_RENDER;
	uint64_t *covered = &job->queue->hazard.covered[ring];

	*run = (struct hazard_run){ 0 };
	snprintf(run->name, sizeof(run->name), "submit %" PRIu64 ", %s command %u",
		 job->hazard.number, ring == VAGX_RING_RENDER ? "render" : "compute",
		 (unsigned)(command - job->commands) + 1);
	hazards.running = job->hazard;
	if (!sim_rule_is_on(RULE_UNORDERED_COMMANDS))
		return;

	*covered = MAX(*covered, command->after.count[other]);
	run->writes = model_writes_create();
	for (const struct ended_command *e = hazards.ended; e < hazards.ended + HAZARD_HISTORY;
	     e++) {
		if (e->writes && e->queue && may_overlap(e, command))
			run->unordered[run->unordered_count++] = e->writes;
	}
}

void hazard_end_run(struct hazard_run *run, const struct command *command)
{
	struct ended_command *ended = &hazards.ended[++hazards.runs % HAZARD_HISTORY];
	enum vagx_ring ring = command->parsed.ring;

	hazards.running = (struct hazard_submit){ 0 };
	model_writes_destroy(ended->writes);
	*ended = (struct ended_command){ run->writes,  command->job->queue,
					 ring,         command->after.count[ring],
					 hazards.runs, command->job->hazard.looks };
}

/* The running command may still be reading its record. */
void hazard_forget_queue(const struct queue *queue)
{
	for (struct ended_command *e = hazards.ended; e < hazards.ended + HAZARD_HISTORY; e++) {
		if (e->queue == queue)
			e->queue = NULL;
	}
}

void hazard_note_close(void)
{
	hazards.looks++;
	hazards.running.number = 0;
}

void hazard_note_use(struct hazard_use *use, uint64_t address)
{
	*use = (struct hazard_use){ hazards.running.number, hazards.running.looks, address };
}

void hazard_note_unbind(const struct vm *vm, struct vagx_range range, const struct hazard_use *use)
{
	bool is_running = use->submit == hazards.running.number;

	hazards.unbinds[hazards.unbind_count++ % UNBINDS_KEPT] =
		(struct unbind){ vm, range, hazards.submits };
	if (!use->submit || use->address < range.start || use->address >= range.end)
		return;
	if (is_running || (use->looks == hazards.looks && !hazards.looks_unseen))
		sim_breach(RULE_UNBOUND_IN_FLIGHT, NULL,
			   "the mapping %#llx-%#llx is unbound while in flight: submit %" PRIu64
			   " used %#" PRIx64 ", and %s",
			   range.start, range.end, use->submit, use->address,
			   is_running ? "is still running" : "nothing has waited for it");
}

bool hazard_was_unbound(void *vm, uint64_t address)
{
	bool found = false;

	pthread_mutex_lock(&process.lock);
	for (const struct unbind *u = hazards.unbinds; u < hazards.unbinds + UNBINDS_KEPT; u++)
		found |= u->vm == vm && u->submits >= hazards.running.number &&
			 address >= u->range.start && address < u->range.end;
	pthread_mutex_unlock(&process.lock);
	return found;
}

/* SPDX-License-Identifier: MIT */
/* Queues, the jobs submitted to them, and the worker thread that runs those. */
#pragma once

#include "shared/vagx_order.h"
#include "shim/hazard/hazard.h"
#include "shim/memory/memory.h"
#include "shim/sync/sync.h"

struct command {
	struct vagx_command parsed;
	struct job *job;
	struct vagx_progress after;
	uint64_t serial;
	struct hazard_command hazard;
	STAILQ_ENTRY(command) link;
};

typedef VEC(fence_id) fence_list;

/* One SUBMIT. */
struct job {
	struct queue *queue;
	fence_list in_fences; /* those not yet seen to signal */
	fence_id out_fence;
	struct command_set own_dropped, others_dropped; /* by in-syncs that the scheduler drops */
	struct vagx_progress end, held_until;           /* see vagx_order_hold() */
	int error;
	bool has_broken_a_rule; /* it goes on, but its fence gets an error */
	uint64_t number;        /* in this process, from 1 */
	unsigned count, unfinished;
	STAILQ_ENTRY(job) link; /* in `blocked`, and then in `sent` */
	struct command commands[];
};

struct queue {
	unsigned references; /* its handle and its jobs */
	const struct file *file;
	struct vm *vm;
	uint64_t usc_exec_base;
	fence_id fence_context;

	STAILQ_HEAD(, job) blocked; /* the first waits for its in-fences, and the rest for it */
	STAILQ_HEAD(, job) sent;    /* those whose commands have gone to the rings */
	STAILQ_HEAD(, command) rings[VAGX_RINGS];
	struct vagx_progress queued, completed;
	unsigned jobs;
	struct hazard_queue hazard;
	LIST_ENTRY(queue) busy_link;
};

void queue_put(struct queue *queue);
void job_free(struct job *job);

int scheduler_start(void);
bool scheduler_is_running(void); /* needs no lock, and is false in the child of a vfork() */
uint64_t scheduler_submits(void);

/* Whether a submit now waits for its job to run, as the rules about the CPU need. */
bool scheduler_awaits_jobs(void);
void scheduler_forget_jobs(void);

/* These may release the process's lock. The first returns with no command running. */
void scheduler_wait_between_commands(void);
void scheduler_add(struct job *job);
void scheduler_drain(void);
void scheduler_cancel_file(const struct file *file);

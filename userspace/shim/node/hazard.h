/* SPDX-License-Identifier: MIT */
/*
 * What the checker needs to know of fences and bindings: which commands may overlap on hardware,
 * and what was unbound too early. Call these with the process's lock held.
 */
#pragma once

#include "observers/observers.h"
#include "shared/vagx_order.h"

struct command;
struct job;
struct queue;
struct vm;

#define HAZARD_HISTORY 8

struct hazard_submit {
	uint64_t number;     /* in this process, from 1 */
	uint64_t looks;      /* how often the client had looked at a fence by then */
	uint64_t known_runs; /* this many commands had ended before it could start */
	bool waits;
};

struct hazard_queue {
	uint64_t known_runs;
	uint64_t covered[VAGX_RINGS]; /* the other ring's commands that each has waited for */
};

/* The last access to a mapping. */
struct hazard_use {
	uint64_t submit, looks, address;
};

struct hazard_run {
	char name[64];
	struct model_writes *writes;
	const struct model_writes *unordered[HAZARD_HISTORY];
	unsigned unordered_count;
};

/* Comes after an ioctl's handler. */
void hazard_note_ioctl(unsigned request, const void *args);

void hazard_note_submit(struct job *job, bool has_in_syncs);
void hazard_note_release(struct job *job);
void hazard_begin_run(struct hazard_run *run, const struct command *command);
void hazard_end_run(struct hazard_run *run, const struct command *command);
void hazard_forget_queue(const struct queue *queue);

/* Closing a file ends its jobs, so what is unbound with it is not unbound too early. */
void hazard_note_close(void);

void hazard_note_use(struct hazard_use *use, uint64_t address);
void hazard_note_unbind(const struct vm *vm, struct vagx_range range, const struct hazard_use *use);

/* For struct model_memory. It takes the lock itself. */
bool hazard_was_unbound(void *vm, uint64_t address);

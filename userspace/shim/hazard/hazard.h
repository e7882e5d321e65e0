/* SPDX-License-Identifier: MIT */
/*
 * The rules about races that span submits: between commands, queues and processes, and between a
 * command and the CPU.
 *
 * A command is *in flight* from its submit until a client has *seen* it end, by a wait, poll or
 * query of a fence that comes after it. When the model happens to run it plays no part. To know
 * what a command touches before the client can touch it too, a submit waits until its job has run.
 *
 * Call all of these with the process's lock held.
 */
#pragma once

#include "observers/footprint.h"
#include "shared/vagx_order.h"
#include "sim/session.h"

struct buffer;
struct command;
struct file;
struct job;
struct vm;

/* What a command comes after, by barriers, by fences, and by what had been seen at its submit. */
struct hazard_command {
	uint64_t number; /* in the session */
	struct command_set after;

	/* Those that end before it starts. A render's tiles also follow the last render's. */
	struct command_set starts_after;
};

struct hazard_queue {
	struct command_set awaited;           /* by the in-syncs of all its jobs so far */
	struct command_set rings[VAGX_RINGS]; /* each one's last command, and all before it */
};

/* order.c. Gives what has ended once the job has. `awaited` is that of its in-syncs. */
struct command_set hazard_order_job(struct job *job, struct command_set awaited);

/* The client has learned that the fence has signalled. */
void hazard_note_seen(fence_id fence);

/* Whether a wait with no timeout should say that a signalled fence has yet to signal. */
bool hazard_is_too_soon(fence_id fence);
void hazard_note_refusal(void);

/* flight.c. The context holds until hazard_end_run(). */
const struct race_context *hazard_begin_run(const struct command *command);
void hazard_end_run(bool is_awaited);

void hazard_note_mmap(struct buffer *buffer, void *address, size_t size_B, int protection);
void hazard_note_unbind(const struct vm *vm, struct vagx_range range);

/* Before the buffer's memory moves or is freed. No command may be running. */
void hazard_forget_buffer(struct buffer *buffer);

/* Closing a file ends its jobs, and so does the process's exit, for which `file` is NULL. */
void hazard_note_close(const struct file *file);
void hazard_after_fork_in_child(void);

/* For struct model_memory. It takes the lock itself. */
bool hazard_was_unbound(void *vm, uint64_t address);

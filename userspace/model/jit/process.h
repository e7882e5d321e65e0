/* SPDX-License-Identifier: MIT */
/* Runs agxkit-jit without the knowledge of the program that the model is in. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "util/error.h"

#define PROCESS_STACK_B (32 << 10)

/* One thread does all with it, and must have every signal blocked. */
struct jit_process {
	char *path;
	char *environment[4];

	pid_t keeper; /* 0 if it is not running */
	atomic_bool is_abandoned;
	bool is_busy; /* it was left in the middle of something, and may never end by itself */
	_Alignas(16) char stacks[2][PROCESS_STACK_B];
};

/* Any thread may call these three. After the second, nothing waits for the compiler. */
void jit_process_init(struct jit_process *process, const char *path);
void jit_process_abandon(struct jit_process *process);
void jit_process_finish(struct jit_process *process);

/* From here on, the thread has none of the program's descriptors, and the program none of its. */
bool jit_process_start(struct jit_process *process, struct error *error);

/* Ends it, and waits for that. */
void jit_process_stop(struct jit_process *process);

/* False if it has gone, or is abandoned. */
bool jit_process_send(struct jit_process *process, const void *bytes, size_t size_B);
bool jit_process_receive(struct jit_process *process, void *bytes, size_t size_B);

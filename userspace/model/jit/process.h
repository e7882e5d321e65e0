/* SPDX-License-Identifier: MIT */
/* Runs agxkit-jit without the knowledge of the program that the model is in. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

#define PROCESS_STACK_B (32 << 10)

/* One thread does all with it, and must have every signal blocked. */
struct jit_process {
	char *path;
	char *environment[4];

	pid_t keeper; /* 0 if it is not running */
	_Alignas(16) char stacks[2][PROCESS_STACK_B];
};

/* Any thread may call these two. */
void jit_process_init(struct jit_process *process, const char *path);
void jit_process_finish(struct jit_process *process);

/* From here on, the thread has none of the program's descriptors, and the program none of its. */
bool jit_process_start(struct jit_process *process, struct error *error);

/* Waits for it to end. */
void jit_process_stop(struct jit_process *process);

/* To and from the one that this thread has started. False if it has gone. */
bool jit_process_send(const void *bytes, size_t size_B);
bool jit_process_receive(void *bytes, size_t size_B);

/* SPDX-License-Identifier: MIT */
/*
 * Runs a suite's program, and gives its standard output and error as one stream of lines.
 *
 * Time is processor time, so that a busy machine changes no result. A deadlock uses none, so the
 * time for which the processes all sleep counts towards the limit too.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "cli/conform/results.h"

/* The signal that asked the run to stop, or -1 if it stops by itself. It ends every process. */
extern atomic_int process_stop;

struct command {
	word_list words;
	word_list variables; /* NAME=VALUE */
	const char *folder;
};

struct process {
	bool has_timed_out;
	unsigned kills; /* calls of process_kill() */
	int status;     /* as a shell has it, once it has ended */

	/* The rest is private. */
	pid_t pid;
	int output;
	double limit_s, lap_start_s, used_s, idle_s;
	uint64_t checked_ns, measured_ns;
	size_t start_B, end_B;
	char buffer[1 << 16]; /* a longer line is split */
};

/* `limit_s` is for each lap, and 0 is none. */
bool process_start(struct process *process, const struct command *command, double limit_s,
		   struct error *error);

/* Gives NULL once the process has ended. The line holds until the next call. */
char *process_read_line(struct process *process);

/* Gives the processor time since the last lap, and starts the limit afresh. */
double process_lap(struct process *process);

/* Kills what the process has started. The process is `agxkit sim`, which still gives its report. */
void process_kill(struct process *process);

/* As a shell would take it. */
char *command_text(const struct command *command);
void command_free(struct command *command);

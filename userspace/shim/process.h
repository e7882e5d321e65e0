/* SPDX-License-Identifier: MIT */
/* What the shim's files share. Functions that give an int give a negative errno on failure. */
#pragma once

#include <errno.h>

#include "sim/session.h"
#include "sim/settings.h"
#include "util/alloc.h"
#include "util/clock.h"

struct process {
	/* Guards every object of the shim. It is released while a job runs or a client waits. */
	pthread_mutex_t lock;

	char *session; /* NULL outside `agxkit sim`, where the shim does nothing */
	char *stats_paths;
	struct sim_settings settings;
};

extern struct process process;

/* Reads the environment, once, and says whether we are under `agxkit sim`. */
bool process_active(void);

/* How a client's thread takes and releases the lock. It cannot be cancelled in between. */
void process_enter(void);
void process_leave(void);

/* Before the process goes without exit(): waits for those of its jobs that can run. */
void process_finish_jobs(void);

/* Starts a detached thread that takes none of the client's signals. */
int process_start_thread(void *(*main)(void *), const char *name);

/* Both print why we fail a call that the kernel would take, and give `err`. */
int process_refuse(int err, const char *format, ...) PRINTF_LIKE(2, 3);
int process_refuse_exhausted(int err, const char *action);

/* Also fails the run, for a submit or a fence: Mesa goes on as if those had worked. */
int process_fail_run(int err, const char *format, ...) PRINTF_LIKE(2, 3);

/* These give -EFAULT where the kernel would. */
int user_read(void *to, uint64_t from, size_t size_B);
int user_write(uint64_t to, const void *from, size_t size_B);

/* Allocates a copy of a client's array. */
int user_read_array(void *pointer_to_copy, uint64_t from, uint64_t count, size_t item_B);

/* SPDX-License-Identifier: MIT */
/* Shows on a terminal which script and line `agxkit run` is at, and for how long it has run. */
#pragma once

#include <pthread.h>

#include "util/progress.h"

struct run_progress {
	_Atomic unsigned line;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards the rest, and the terminal */
	pthread_cond_t wake;
	struct progress progress;
	size_t done, total;
	bool ended;
};

void run_progress_begin(struct run_progress *progress, size_t total);

/* A script's results are printed between these two. The last script ends the display. */
void run_progress_pause(struct run_progress *progress);
void run_progress_next(struct run_progress *progress);

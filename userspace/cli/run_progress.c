// SPDX-License-Identifier: MIT
#include "cli/run_progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define TICK_NS 100000000
#define SECOND_NS 1000000000

/* One draw can take a minute on the model, so a thread of its own keeps the line going. */
static void *tick(void *data)
{
	struct run_progress *p = data;
	time_t start = time(NULL);

	pthread_mutex_lock(&p->lock);
	while (!p->ended) {
		struct timespec next;
		char what[64];

		clock_gettime(CLOCK_REALTIME, &next);
		next.tv_sec += (next.tv_nsec + TICK_NS) / SECOND_NS;
		next.tv_nsec = (next.tv_nsec + TICK_NS) % SECOND_NS;
		snprintf(what, sizeof(what), "scripts done; at line %u, %lld s", p->line,
			 (long long)(time(NULL) - start));
		p->progress.what = what;
		progress_update(&p->progress, p->done, p->total);
		pthread_cond_timedwait(&p->wake, &p->lock, &next);
	}
	pthread_mutex_unlock(&p->lock);
	return NULL;
}

void run_progress_begin(struct run_progress *p, size_t total)
{
	sigset_t all, old;

	*p = (struct run_progress){ .lock = PTHREAD_MUTEX_INITIALIZER,
				    .wake = PTHREAD_COND_INITIALIZER,
				    .total = total };

	/* Signals are for the main thread, which holds them back while it replaces a file. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	p->has_thread = isatty(STDERR_FILENO) && !pthread_create(&p->thread, NULL, tick, p);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void run_progress_pause(struct run_progress *p)
{
	pthread_mutex_lock(&p->lock);
	progress_erase(&p->progress);
}

void run_progress_next(struct run_progress *p)
{
	p->line = 0;
	p->ended = ++p->done == p->total;
	pthread_cond_signal(&p->wake);
	pthread_mutex_unlock(&p->lock);
	if (p->done == p->total && p->has_thread)
		pthread_join(p->thread, NULL);
}

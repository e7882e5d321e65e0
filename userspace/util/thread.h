/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>
#include <signal.h>

/* pthread_create(), for a thread on which no signal may land. */
static inline int thread_start_deaf(pthread_t *thread, void *(*main)(void *), void *argument)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	int err = pthread_create(thread, NULL, main, argument);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

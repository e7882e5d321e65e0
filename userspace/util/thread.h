/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>
#include <signal.h>

/* The default follows `ulimit -s`, which may be too little to run on or too much to map. */
#define THREAD_STACK_B (8 << 20)

/* pthread_create(), for a thread on which no signal may land. */
static inline int thread_start_signals_blocked(pthread_t *thread, void *(*main)(void *),
					       void *argument)
{
	sigset_t all, old;
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_B);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	int err = pthread_create(thread, &attributes, main, argument);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return err;
}

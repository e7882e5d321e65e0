// SPDX-License-Identifier: MIT
/* The shim's life in one process: start-up, fork and exit. */
#include "shim/process.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "kernel/vagx_validate.h"
#include "shim/queue.h"
#include "shim/sync.h"
#include "util/thread.h"

struct process process = { .lock = PTHREAD_MUTEX_INITIALIZER };

static _Thread_local int client_cancel_state;

void process_enter(void)
{
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &client_cancel_state);
	pthread_mutex_lock(&process.lock);
}

void process_leave(void)
{
	pthread_mutex_unlock(&process.lock);
	pthread_setcancelstate(client_cancel_state, NULL);
}

static void before_fork(void)
{
	pthread_mutex_lock(&process.lock);
}

static void after_fork_in_parent(void)
{
	pthread_mutex_unlock(&process.lock);
}

/* The parent's threads go on serving its jobs and watches; the child sees their fences signal. */
static void after_fork_in_child(void)
{
	fence_forget_owner();
	watch_forget_all();
	scheduler_forget_jobs();
	pthread_mutex_unlock(&process.lock);
}

static void read_environment(void)
{
	const char *session = getenv(SIM_ENV_SESSION);

	if (!session)
		return;
	process.session = strdup(session);
	process.stats_paths = strdup(getenv(SIM_ENV_STATS) ?: "");
	sim_settings_inherit(&process.settings);
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

bool process_active(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_environment);
	return process.session;
}

/* Before the client can clear its environment. */
__attribute__((constructor)) static void process_start(void)
{
	process_active();
}

/* The lock is never held for long, unless exit() was called by a signal handler inside us. */
__attribute__((destructor)) static void process_finish(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + 2 };

	if (pthread_mutex_timedlock(&process.lock, &deadline) != 0)
		return;
	scheduler_drain();
	watch_check_all();
	pthread_mutex_unlock(&process.lock);
}

int process_start_thread(void *(*main)(void *), const char *name)
{
	pthread_t thread;

	if (thread_start_deaf(&thread, main, NULL))
		return -ENOMEM;
	pthread_setname_np(thread, name);
	pthread_detach(thread);
	return 0;
}

void vagx_note_reliance(const char *what)
{
	if (process.settings.strict)
		dprintf(STDERR_FILENO,
			"agxkit: strict: the driver accepts %s, but the UAPI does not\n", what);
}

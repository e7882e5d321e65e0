// SPDX-License-Identifier: MIT
/* The shim's life in one process: start-up, fork and exit. */
#include "shim/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "shared/vagx_validate.h"
#include "shim/node/queue.h"
#include "shim/sync/sync.h"
#include "sim/guard.h"
#include "sim/rules.h"
#include "util/limit.h"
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
	file_before_fork();
	vm_before_fork();
	pool_before_fork();
	views_before_fork();
}

static void after_fork_in_parent(void)
{
	views_after_fork_in_parent();
	pool_after_fork(false);
	pthread_mutex_unlock(&process.lock);
}

/* The parent's threads go on serving its jobs and watches; the child sees their fences signal. */
static void after_fork_in_child(void)
{
	hazard_after_fork_in_child();
	file_after_fork_in_child();
	pool_after_fork(true);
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
	sim_settings_read_jit(&process.settings);
	sim_rules_configure(&process.settings);
	findings_attach(findings_map(session), sim_settings_run());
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
	struct error error;
	int saved_errno = errno;

	/* `agxkit sim` has done this, unless the shim was preloaded by hand. */
	if (!guard_raise(&error)) {
		dprintf(STDERR_FILENO, "agxkit: %s\n", error.text);
		_exit(EXIT_FAILURE);
	}
	process_active();
	errno = saved_errno;
}

/* The lock is never held for long, unless exit() was called by a signal handler inside us. */
__attribute__((destructor)) static void process_finish(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + 2 };

	if (pthread_mutex_timedlock(&process.lock, &deadline) != 0)
		return;
	scheduler_drain();
	hazard_note_close(NULL);
	watch_check_all();
	pthread_mutex_unlock(&process.lock);
}

void process_finish_jobs(void)
{
	if (scheduler_is_running())
		process_finish();
}

int process_start_thread(void *(*main)(void *), const char *name)
{
	pthread_t thread;
	int err = thread_start_signals_blocked(&thread, main, NULL);

	/* Not EAGAIN, on which libdrm tries again for ever. */
	if (err)
		return process_fail_run(-ENOMEM, "cannot start the thread %s: %s%s", name,
					strerror(err), limit_note(err).text);
	pthread_setname_np(thread, name);
	pthread_detach(thread);
	return 0;
}

/* Gives the text, or NULL if it only repeats the last. */
static const char *say(const char *format, va_list args)
{
	static char last[256];
	char text[sizeof(last)];

	vsnprintf(text, sizeof(text), format, args);
	if (!strcmp(text, last))
		return NULL;
	dprintf(STDERR_FILENO, "agxkit: %s\n", text);
	return strcpy(last, text);
}

int process_refuse(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	return err;
}

int process_fail_run(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	const char *text = say(format, args);

	va_end(args);
	if (text)
		finding_report(FINDING_LOSS, "was refused a call: %s", text);
	return err;
}

int process_refuse_exhausted(int err, const char *action)
{
	return process_refuse(err, "cannot %s: %s%s", action, strerror(-err),
			      limit_note(-err).text);
}

void vagx_note_reliance(const char *what)
{
	sim_breach(RULE_UAPI_RELIANCE, NULL, "the driver accepts %s, but the UAPI does not", what);
}

// SPDX-License-Identifier: MIT
#include "cli/common/progress.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/thread.h"

#define TICK_US 200000
#define ERASE_LINE "\r\033[K"

_Atomic unsigned cli_progress_line;

static bool is_on_terminal;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the two below */
static char text[56];                                    /* so that the line does not wrap */
static bool is_shown;

/* Then the screen is a pager's. */
static bool output_is_held_up(void)
{
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, 0) == 0;
}

static void show(int seconds)
{
	unsigned line = cli_progress_line;
	char place[32] = "";

	if (line)
		snprintf(place, sizeof(place), "; at line %u", line);

	/* The cursor goes back, so that another program's line replaces this one. */
	fprintf(stderr, ERASE_LINE "agxkit: %s%s, %d s\r", text, place, seconds);
	is_shown = true;
}

/* One draw can take a minute on the model, so a thread of its own keeps the line going. */
static void *tick(void *data UNUSED)
{
	for (uint64_t start_ns = clock_now_ns();; usleep(TICK_US)) {
		int seconds = (int)((clock_now_ns() - start_ns) / NS_PER_S);

		pthread_mutex_lock(&lock);
		if (seconds && *text && !output_is_held_up())
			show(seconds);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void start(void)
{
	pthread_t thread;

	/* Signals are for the main thread, which holds them back while it replaces a file. */
	is_on_terminal =
		isatty(STDERR_FILENO) && !thread_start_signals_blocked(&thread, tick, NULL);
}

void cli_progress(const char *format, ...)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	va_list arguments;

	pthread_once(&once, start);
	if (!is_on_terminal)
		return;
	pthread_mutex_lock(&lock);
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	pthread_mutex_unlock(&lock);
}

void cli_progress_clear(void)
{
	pthread_mutex_lock(&lock);
	if (is_shown)
		fputs(ERASE_LINE, stderr);
	is_shown = false;
	*text = '\0';
	cli_progress_line = 0;
	pthread_mutex_unlock(&lock);
}

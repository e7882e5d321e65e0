// SPDX-License-Identifier: MIT
#include "util/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define INTERVAL_MS 250
#define ERASE_LINE "\r\033[K"

void progress_update(struct progress *progress, size_t done, size_t total)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	int64_t now_ms = now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;

	if (now_ms < progress->next_ms)
		return;
	if (progress->next_ms && isatty(STDERR_FILENO)) {
		fprintf(stderr, ERASE_LINE "agxkit: %zu of %zu %s", done, total, progress->what);
		progress->is_shown = true;
	}
	progress->next_ms = now_ms + INTERVAL_MS;
}

void progress_erase(struct progress *progress)
{
	if (progress->is_shown)
		fputs(ERASE_LINE, stderr);
	progress->is_shown = false;
}

/* SPDX-License-Identifier: MIT */
/* One line on stderr that is rewritten in place. It shows only on a terminal, and not at first. */
#pragma once

#include "util/macros.h"

/* All zeros but for `what` is one that has not begun. */
struct progress {
	const char *what; /* a plural, such as "patches" */
	int64_t next_ms;
	bool is_shown;
};

void progress_update(struct progress *progress, size_t done, size_t total);

/* Erases the line, so that other output can follow. Updates may go on afterwards. */
void progress_erase(struct progress *progress);

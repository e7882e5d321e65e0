/* SPDX-License-Identifier: MIT */
/* One line on a terminal's stderr that says what a run is at, once it has taken a second. */
#pragma once

#include "util/macros.h"

/* The text stays, with the time so far, until the next call. The first call starts a thread. */
void cli_progress(const char *format, ...) PRINTF_LIKE(1, 2);

/* Erases the line, so that other output can follow. */
void cli_progress_clear(void);

/* The line of its file that the run has reached, which is shown unless it is 0. */
extern _Atomic unsigned cli_progress_line;

/* SPDX-License-Identifier: MIT */
/* What the commands for captures share. */
#pragma once

#include <argp.h>

#include "capture/reader.h"

/* Opens a file, or with "-" standard input. Close it with cli_capture_close(), unless this fails.
 */
struct cli_capture {
	FILE *file;
	struct capture_reader reader;
};

bool cli_capture_open(struct cli_capture *capture, const char *path,
		      const struct memory_mirror *mirror, struct error *error);
void cli_capture_close(struct cli_capture *capture);

/* capture_next(), with progress on a terminal, and a warning if the file was cut short. */
bool cli_capture_next(struct cli_capture *capture, struct capture_event *event, bool show_progress,
		      struct error *error);

/* Parses N, N-M or N-. */
void cli_parse_submits(struct argp_state *state, const char *text, uint64_t *first, uint64_t *last);

/* A line on stderr that is written over, if that is a terminal and the run has taken a second. */
void cli_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_progress_clear(void);

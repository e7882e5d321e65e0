/* SPDX-License-Identifier: MIT */
/* What the commands for captures share. */
#pragma once

#include "capture/reader.h"

struct cli_capture {
	FILE *file;
	struct capture_reader reader;
	bool is_whole; /* set by cli_capture_finish(); one that is not is no pass */
};

/* "-" is standard input. If this fails, there is nothing to close. */
bool cli_capture_open(struct cli_capture *capture, const char *path,
		      const struct memory_mirror *mirror, struct error *error);
void cli_capture_close(struct cli_capture *capture);

/* Opens it so that it can be read again from its start, even from a pipe and after an exec. */
bool cli_capture_preview(struct cli_capture *capture, const char *path, struct error *error);

/* capture_next(), with progress on a terminal. */
bool cli_capture_next(struct cli_capture *capture, struct capture_event *event, bool show_progress,
		      struct error *error);

/* Checks the rest of the file, and that it had the first submit that was asked for. Says what it
 * lacks. */
bool cli_capture_finish(struct cli_capture *capture, uint64_t first_submit, struct error *error);

struct cli_submits {
	uint64_t first, last;
};

/* For --submit: takes N, N-M or N- to a struct cli_submits. */
void cli_take_submits(void *to, char *text);

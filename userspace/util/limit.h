/* SPDX-License-Identifier: MIT */
/* The limits that `ulimit` sets, so that a failure can name the one behind it. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#include "util/macros.h"

/* The soft limit, or UINT64_MAX if there is none. */
uint64_t limit_get(int resource);

struct limit_note {
	char text[96];
};

/*
 * To end a message with: " (ulimit -v is 65536 KiB)" for each limit that is set and can cause the
 * errno. It allocates nothing.
 */
struct limit_note limit_note(int error);

/* Prints the message with that note, and ends the process with status 1. No exit handler runs. */
_Noreturn void limit_reached(int error, const char *format, ...) PRINTF_LIKE(2, 3);

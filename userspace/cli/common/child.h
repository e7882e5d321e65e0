/* SPDX-License-Identifier: MIT */
/* Runs the program that `sim` or `trace` was given. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* As a shell has them. */
enum {
	CHILD_CANNOT_RUN = 126,
	CHILD_NOT_FOUND = 127,
	CHILD_SIGNAL = 128
};

struct cli_child {
	pid_t pid;
	int signals; /* a descriptor that is readable when cli_child_has_ended() will not block */
	int status;  /* to exit with, once it has ended */
};

/* On failure it says why, and sets the status. */
bool cli_child_start(struct cli_child *child, const char *program, char **argv);

/* Takes one signal. The terminal signals the child itself; what is sent to us alone is passed on.
 */
bool cli_child_has_ended(struct cli_child *child);

/* Adds to a variable that holds a list with colons. */
void cli_env_add(const char *name, const char *value, bool at_front);

/* Lets a program built with AddressSanitizer, or our own libraries built so, be preloaded into. */
void cli_env_allow_sanitizers(void);

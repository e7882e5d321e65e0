/* SPDX-License-Identifier: MIT */
/* What the shim and the tracer have in common as preloaded libraries. */
#pragma once

#include <stdbool.h>

/* Lets a program built with AddressSanitizer be preloaded into. */
#define PRELOAD_SANITIZER_OPTIONS "verify_asan_link_order=0"

/* What interpose_exec.c needs to know of the library that it is a part of. */
extern const struct preload {
	const char *name;            /* a part of its file's */
	const char *variable;        /* is set if it has its settings */
	const char *const *prefixes; /* of all their variables; ends with NULL */
	bool goes_first;
	void (*before_exec)(void);                                      /* may be NULL */
	void (*note_unseen)(const char *program, const char *obstacle); /* may follow vfork() */
} this_library;

/*
 * These say why a preloaded library would miss a program's work, as in "is a 32-bit program", or
 * give NULL. They find the program as execvp() and execveat() do.
 */
const char *preload_obstacle(const char *command);
const char *preload_obstacle_at(int folder, const char *path);

/* SPDX-License-Identifier: MIT */
/* What interpose_exec.c needs to know of the preloaded library that it is a part of. */
#pragma once

#include <stdbool.h>

/* Lets a program built with AddressSanitizer be preloaded into. */
#define PRELOAD_SANITIZER_OPTIONS "verify_asan_link_order=0"

extern const struct preload {
	const char *name;            /* a part of its file's */
	const char *variable;        /* is set if it has its settings */
	const char *const *prefixes; /* of all their variables; ends with NULL */
	bool goes_first;
	void (*before_exec)(void); /* may be NULL */
} this_library;

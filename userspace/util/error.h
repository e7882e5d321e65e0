/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/macros.h"

enum error_kind {
	ERROR_NONE,
	ERROR_FAILED,      /* a device, system call or check failed */
	ERROR_INPUT,       /* the user's file or arguments are wrong */
	ERROR_UNSUPPORTED, /* valid input that needs something we lack */
};

/* Why a call failed, as text for the user: "FILE:LINE: cause" where there is a file. */
struct error {
	enum error_kind kind;
	char text[2048];
	const char *detail; /* NULL, or whole lines of any length */
};

/* Both return false, for `return error_set(...)`. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes over allocated text, which holds until this thread's next call. */
bool error_attach(struct error *error, char *detail);

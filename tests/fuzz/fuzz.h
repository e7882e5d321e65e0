/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "util/alloc.h"
#include "util/error.h"

/* Each target defines it. Any input must give a result or an error, quickly, and leak nothing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B);

#define fuzz_require(condition)                                                                    \
	((condition) ? (void)0 :                                                                   \
		       (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition),    \
			abort()))

/* The error must have started as zeros. */
static inline void fuzz_require_reason(bool ok, const struct error *error)
{
	fuzz_require(ok || (error->kind != ERROR_NONE && error->text[0]));
}

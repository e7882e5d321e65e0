// SPDX-License-Identifier: MIT
#include "util/limit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t limit_get(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX :
										limit.rlim_cur;
}

struct limit_note limit_note(int error)
{
	/* A thread that gets no stack fails with EAGAIN too. */
	static const struct {
		int error, resource;
		char option;
		bool in_kib;
	} causes[] = {
		{ ENOMEM, RLIMIT_AS, 'v', true },      { ENOMEM, RLIMIT_DATA, 'd', true },
		{ EAGAIN, RLIMIT_AS, 'v', true },      { EAGAIN, RLIMIT_DATA, 'd', true },
		{ EAGAIN, RLIMIT_NPROC, 'u', false },  { EFBIG, RLIMIT_FSIZE, 'f', true },
		{ EMFILE, RLIMIT_NOFILE, 'n', false },
	};
	struct limit_note note = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		uint64_t limit =
			causes[i].error == error ? limit_get(causes[i].resource) : UINT64_MAX;
		size_t used = strlen(note.text);

		if (limit != UINT64_MAX)
			snprintf(note.text + used, sizeof(note.text) - used,
				 " (ulimit -%c is %" PRIu64 "%s)", causes[i].option,
				 causes[i].in_kib ? limit >> 10 : limit,
				 causes[i].in_kib ? " KiB" : "");
	}
	return note;
}

void limit_reached(int error, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "agxkit: %s%s\n", text, limit_note(error).text);

	/* Even _exit() waits for the model's job under the shim, and that job may be calling. */
	for (;;)
		syscall(SYS_exit_group, EXIT_FAILURE);
}

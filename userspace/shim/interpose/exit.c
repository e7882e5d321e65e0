// SPDX-License-Identifier: MIT
/*
 * Jobs that were submitted must not vanish with their process, and a child must not lose the model:
 * it would render in software, unseen. util/interpose_exec.c has the functions that start a
 * program.
 */
#include "util/interpose.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/process.h"
#include "util/preload.h"

const struct preload this_library = {
	.name = "libagxkit-shim",
	.variable = SIM_ENV_SESSION,
	.prefixes = (const char *const[]){ SIM_ENV_PREFIX, NULL },
	.before_exec = process_finish_jobs,
};

/* Not through NEXT(): signal handlers call this, and dlsym() takes a lock. */
EXPORT void _exit(int status)
{
	process_finish_jobs();
	for (;;)
		syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
	_exit(status);
}

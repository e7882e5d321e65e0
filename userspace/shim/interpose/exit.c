// SPDX-License-Identifier: MIT
/*
 * Jobs that were submitted must not vanish with their process, and a child must not lose the model:
 * it would render in software, unseen. util/interpose_exec.c has the functions that start a
 * program.
 */
#include "util/interpose.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/process.h"
#include "sim/findings.h"
#include "util/preload.h"

static void note_unseen(const char *program, const char *obstacle)
{
	/* An inner `sim` has begun a run with its own settings, and checks its program itself. */
	bool is_inner_sim = getenv(SIM_ENV_RUN) && sim_settings_run() != findings_run();

	if (!process.settings.allow_software && !is_inner_sim)
		finding_report(FINDING_SOFTWARE, "started " FINDING_UNSEEN_FORMAT, program,
			       obstacle);
}

const struct preload this_library = {
	.name = "libagxkit-shim",
	.variable = SIM_ENV_SESSION,
	.prefixes = (const char *const[]){ SIM_ENV_PREFIX, NULL },
	.before_exec = process_finish_jobs,
	.note_unseen = note_unseen,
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

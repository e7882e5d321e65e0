// SPDX-License-Identifier: MIT
/* Times each tessellation path. */
#include <math.h>

#include "cli/common/context.h"
#include "cli/doctor/timer.h"

/* A GPU that was idle is slow at first, so the fastest draw counts. */
#define DRAWS 4

/* Each draw is some compute commands and then a render command. */
static void print_fastest(const struct doctor_timer *timer)
{
	double ns[TIMED_STAGES + 1] = { 0 },
				 best_ns[TIMED_STAGES + 1] = { [TIMED_STAGES] = INFINITY };

	for (const struct timed_span *span = timer->spans; span < timer->spans + timer->count;
	     span++) {
		ns[span->stage] += span->ns;
		ns[TIMED_STAGES] += span->ns;
		if (span->stage != TIMED_FRAGMENT)
			continue;
		if (ns[TIMED_STAGES] < best_ns[TIMED_STAGES])
			memcpy(best_ns, ns, sizeof(ns));
		memset(ns, 0, sizeof(ns));
	}
	for (unsigned stage = 0; stage < TIMED_STAGES; stage++)
		printf(" %11.1f", best_ns[stage] / 1e3);
	putchar('\n');
}

static bool time_draws(struct doctor_run *run, struct doctor_timer *timer, enum pipe_tess_path path,
		       unsigned patches, unsigned level, struct error *error)
{
	char *text = xasprintf("%suniform float level %u\n", run->step->script, level);

	for (unsigned i = 0; i < DRAWS; i++) {
		char *longer = xasprintf("%sclear\ndraw arrays GL_PATCHES 0 %u\n#agxkit flush\n",
					 text, patches);

		free(text);
		text = longer;
	}

	bool ok = doctor_timer_run(timer, run, path, text, error);

	if (ok && timer->count) {
		printf("%7u %5u %-10s", patches, level, cli_tess_paths[path]);
		print_fastest(timer);
	}
	free(text);
	return ok;
}

static bool time_workloads(struct doctor_run *run, struct doctor_timer *timer, struct error *error)
{
	static const struct {
		unsigned patches, level;
	} workloads[] = { { 4096, 1 }, { 256, 12 }, { 16, 64 } };
	bool ok = true;

	puts("patches level path        compute us   vertex us fragment us");
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		for (unsigned path = PIPE_TESS_VDM; ok && path <= PIPE_TESS_CPU; path++)
			ok = time_draws(run, timer, path, workloads[i].patches, workloads[i].level,
					error);
	}
	return ok;
}

bool doctor_time_tessellation(struct doctor_run *run, struct error *error)
{
	return doctor_with_timer(run, time_workloads, error);
}

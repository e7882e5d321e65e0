/* SPDX-License-Identifier: MIT */
/* Times a script's commands with the timestamps that the firmware writes around them. */
#pragma once

#include "cli/doctor/doctor.h"

enum timed_stage {
	TIMED_COMPUTE,
	TIMED_VERTEX,
	TIMED_FRAGMENT,
	TIMED_STAGES,
};

#define TIMER_SPANS (GPU_PAGE_B / (2 * sizeof(uint64_t)))

struct doctor_timer {
	struct gpu_vm vm;
	struct gpu_buffer *stamps;
	uint32_t object;

	/* Of the last script, in order. A render command has two. */
	struct timed_span {
		enum timed_stage stage;
		double ns;
	} spans[TIMER_SPANS];
	unsigned count;
};

/* Gives `steps` a timer, and gives what it gives. */
bool doctor_with_timer(struct doctor_run *run,
		       bool (*steps)(struct doctor_run *run, struct doctor_timer *timer,
				     struct error *error),
		       struct error *error);

/* If a timestamp is missing, this says so, marks the run as wrong and gives no spans. */
bool doctor_timer_run(struct doctor_timer *timer, struct doctor_run *run, enum pipe_tess_path path,
		      const char *script, struct error *error);

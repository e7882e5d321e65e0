/* SPDX-License-Identifier: MIT */
/* The scripts with which costs.c measures the cost model's figures. */
#pragma once

#include "cli/doctor/timer.h"

struct trial;

/* One of a trial's two scripts, as it is being written. */
struct trial_script {
	const struct trial *trial;
	unsigned cores, clusters;
	bool is_longer; /* it has more of what is measured, and all else is the same */

	FILE *blocks;   /* and sections: all that comes before [test] */
	FILE *set_up;   /* commands that submit nothing */
	FILE *commands; /* those that submit the one command that is timed */
};

struct trial {
	const char *figure;
	enum timed_stage stage;
	enum {
		TRIAL_NS,
		TRIAL_CYCLES,
		TRIAL_PER_NS,
		TRIAL_FIXED_NS, /* the longer script's whole time */
	} unit;

	/* Gives how many more of the figure's things the longer script has, one after another. */
	double (*write)(const struct trial_script *script);
	const char *text; /* for `write` */
};

extern const struct trial doctor_trials[];
extern const size_t doctor_trial_count;

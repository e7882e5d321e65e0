/* SPDX-License-Identifier: MIT */
/*
 * The cost model: an estimate of the time that a command takes on a chip. docs/cost.md has the
 * method and the known error.
 *
 * The estimate follows from the instructions and addresses alone. So it is the same on any number
 * of threads if they are, which model_job.repeatable ensures.
 */
#pragma once

#include "model/observer.h"
#include "util/error.h"

/* The errors on the published timings that were held out. `make estimates` finds them. */
#define COST_MEDIAN_ERROR_PERCENT 7
#define COST_P90_ERROR_PERCENT 17

/* What is known of a chip's speed. */
struct cost_figures {
#define FIGURE(name, value, source) double name;
#include "observers/cost/figures.def"
#undef FIGURE
};

#define COST_FIGURE_COUNT (sizeof(struct cost_figures) / sizeof(double))

struct cost_figure {
	const char *name, *source;
	double value;
};

/* A chip's published figures, in the order of struct cost_figures. */
void cost_figures_list(const struct drm_asahi_params_global *chip,
		       struct cost_figure list[COST_FIGURE_COUNT]);

/* Gives false, with the cause, if no figure has this name or can have this value. */
bool cost_figure_check(const char *name, double value, struct error *error);

/* `changes` is NULL, or replaces some figures, in thousandths: "draw_ns=40500 cores=7000". */
struct cost_figures cost_figures_for(const struct drm_asahi_params_global *chip,
				     const char *changes);

/* Gives the same changes with each figure once and in its order, so that equal ones read alike. */
char *cost_changes_sort(const char *changes);

/* What can limit the speed of some work. */
enum cost_bound {
	/* Each core has its own of these. */
	COST_ISSUE,
	COST_COMPLEX,
	COST_CROSS_LANE,
	COST_TEXTURE,
	COST_L1,
	COST_L2,
	COST_LOCAL,
	COST_ATOMICS,
	COST_LAUNCH,
	COST_RASTER,
	COST_TILES,

	COST_LATENCY,
	COST_DRAM,
	COST_CONTENTION,
	COST_DRAWS,
	COST_GEOMETRY,
	COST_BARRIER,
	COST_FIXED,
	COST_BOUNDS,
};

const char *cost_bound_name(enum cost_bound bound);

/* A dispatch, or one half of a draw. These match stats_create()'s reports one for one. */
struct cost_work {
	uint64_t serial; /* as in its struct model_site */
	enum model_stage stage;
	enum cost_bound bound;
	uint64_t estimated_ns; /* its share of the command's time */
	uint64_t shader;       /* a hash of its main program's code; 0 if none ran */
};

/* One instruction of a program, summed over the SIMD groups that ran it. */
struct cost_line {
	uint64_t count;
	float issue_cycles; /* for which it held a scheduler */
	float stall_cycles; /* for which its group waited for it, besides */
};

struct cost_profile {
	uint64_t shader;
	const uint8_t *code;
	size_t code_B;
	const struct cost_line *lines; /* one for each instruction */
	size_t line_count;
};

/* A compute command, or one half of a render command. */
struct cost_phase {
	uint64_t estimated_ns; /* that of its works, of its bare tiles, and its fixed cost */
	uint64_t tiles_ns;
	enum cost_bound bound, tiles_bound;
};

struct cost_command {
	uint64_t estimated_ns;
	struct cost_phase phases[MODEL_STAGE_FRAGMENT + 1]; /* zeros for those that it lacks */
	const struct cost_work *works;                      /* in stream order */
	size_t work_count;
	const struct cost_profile *profiles;
	size_t profile_count;
};

/*
 * Reports each job as it ends, on the thread of model_run(). Of a job that faults, it has only the
 * dispatches that ended. What `command` points to holds only during the call.
 */
struct observer *cost_create(const struct cost_figures *figures,
			     void (*report)(void *context, const struct cost_command *command),
			     void *context);

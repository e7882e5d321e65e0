/* SPDX-License-Identifier: MIT */
/* A run's statistics in memory, and the reports that are made of them. */
#pragma once

#include <json.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/stats/stats.h"
#include "sim/statistics.h"

#define STATS_MAX_FILE_B (UINT64_C(1) << 30)
#define STATS_STAGES (MODEL_STAGE_FRAGMENT + 1)

/* Beside each total. */
#define STATS_KNOWN_ERROR                                                                          \
	"Times are estimates. On published microbenchmarks the median error is %d%%, and one in "  \
	"ten is off by over %d%%.\nApplications' kernels have come out up to 46%% short."

struct stats_entry {
	const struct stats_command *head;
	const struct stats_work *works;
	uint64_t estimated_ns;
	size_t submit; /* counts the run's submits from 1 */
};

/* One program, in one stage. */
struct stats_shader {
	uint64_t hash;
	enum model_stage stage;
	uint64_t estimated_ns, uses, simd_groups, instructions;
	unsigned registers;
	uint64_t bound_ns[COST_BOUNDS];
};

struct stats_run {
	char *bytes;
	VEC(struct stats_entry) commands;
	VEC(struct stats_shader) shaders; /* the costliest first */
	VEC(const struct stats_profile *) profiles;
	uint64_t estimated_ns;
	const char *chip; /* as "G13G"; NULL if nothing ran, and "several" if they differ */
};

#define stats_foreach_work(work, command)                                                          \
	for (const struct stats_work *work = (command)->works;                                     \
	     work < (command)->works + (command)->head->work_count; work++)

/* run.c */
bool stats_run_read(struct stats_run *run, const char *path, struct error *error);
void stats_run_free(struct stats_run *run);
const char *stats_stage_name(enum model_stage stage);
enum cost_bound stats_main_bound(const uint64_t bound_ns[COST_BOUNDS]);

struct stats_text {
	char text[24];
};

struct stats_text stats_shader_name(uint64_t hash);
struct stats_text stats_duration(double ns);

/* table.c, listing.c, timeline.c */
void stats_print_table(const struct stats_run *run, FILE *out);
void stats_print_listing(const struct stats_run *run, FILE *out);
json_object *stats_timeline(const struct stats_run *run);

/* figures.c. Gives what --costs and --cost change, as cost_figures_for() takes it. */
char *stats_figure_changes(const struct cli_sim_options *options, uint32_t chip,
			   struct error *error);

/* json_file.c. The top must be an object. `what` is as "a file of statistics". */
json_object *stats_read_json(const char *path, const char *what, struct error *error);

/* compare.c */
enum cli_status stats_compare(const char *before, const char *after, double limit_percent);

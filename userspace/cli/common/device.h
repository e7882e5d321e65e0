/* SPDX-License-Identifier: MIT */
/* Chooses the device for a subcommand: a real one if there is one, else the model. */
#pragma once

#include <argp.h>

#include "shared/capture_format.h"
#include "sim/settings.h"

struct cli_sim_options {
	struct sim_settings settings;
	const char *mesa; /* the folder that --mesa names */
	bool stats;
	const char *stats_json, *stats_listing, *timeline, *findings_json;
	const char *costs_file, *costs[16]; /* as --costs and each --cost give them */
	unsigned cost_count;
	bool prints_json; /* the findings go to stdout, so the program's output goes to stderr */
	const char *model_option; /* the last option given that only the model honours */
};

struct cli_device_options {
	const char *device; /* a path, "model" or NULL */
	struct cli_sim_options sim;
};

/*
 * For cli_syntax.shared, with a zeroed options struct as their input. The first parses --strict,
 * --timeout and the like, the second adds --stats and the reports, and the third adds --device.
 */
extern const struct argp cli_model_argp;
extern const struct argp cli_sim_argp;
extern const struct argp cli_device_argp;

/* Adds the rules that the text of a --waive names. */
void cli_parse_waivers(struct argp_state *state, const char *text, rule_set *waived);

/*
 * Gives the path of the render node to open, and names the device on stderr. On failure it says
 * why and exits.
 *
 * To use the model it runs this whole command line again under the shim, prints the statistics
 * and exits with that run's status. So call it before reading standard input or writing anything.
 */
const char *cli_device_select(const struct cli_device_options *options);

/* Names the model, with these settings and an enclosing `agxkit sim`'s. The text is static. */
const char *cli_model_name(struct sim_settings settings);

/* What stands behind an open asahi node: hardware, vagx or the model. */
const char *cli_device_backend(int fd);

/* The same, as a capture records it. What cannot be told counts as hardware. */
enum capture_backend cli_device_kind(int fd);
bool cli_device_has_hardware(void);

/* The render node that sysfs lists for asahi or vagx, whether or not it opens. NULL if none. */
const char *cli_device_bound_node(void);

/* Whether the user lets work that can fault or hang a real GPU run on one. */
bool cli_device_allows_dangerous(void);

/* For the subcommands that go on with any GPU: says so on stderr if we do not know this one. */
void cli_device_warn_if_unknown(const char *path);

/* Runs a program with the model as its render node, and gives its exit status. */
int cli_sim_run(const struct cli_sim_options *options, const char *program, char **argv);

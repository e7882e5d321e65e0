// SPDX-License-Identifier: MIT
/* The options that ask for statistics. */
#include "cli/common/output.h"
#include "cli/stats/stats.h"

enum {
	OPTION_STATS = 0x1100,
	OPTION_STATS_JSON,
	OPTION_STATS_LISTING,
	OPTION_TIMELINE,
	OPTION_COSTS,
	OPTION_COST,
};

/* In the order of their keys. */
static const struct argp_option option_table[] = {
	{ "stats", OPTION_STATS,
	  .doc = "Print each dispatch's and draw's counts and estimated time, on stderr" },
	{ "stats-json", OPTION_STATS_JSON, "FILE", .doc = "Write the same as JSON" },
	{ "stats-listing", OPTION_STATS_LISTING, "FILE",
	  .doc = "Write each shader's code, with the estimated cost of each instruction" },
	{ "timeline", OPTION_TIMELINE, "FILE", .doc = "Write the estimated times for Perfetto" },
	{ "costs", OPTION_COSTS, "FILE",
	  .doc = "Estimate with the figures in this file, such as `agxkit doctor` measures" },
	{ "cost", OPTION_COST, "NAME=VALUE", .doc = "Change one of `agxkit cost figures`" },
	{ 0 },
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct cli_sim_options *options = state->input;

	switch (key) {
	case OPTION_STATS:
		options->stats = true;
		break;
	case OPTION_STATS_JSON:
		cli_take_output(&(struct cli_output){ &options->stats_json, CLI_OUTPUT_STATS },
				text);
		break;
	case OPTION_STATS_LISTING:
		cli_take_output(&(struct cli_output){ &options->stats_listing, CLI_OUTPUT_LISTING },
				text);
		break;
	case OPTION_TIMELINE:
		cli_take_output(&(struct cli_output){ &options->timeline, CLI_OUTPUT_TIMELINE },
				text);
		break;
	case OPTION_COSTS:
		if (options->costs_file)
			argp_error(state, "--costs can be given once; add figures with --cost");
		options->costs_file = text;
		break;
	case OPTION_COST:
		if (options->cost_count == ARRAY_SIZE(options->costs))
			argp_error(state,
				   "--cost can be given %u times; put more in a file for --costs",
				   options->cost_count);
		else
			options->costs[options->cost_count++] = text;
		break;
	case ARGP_KEY_SUCCESS: /* not ARGP_KEY_END, which a command with operands never gets */
		if (options->costs_file)
			cli_protect_input(options->costs_file);
		if ((options->costs_file || options->cost_count) && !cli_stats_wanted(options))
			argp_error(state, "--costs and --cost need a report, such as --stats");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	options->model_option = option_table[key - OPTION_STATS].name;
	return 0;
}

const struct argp cli_stats_argp = { .options = option_table, .parser = parse_option };

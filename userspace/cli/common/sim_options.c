// SPDX-License-Identifier: MIT
/* The options that configure the model. */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/common/device.h"
#include "cli/common/output.h"
#include "cli/stats/stats.h"
#include "observers/rules.h"
#include "observers/thread.h"
#include "shared/vagx_chip.h"

#define MAX_TIMEOUT_S 1000000

enum {
	OPTION_STRICT = 0x1000,
	OPTION_WAIVE,
	OPTION_CHIP,
	OPTION_FINDINGS_JSON,
	OPTION_TIMEOUT,
	OPTION_SOFT_FAULTS,
	OPTION_THREADS,
	OPTION_REORDER,
	OPTION_PARTIAL_RENDERS,
	OPTION_TRACE_THREAD,
};

static const struct argp_option option_table[] = {
	{ "chip", OPTION_CHIP, "GPU",
	  .doc = "Be a G13G (M1, the default), G13S (Pro), G13C (Max) or G13D (Ultra), or the same with G14 (M2)" },
	{ "strict", OPTION_STRICT, .doc = "Also check the rules that are costly or only prudent" },
	{ "waive", OPTION_WAIVE, "RULE[,RULE...]", .doc = "Do not check these of `agxkit rules`" },
	{ "timeout", OPTION_TIMEOUT, "SECONDS",
	  .doc = "Stop a GPU command after this long (default 30; 0 for never)" },
	{ "soft-faults", OPTION_SOFT_FAULTS,
	  .doc = "Let shaders load 0 from unmapped memory, and drop their stores to it" },
	{ "threads", OPTION_THREADS, "N", .doc = "Use N threads (default: one per processor)" },
	{ "reorder", OPTION_REORDER, "SEED",
	  .doc = "Delay and reorder commands, as far as barriers and fences allow" },
	{ "partial-renders", OPTION_PARTIAL_RENDERS, "N",
	  .doc = "Force a partial render after about every N primitives" },
	{ "trace-thread", OPTION_TRACE_THREAD, "STAGE:ID",
	  .doc = "Print the instructions and registers of " THREAD_SYNTAX ". It may be repeated" },
	{ 0 },
};

static const char *option_name(int key)
{
	const struct argp_option *option = option_table;

	while (option->key != key)
		option++;
	return option->name;
}

static double parse_number(struct argp_state *state, int key, const char *text, double min,
			   double max)
{
	bool whole = key != OPTION_TIMEOUT;
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= min && value <= max) ||
	    (whole && value != floor(value)))
		argp_error(state, "--%s takes a %snumber from %.0f to %.0f, not '%s'",
			   option_name(key), whole ? "whole " : "", min, max, text);
	return value;
}

static uint32_t parse_chip(struct argp_state *state, const char *text)
{
	for (uint32_t i = 0; i < VAGX_CHIP_COUNT; i++) {
		if (!strcasecmp(text, vagx_chips[i].gpu))
			return i + 1;
	}
	argp_error(state, "--chip takes G13 or G14 and then G, S, C or D, not '%s'", text);
	return 0;
}

void cli_parse_waivers(struct argp_state *state, const char *text, rule_set *waived)
{
	const char *unknown = rules_parse(text, waived);

	if (unknown)
		argp_error(state, "--waive: there is no rule '%.*s'; `agxkit rules` lists them",
			   (int)strcspn(unknown, ","), unknown);
}

static void parse_traced(struct argp_state *state, const char *text, struct traced_threads *traced)
{
	struct model_thread thread = { 0 };

	if (!thread_parse(text, &thread))
		argp_error(state, "--trace-thread takes " THREAD_SYNTAX ", not '%s'", text);
	for (unsigned i = 0; i < traced->count; i++) {
		if (thread_is_same(traced->threads[i], thread))
			return;
	}
	if (traced->count == MAX_TRACED_THREADS)
		argp_error(state, "--trace-thread may be given %d times", MAX_TRACED_THREADS);
	else
		traced->threads[traced->count++] = thread;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct cli_sim_options *options = state->input;
	struct sim_settings *settings = &options->settings;

	switch (key) {
	case OPTION_CHIP:
		settings->chip = parse_chip(state, text);
		break;
	case OPTION_STRICT:
		settings->strict = true;
		break;
	case OPTION_WAIVE:
		cli_parse_waivers(state, text, &settings->waived);
		break;
	case OPTION_TIMEOUT:
		settings->timeout_ms =
			ceil(1000 * parse_number(state, key, text, 0, MAX_TIMEOUT_S));
		settings->timeout_ms = settings->timeout_ms ?: SIM_NO_TIMEOUT;
		break;
	case OPTION_SOFT_FAULTS:
		settings->soft_faults = true;
		break;
	case OPTION_THREADS:
		settings->threads = parse_number(state, key, text, 1, MODEL_MAX_WORKERS);
		break;
	case OPTION_PARTIAL_RENDERS:
		settings->partial_renders = parse_number(state, key, text, 1, UINT32_MAX);
		break;
	case OPTION_REORDER:
		settings->reorder = true;
		settings->seed = parse_number(state, key, text, 0, UINT32_MAX);
		break;
	case OPTION_TRACE_THREAD:
		parse_traced(state, text, &settings->traced);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	options->model_option = option_name(key);
	return 0;
}

const struct argp cli_model_argp = { .options = option_table, .parser = parse_option };

static const struct argp_option report_table[] = {
	{ "findings-json", OPTION_FINDINGS_JSON, "FILE",
	  .doc = "Write the broken rules, faults and other failures as JSON" },
	{ 0 },
};

static error_t parse_report_option(int key, char *text, struct argp_state *state)
{
	struct cli_sim_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = state->child_inputs[1] = options;
		return 0;
	case OPTION_FINDINGS_JSON:
		cli_take_output(
			&(struct cli_output){ &options->findings_json, CLI_OUTPUT_FINDINGS }, text);
		options->model_option = "findings-json";
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp cli_sim_argp = {
	.options = report_table,
	.parser = parse_report_option,
	.children = (const struct argp_child[]){ { .argp = &cli_model_argp },
						 { .argp = &cli_stats_argp },
						 { 0 } },
};

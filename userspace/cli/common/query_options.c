// SPDX-License-Identifier: MIT
/* The few of the model's options that a query takes. A capture says what the others were. */
#include "cli/common/query_options.h"

#include <math.h>

#include "cli/common/device.h"
#include "sim/settings.h"

#define MAX_TIMEOUT_S 1000000

enum {
	OPTION_STRICT = 0x2000,
	OPTION_WAIVE,
	OPTION_TIMEOUT,
	OPTION_THREADS,
};

static const struct argp_option options[] = {
	{ "strict", OPTION_STRICT, .doc = "Also check the rules that are costly or only prudent" },
	{ "waive", OPTION_WAIVE, "RULE[,RULE...]", .doc = "Do not check these of `agxkit rules`" },
	{ "timeout", OPTION_TIMEOUT, "SECONDS",
	  .doc = "Stop a GPU command after this long (0 for never). The default is 30, or the first long loop of a submit that never ended" },
	{ "threads", OPTION_THREADS, "N", .doc = "Use N threads (default: one per processor)" },
	{ 0 },
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct query_settings *settings = state->input;
	char *end;

	if (key == OPTION_STRICT) {
		settings->strict = true;
	} else if (key == OPTION_WAIVE) {
		cli_parse_waivers(state, text, &settings->waived);
	} else if (key == OPTION_TIMEOUT) {
		double seconds = strtod(text, &end);

		if (end == text || *end || !(seconds >= 0 && seconds <= MAX_TIMEOUT_S))
			argp_error(state, "--timeout takes a number from 0 to %d, not '%s'",
				   MAX_TIMEOUT_S, text);
		settings->timeout_ms = (unsigned)ceil(1000 * seconds) ?: SIM_NO_TIMEOUT;
	} else if (key == OPTION_THREADS) {
		unsigned long threads = strtoul(text, &end, 10);

		if (*end || !threads || threads > MODEL_MAX_WORKERS)
			argp_error(state, "--threads takes a whole number from 1 to %d, not '%s'",
				   MODEL_MAX_WORKERS, text);
		settings->threads = threads;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp cli_query_argp = { .options = options, .parser = parse_option };

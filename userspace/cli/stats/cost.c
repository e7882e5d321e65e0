// SPDX-License-Identifier: MIT
#include <strings.h>

#include "cli/stats/run.h"
#include "shared/vagx_chip.h"

#define DEFAULT_LIMIT_PERCENT 1

static enum cli_status print_figures(const char *gpu)
{
	struct cost_figure figures[COST_FIGURE_COUNT];
	struct drm_asahi_params_global params;
	unsigned chip = 0;

	while (gpu && strcasecmp(gpu, vagx_chips[chip].gpu) != 0)
		if (++chip == VAGX_CHIP_COUNT)
			cli_usage_error("there is no chip '%s'; they run from %s to %s", gpu,
					vagx_chips[0].gpu, vagx_chips[chip - 1].gpu);
	vagx_fill_params(&params, chip, false);
	cost_figures_list(&params, figures);
	printf("%-22s %8s  %s\n", "figure", vagx_chips[chip].gpu, "source");
	for (size_t i = 0; i < COST_FIGURE_COUNT; i++)
		printf("%-22s %8g  %s\n", figures[i].name, figures[i].value, figures[i].source);
	return CLI_PASS;
}

static double parse_limit(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent > -100 && percent <= 1e6))
		cli_usage_error("--limit takes a percentage, not '%s'", text);
	return percent;
}

static enum cli_status cost_main(int argc, char **argv)
{
	const char *limit = NULL;
	const struct cli_syntax syntax = {
		.operands = "compare BEFORE AFTER\nfigures [CHIP]",
		.doc = "Compares two runs by their estimated time, or lists the figures that estimates use.\v"
		       "BEFORE and AFTER are files that --stats-json wrote. The exit status is 1 if the "
		       "estimate has risen by more than the limit, or if either run failed.",
		.options =
			(const struct cli_option[]){
				CLI_TEXT("limit", "PERCENT", &limit,
					 "Let the estimate rise by this much (default 1)"),
				{ 0 },
			},
	};
	char **words = cli_parse(&syntax, argc, argv);
	unsigned count = 0;

	while (words[count])
		count++;
	if (count == 3 && !strcmp(words[0], "compare"))
		return stats_compare(words[1], words[2],
				     limit ? parse_limit(limit) : DEFAULT_LIMIT_PERCENT);
	if ((count == 1 || count == 2) && !strcmp(words[0], "figures") && !limit)
		return print_figures(words[1]);
	cli_usage_error("say `compare BEFORE AFTER [--limit PERCENT]` or `figures [CHIP]`");
}

CLI_COMMAND("cost", "compare two runs' estimated times, or list a chip's figures", cost_main);

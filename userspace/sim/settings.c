// SPDX-License-Identifier: MIT
#include "sim/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "shared/vagx_validate.h"

#define ENV_SETTINGS "AGXKIT_SIM_SETTINGS"
#define FORMAT                                                                                     \
	"strict=%u soft-faults=%u reorder=%u seed=%u timeout-ms=%u threads=%u partial-renders=%u " \
	"chip=%u allow-faults=%u allow-software=%u allow-unfinished=%u"
#define ENV_TRACE "AGXKIT_SIM_TRACE"
#define TRACE_FORMAT "%u:%u,%u,%u"

static struct model_trace inherited_trace(void)
{
	const char *text = getenv(ENV_TRACE);
	struct model_trace trace = { 0 };
	unsigned stage = 0;

	trace.enable = text && sscanf(text, TRACE_FORMAT, &stage, &trace.id[0], &trace.id[1],
				      &trace.id[2]) == 4;
	trace.stage = stage;
	return trace;
}

uint32_t sim_settings_run(void)
{
	return strtoul(getenv(SIM_ENV_RUN) ?: "0", NULL, 10);
}

void sim_settings_inherit(struct sim_settings *settings)
{
	const char *text = getenv(ENV_SETTINGS);
	unsigned strict, soft_faults, reorder, seed, timeout_ms, threads, partial_renders, chip;
	unsigned allow_faults, allow_software, allow_unfinished;

	if (!text ||
	    sscanf(text, FORMAT, &strict, &soft_faults, &reorder, &seed, &timeout_ms, &threads,
		   &partial_renders, &chip, &allow_faults, &allow_software,
		   &allow_unfinished) != 11 ||
	    chip > VAGX_CHIP_COUNT)
		return;

	*settings = (struct sim_settings){
		.chip = settings->chip ?: chip,
		.strict = settings->strict || strict,
		.soft_faults = settings->soft_faults || soft_faults,
		.allow_faults = settings->allow_faults || allow_faults,
		.allow_software = settings->allow_software || allow_software,
		.allow_unfinished = settings->allow_unfinished || allow_unfinished,
		.reorder = settings->reorder || reorder,
		.seed = settings->reorder ? settings->seed : seed,
		.timeout_ms = settings->timeout_ms ?: timeout_ms,
		.threads = settings->threads ?: threads,
		.partial_renders = settings->partial_renders ?: partial_renders,
		.trace = settings->trace.enable ? settings->trace : inherited_trace(),
	};
}

void sim_settings_export(const struct sim_settings *settings)
{
	char text[256];

	snprintf(text, sizeof(text), FORMAT, settings->strict, settings->soft_faults,
		 settings->reorder, settings->seed, settings->timeout_ms, settings->threads,
		 settings->partial_renders, settings->chip, settings->allow_faults,
		 settings->allow_software, settings->allow_unfinished);
	setenv(ENV_SETTINGS, text, true);
	if (!settings->trace.enable)
		return;
	snprintf(text, sizeof(text), TRACE_FORMAT, settings->trace.stage, settings->trace.id[0],
		 settings->trace.id[1], settings->trace.id[2]);
	setenv(ENV_TRACE, text, true);
}

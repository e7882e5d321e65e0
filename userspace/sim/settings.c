// SPDX-License-Identifier: MIT
#include "sim/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "observers/thread.h"
#include "shared/vagx_chip.h"

#define FORMAT                                                                                     \
	"strict=%u soft-faults=%u reorder=%u seed=%u timeout-ms=%u threads=%u partial-renders=%u " \
	"chip=%u allow-faults=%u allow-software=%u allow-unfinished=%u repeatable=%u "             \
	"plain-bodies=%u waived=%" SCNx64 ",%" SCNx64

uint32_t sim_settings_run(void)
{
	return strtoul(getenv(SIM_ENV_RUN) ?: "0", NULL, 10);
}

bool sim_settings_read_jit(struct sim_settings *settings)
{
	static const char *const names[] = {
		[MODEL_JIT_HOT] = "hot", [MODEL_JIT_NEVER] = "never", [MODEL_JIT_ALWAYS] = "always"
	};
	const char *name = getenv("AGXKIT_JIT") ?: "";

	snprintf(settings->compiler, sizeof(settings->compiler), "%s",
		 getenv(SIM_ENV_COMPILER) ?: "");
	for (settings->jit = ARRAY_SIZE(names) - 1; settings->jit; settings->jit--)
		if (!strcmp(name, names[settings->jit]))
			return true;
	return !*name || !strcmp(name, names[MODEL_JIT_HOT]);
}

static struct traced_threads inherit_traced(void)
{
	struct traced_threads traced = { 0 };
	char *text = xasprintf("%s", getenv(SIM_ENV_TRACED) ?: ""), *rest;

	for (char *word = strtok_r(text, " ", &rest); word && traced.count < MAX_TRACED_THREADS;
	     word = strtok_r(NULL, " ", &rest))
		traced.count += thread_parse(word, &traced.threads[traced.count]);
	free(text);
	return traced;
}

static void export_traced(const struct traced_threads *traced)
{
	char text[MAX_TRACED_THREADS * THREAD_TEXT_B] = "";

	for (unsigned i = 0; i < traced->count; i++)
		sprintf(text + strlen(text), "%s ", thread_text(traced->threads[i]));
	setenv(SIM_ENV_TRACED, text, true);
}

void sim_settings_inherit(struct sim_settings *settings)
{
	const char *text = getenv(SIM_ENV_SETTINGS);
	unsigned strict, soft_faults, reorder, seed, timeout_ms, threads, partial_renders, chip;
	unsigned allow_faults, allow_software, allow_unfinished, repeatable;
	unsigned plain_bodies;
	uint64_t waived[2];

	if (!text ||
	    sscanf(text, FORMAT, &strict, &soft_faults, &reorder, &seed, &timeout_ms, &threads,
		   &partial_renders, &chip, &allow_faults, &allow_software, &allow_unfinished,
		   &repeatable, &plain_bodies, &waived[0], &waived[1]) != 15 ||
	    chip > VAGX_CHIP_COUNT)
		return;

	*settings = (struct sim_settings){
		.chip = settings->chip ?: chip,
		.waived = settings->waived | (rule_set)waived[0] << 64 | waived[1],
		.strict = settings->strict || strict,
		.soft_faults = settings->soft_faults || soft_faults,
		.allow_faults = settings->allow_faults || allow_faults,
		.allow_software = settings->allow_software || allow_software,
		.allow_unfinished = settings->allow_unfinished || allow_unfinished,
		.repeatable = settings->repeatable || repeatable,
		.plain_bodies = settings->plain_bodies || plain_bodies,
		.reorder = settings->reorder || reorder,
		.seed = settings->reorder ? settings->seed : seed,
		.timeout_ms = settings->timeout_ms ?: timeout_ms,
		.threads = settings->threads ?: threads,
		.partial_renders = settings->partial_renders ?: partial_renders,
		.traced = settings->traced.count ? settings->traced : inherit_traced(),
	};
}

void sim_settings_export(const struct sim_settings *settings)
{
	char text[512];

	snprintf(text, sizeof(text), FORMAT, settings->strict, settings->soft_faults,
		 settings->reorder, settings->seed, settings->timeout_ms, settings->threads,
		 settings->partial_renders, settings->chip, settings->allow_faults,
		 settings->allow_software, settings->allow_unfinished, settings->repeatable,
		 settings->plain_bodies, (uint64_t)(settings->waived >> 64),
		 (uint64_t)settings->waived);
	setenv(SIM_ENV_SETTINGS, text, true);
	export_traced(&settings->traced);
}

// SPDX-License-Identifier: MIT
#include "sim/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "observers/thread.h"
#include "shared/vagx_chip.h"

/* The settings that an enclosing run gives to one that leaves them at zero. */
/* clang-format off */
#define INHERITED(X) \
	X(strict) X(soft_faults) X(allow_faults) X(allow_software) X(allow_unfinished) X(repeatable) \
	X(plain_bodies) X(reorder) X(timeout_ms) X(threads) X(partial_renders) X(chip)
/* clang-format on */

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

/* The text has " NAME=NUMBER" for each setting, and `key` is the part before the number. */
static uint64_t read_number(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

void sim_settings_inherit(struct sim_settings *settings)
{
	const char *text = getenv(SIM_ENV_SETTINGS);

	if (!text || read_number(text, " chip=") > VAGX_CHIP_COUNT)
		return;
	if (!settings->reorder)
		settings->seed = read_number(text, " seed=");
	if (!settings->traced.count)
		settings->traced = inherit_traced();
	settings->waived |= (rule_set)read_number(text, " waived_high=") << 64 |
			    read_number(text, " waived_low=");
#define INHERIT(field)                                                                             \
	if (!settings->field)                                                                      \
		settings->field = read_number(text, " " #field "=");
	INHERITED(INHERIT)
}

void sim_settings_export(const struct sim_settings *settings)
{
	char text[512], *end = text;

	end += sprintf(end, " seed=%u waived_high=%" PRIu64 " waived_low=%" PRIu64, settings->seed,
		       (uint64_t)(settings->waived >> 64), (uint64_t)settings->waived);
#define EXPORT_FIELD(field) end += sprintf(end, " " #field "=%u", settings->field);
	INHERITED(EXPORT_FIELD)
	setenv(SIM_ENV_SETTINGS, text, true);
	export_traced(&settings->traced);
}

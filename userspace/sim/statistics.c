// SPDX-License-Identifier: MIT
#include "sim/statistics.h"

#include <unistd.h>

#include "shared/vagx_chip.h"

static void append(struct stats_recorder *recorder, const void *bytes, size_t size_B)
{
	size_t padded_B = ALIGN_UP(size_B, sizeof(uint64_t));

	vec_reserve(&recorder->record, recorder->record.count + padded_B);
	memset(recorder->record.items + recorder->record.count, 0, padded_B);
	if (size_B)
		memcpy(recorder->record.items + recorder->record.count, bytes, size_B);
	recorder->record.count += padded_B;
}

static void keep_counts(void *context, const struct model_work *work)
{
	struct stats_recorder *recorder = context;

	vec_push(&recorder->counts, *work);
}

static void make_record(void *context, const struct cost_command *command)
{
	struct stats_recorder *recorder = context;
	struct stats_command head = {
		getpid(),
		recorder->submit,
		recorder->chip,
		.work_count = MIN(command->work_count, recorder->counts.count),
		.profile_count = recorder->has_profiles ? command->profile_count : 0,
	};

	memcpy(head.phases, command->phases, sizeof(head.phases));
	recorder->record.count = 0;
	append(recorder, &head, sizeof(head));
	for (size_t i = 0; i < head.work_count; i++)
		append(recorder,
		       &(struct stats_work){ recorder->counts.items[i], command->works[i] },
		       sizeof(struct stats_work));
	for (size_t i = 0; i < head.profile_count; i++) {
		const struct cost_profile *profile = &command->profiles[i];

		append(recorder,
		       &(struct stats_profile){ profile->shader, profile->line_count,
						profile->code_B },
		       sizeof(struct stats_profile));
		append(recorder, profile->lines, profile->line_count * sizeof(*profile->lines));
		append(recorder, profile->code, profile->code_B);
	}
	recorder->counts.count = 0;
}

struct stats_recorder *stats_recorder_create(const struct drm_asahi_params_global *chip)
{
	struct stats_recorder *recorder = xcalloc(1, sizeof(*recorder));
	const struct cost_figures figures = cost_figures_for(chip, getenv(SIM_ENV_COSTS));

	recorder->counter = stats_create(keep_counts, recorder);
	recorder->estimator = cost_create(&figures, make_record, recorder);
	recorder->chip = vagx_chip_find(chip) - vagx_chips;
	recorder->has_profiles = getenv(SIM_ENV_PROFILES);
	return recorder;
}

void stats_recorder_destroy(struct stats_recorder *recorder)
{
	if (!recorder)
		return;
	observer_destroy(recorder->counter);
	observer_destroy(recorder->estimator);
	vec_free(&recorder->counts);
	vec_free(&recorder->record);
	free(recorder);
}

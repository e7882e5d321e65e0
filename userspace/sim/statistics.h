/* SPDX-License-Identifier: MIT */
/*
 * A run's statistics, on their way from each of its processes to the `agxkit` that reports them.
 * Each command appends one record to the files in SIM_ENV_STATS. This is not a stable interface.
 */
#pragma once

#include "observers/cost.h"
#include "observers/observers.h"

#define SIM_ENV_COSTS "AGXKIT_SIM_COSTS"       /* changes, as for cost_figures_for() */
#define SIM_ENV_PROFILES "AGXKIT_SIM_PROFILES" /* set if records are to have profiles */

/* A record starts with this. Its works follow, and then its profiles. */
struct stats_command {
	uint64_t process, submit;
	uint64_t chip; /* an index in vagx_chips */
	struct cost_phase phases[MODEL_STAGE_FRAGMENT + 1];
	uint64_t work_count, profile_count;
};

struct stats_work {
	struct model_work counts;
	struct cost_work cost;
};

/* Its lines follow, and then its code, padded to a multiple of 8 bytes. */
struct stats_profile {
	uint64_t shader, line_count, code_B;
};

/* Makes the records. Put both observers in a job, in this order. */
struct stats_recorder {
	struct observer *counter, *estimator;
	VEC(struct model_work) counts;
	uint32_t chip;
	bool has_profiles;

	uint64_t submit;     /* the caller sets it for each job */
	VEC(uint8_t) record; /* of the last job */
};

struct stats_recorder *stats_recorder_create(const struct drm_asahi_params_global *chip);
void stats_recorder_destroy(struct stats_recorder *recorder);

/* SPDX-License-Identifier: MIT */
/* Runs validated commands on the model, for the shim and for `agxkit serve`. */
#pragma once

#include "model/model.h"
#include "observers/footprint.h"
#include "shared/vagx_validate.h"
#include "sim/settings.h"

struct executor_command {
	enum vagx_ring ring;
	const union vagx_payload *payload;
	uint64_t usc_exec_base;
	struct model_memory memory;
	const atomic_bool *cancel;
	uint64_t submit; /* its number in this process, for the statistics */
	rule_set waived; /* by a submitter that is another process */

	/* Both optional. The footprint also names the command. */
	struct race_context race;
	struct observer *observer;
};

struct executor;

/* `stats_paths` is NULL, or files as in SIM_ENV_STATS. */
struct executor *executor_create(const struct sim_settings *settings, const char *stats_paths);
void executor_destroy(struct executor *executor);

/*
 * Gives 0, or prints the fault and gives the negative errno that the real driver's fence has. A
 * command that only broke a rule has run to its end, and gives -EIO with MODEL_FAULT_RULE.
 */
int executor_run(struct executor *executor, const struct executor_command *command,
		 struct model_fault *fault);

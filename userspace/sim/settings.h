/* SPDX-License-Identifier: MIT */
/* How `agxkit sim` configures the shim: through the environment, so that children inherit it. */
#pragma once

#include <limits.h>

#include "observers/observers.h"

#define SIM_NODE "/dev/dri/renderD128"
#define SIM_ENV_PREFIX "AGXKIT_SIM_"
#define SIM_ENV_COMPILER "AGXKIT_SIM_COMPILER" /* the path of agxkit-jit */
#define SIM_ENV_RUN "AGXKIT_SIM_RUN"           /* which of the session's nested runs this is */
#define SIM_ENV_SESSION "AGXKIT_SIM_SESSION"   /* the folder that session_create() made */
#define SIM_ENV_SETTINGS "AGXKIT_SIM_SETTINGS" /* what sim_settings_export() wrote */
#define SIM_ENV_TRACED "AGXKIT_SIM_TRACED"     /* likewise: threads, each with a space after it */
#define SIM_ENV_STATS "AGXKIT_SIM_STATS"       /* colon-separated files; see statistics.h */
#define SIM_ENV_FEATURES "AGXKIT_SIM_FEATURES" /* a file that gets the envelope features used */

#define SIM_DEFAULT_TIMEOUT_MS 30000
#define SIM_NO_TIMEOUT UINT32_MAX

/* Zero always means the default. */
struct sim_settings {
	rule_set waived;
	bool strict, soft_faults;
	bool allow_faults, allow_software, allow_unfinished; /* see findings.h */
	bool repeatable;   /* for trace and replay: see model_job */
	bool plain_bodies; /* for replay: likewise */
	bool reorder;
	uint32_t seed;
	uint32_t timeout_ms;
	uint32_t threads;
	uint32_t partial_renders; /* primitives between them */
	uint32_t chip;            /* an index in vagx_chips, plus one */
	struct traced_threads traced;

	/* These are not inherited: sim_settings_read_jit() sets them. */
	enum model_jit jit;
	char compiler[PATH_MAX];
};

static inline uint32_t sim_settings_chip(const struct sim_settings *settings)
{
	return settings->chip ? settings->chip - 1 : 0;
}

uint32_t sim_settings_run(void);

/* False if AGXKIT_JIT has a value that it may not have. */
bool sim_settings_read_jit(struct sim_settings *settings);

/* Fills the fields that are zero from an enclosing `agxkit sim`, if there is one. */
void sim_settings_inherit(struct sim_settings *settings);
void sim_settings_export(const struct sim_settings *settings);

/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/common/device.h"
#include "cli/common/verdict.h"
#include "util/error.h"

/* Reports a file of struct model_work, as --stats and --stats-json ask. */
bool cli_stats_report(const struct cli_sim_options *options, const char *path,
		      const struct cli_verdict *verdict, struct error *error);

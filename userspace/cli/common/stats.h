/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/common/device.h"
#include "util/error.h"

/* Reports a file of struct model_work, as --stats and --stats-json ask. */
bool cli_stats_report(const struct cli_sim_options *options, const char *path, struct error *error);

/* SPDX-License-Identifier: MIT */
/* --stats and its kin: what a run's work came to, and how long it is estimated to take. */
#pragma once

#include "cli/common/device.h"
#include "cli/common/verdict.h"
#include "util/error.h"

/* For cli_sim_argp, whose input it shares. */
extern const struct argp cli_stats_argp;

/* Whether any report of statistics has been asked for. */
bool cli_stats_wanted(const struct cli_sim_options *options);

/* Before the run, tells its processes what to record, and with which figures. */
bool cli_stats_prepare(const struct cli_sim_options *options, uint32_t chip, struct error *error);

/* Makes each report that was asked for, from a file of the records in sim/statistics.h. */
bool cli_stats_report(const struct cli_sim_options *options, const char *path,
		      const struct cli_verdict *verdict, struct error *error);

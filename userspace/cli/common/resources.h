/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/cli.h"

/* Runs the program's work so that a low `ulimit -s`, `-v` or `-d` cannot end it with a signal. */
enum cli_status cli_run_within_limits(enum cli_status (*work)(int argc, char **argv), int argc,
				      char **argv);

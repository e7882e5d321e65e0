/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/common/options.h"
#include "util/error.h"

enum cli_status {
	CLI_PASS = 0,
	CLI_FAIL = 1,
	CLI_BAD_INPUT = 2,
	CLI_SKIP = 77,
};

/* A subcommand. `run` parses its arguments with cli_parse(); argv[0] is "agxkit NAME". */
struct cli_command {
	const char *name;
	const char *summary;
	enum cli_status (*run)(int argc, char **argv);
};

/* Registers a subcommand from its own file. */
#define CLI_COMMAND(name_, summary_, run_)                                                         \
	static const struct cli_command command = { name_, summary_, run_ };                       \
	static const struct cli_command *const command_entry                                       \
		__attribute__((used, section("cli_commands"))) = &command

/* Prints the error on stderr and gives the exit status for its kind. */
enum cli_status cli_report(const struct error *error);

/* SPDX-License-Identifier: MIT */
/*
 * Keeps an output from replacing a file that the user still needs. When the output's name is
 * forgotten, as in `run --png *.shader_test`, the option takes an input's name, and the command
 * cannot know that it was meant as one. So an output never replaces a file that is plainly of
 * another kind.
 *
 * All of these are for use while the command line is parsed, and exit on a mistake.
 */
#pragma once

#include "cli/common/options.h"

enum cli_output_kind {
	CLI_OUTPUT_ARCHIVE,
	CLI_OUTPUT_BYTES,
	CLI_OUTPUT_CAPTURE,
	CLI_OUTPUT_CODE,
	CLI_OUTPUT_FINDINGS,
	CLI_OUTPUT_LISTING,
	CLI_OUTPUT_PNG,
	CLI_OUTPUT_STATS,
	CLI_OUTPUT_SVG,
	CLI_OUTPUT_TIMELINE,
};

struct cli_output {
	const char **path;
	enum cli_output_kind kind;
};

void cli_take_output(void *output, char *path);

/* clang-format off */
#define CLI_OUTPUT(name, argument, kind, path, doc, ...) \
	{ name, argument, doc, cli_take_output, .to = &(struct cli_output){ path, kind }, __VA_ARGS__ }
/* clang-format on */

/* Refuses an input that is also an output. cli_parse() does this for each operand. */
void cli_protect_input(const char *path);

/* SPDX-License-Identifier: MIT */
/* A subcommand's options as one table, from which argp parses them and writes --help. */
#pragma once

#include <argp.h>

#include "util/macros.h"

/* A table ends with one that is all zeros. */
struct cli_option {
	const char *name;
	const char *argument; /* as --help calls it; NULL if there is none */
	const char *doc;      /* NULL hides the option */
	void (*take)(void *to, char *argument);
	void *to;
	char letter;
};

void cli_take_flag(void *to, char *argument);
void cli_take_text(void *to, char *argument);

/* clang-format off */
#define CLI_FLAG(name, flag, doc) { name, NULL, doc, cli_take_flag, .to = (bool *){ flag } }
#define CLI_TEXT(name, argument, text, doc, ...) \
	{ name, argument, doc, cli_take_text, .to = (const char **){ text }, __VA_ARGS__ }
/* clang-format on */

struct cli_syntax {
	const char *operands; /* as --help calls them; NULL if there are none */
	const char *doc;
	const struct cli_option *options;
	const struct argp *shared; /* options that other subcommands have too */
	void *shared_input;
	bool takes_command; /* options after the first operand are that command's */
};

/* Gives the operands, which end with NULL. It exits on --help or a mistake. */
char **cli_parse(const struct cli_syntax *syntax, int argc, char **argv);

/* These are for use during cli_parse() or after it. */
_Noreturn void cli_usage_error(const char *format, ...) PRINTF_LIKE(1, 2);
const char *cli_one_file(char **operands, const char *if_missing);

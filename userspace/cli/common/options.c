// SPDX-License-Identifier: MIT
#include "cli/common/options.h"

#include <stdarg.h>

#include "cli/cli.h"
#include "cli/common/output.h"
#include "util/alloc.h"

#define FIRST_LONG_KEY 0x100

static char *command_name;

void cli_take_flag(void *to, char *argument UNUSED)
{
	*(bool *)to = true;
}

void cli_take_text(void *to, char *argument)
{
	*(const char **)to = argument;
}

static int key_of(const struct cli_syntax *syntax, const struct cli_option *option)
{
	return option->letter ?: FIRST_LONG_KEY + (int)(option - syntax->options);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	const struct cli_syntax *syntax = state->input;

	if (key == ARGP_KEY_INIT && syntax->shared)
		state->child_inputs[0] = syntax->shared_input;
	for (const struct cli_option *option = syntax->options; option && option->take; option++) {
		if (key == key_of(syntax, option)) {
			option->take(option->to, argument);
			return 0;
		}
	}
	return ARGP_ERR_UNKNOWN;
}

char **cli_parse(const struct cli_syntax *syntax, int argc, char **argv)
{
	VEC(struct argp_option) options = { 0 };
	int first_operand = argc;

	for (const struct cli_option *option = syntax->options; option && option->take; option++)
		vec_push(&options, (struct argp_option){
					   option->name, key_of(syntax, option), option->argument,
					   option->doc ? 0 : OPTION_HIDDEN, .doc = option->doc });
	if (options.count) /* argp leaks an empty list */
		vec_push(&options, (struct argp_option){ 0 });

	const struct argp_child children[] = { { .argp = syntax->shared }, { 0 } };
	const struct argp argp = { options.items, parse_option, syntax->operands, syntax->doc,
				   .children = children };

	command_name = argv[0];
	argp_parse(&argp, argc, argv, syntax->takes_command ? ARGP_IN_ORDER : 0,
		   syntax->operands ? &first_operand : NULL, (void *)syntax);
	vec_free(&options);
	for (int i = first_operand; i < argc; i++)
		cli_protect_input(argv[i]);
	return argv + first_operand;
}

void cli_usage_error(const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "%s: ", command_name);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	argp_help(&(struct argp){ 0 }, stderr, ARGP_HELP_SEE, command_name);
	exit(CLI_BAD_INPUT);
}

const char *cli_one_file(char **operands, const char *if_missing)
{
	if (!operands[0] || operands[1])
		cli_usage_error("%s", operands[0] ? "name one file" : if_missing);
	return operands[0];
}

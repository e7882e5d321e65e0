// SPDX-License-Identifier: MIT
#include "cli/cli.h"
#include "isa/isa.h"
#include "script/text.h"
#include "util/file.h"

struct paths {
	const char *input, *output;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct paths *paths = state->input;

	switch (key) {
	case 'o':
		paths->output = argument;
		return 0;
	case ARGP_KEY_ARG:
		if (paths->input)
			argp_error(state, "name one file");
		paths->input = argument;
		return 0;
	case ARGP_KEY_END:
		if (!paths->input || !paths->output)
			argp_error(state, "name a file of assembly, and an output with -o");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "OUT", 0, "Write the machine code here", 0 },
			{ 0 },
		},
	.parser = parse,
	.args_doc = "FILE -o OUT",
	.doc = "Assembles G13 instructions, written as `agxkit disasm` prints them.",
};

static enum cli_status asm_main(int argc, char **argv)
{
	struct paths paths = { 0 };
	struct error error;
	size_t size_B;

	argp_parse(&argp, argc, argv, 0, NULL, &paths);

	char *text = text_read(paths.input, &error);
	uint8_t *code = text ? isa_assemble(paths.input, text, &size_B, &error) : NULL;
	bool ok = code && file_replace(paths.output, code, size_B, &error);

	free(code);
	free(text);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("asm", "assemble G13 machine code", asm_main);

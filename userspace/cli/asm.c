// SPDX-License-Identifier: MIT
#include "cli/cli.h"
#include "cli/common/output.h"
#include "cli/common/progress.h"
#include "isa/isa.h"
#include "script/text.h"
#include "util/file.h"

static enum cli_status asm_main(int argc, char **argv)
{
	const char *missing = "name a file of assembly, and an output with -o", *output = NULL;
	const struct cli_option options[] = {
		CLI_OUTPUT("output", "OUT", CLI_OUTPUT_CODE, &output, "Write the machine code here",
			   .letter = 'o'),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE -o OUT",
		.doc = "Assembles G13 instructions, written as `agxkit disasm` prints them.",
		.options = options,
	};
	const char *input = cli_one_file(cli_parse(&syntax, argc, argv), missing);
	struct error error;
	size_t size_B;

	if (!output)
		cli_usage_error("%s", missing);

	cli_progress("assembling");

	char *text = text_read(input, &error);
	uint8_t *code = text ? isa_assemble(input, text, &size_B, &error) : NULL;

	cli_progress_clear();

	bool ok = code && file_replace(output, code, size_B, &error);

	free(code);
	free(text);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("asm", "assemble G13 machine code", asm_main);

// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli/cli.h"
#include "isa/isa.h"
#include "util/file.h"

/* A program's limit in the model. */
#define MAX_CODE_B (4 << 20)

static enum cli_status disasm_main(int argc, char **argv)
{
	static const struct cli_syntax syntax = {
		.operands = "FILE",
		.doc = "Prints G13 machine code as text that `agxkit asm` turns into the same bytes.\v"
		       "Bytes that are no instruction are printed as " ISA_BYTES
		       ", and the exit status is 2.",
	};
	const char *path =
		cli_one_file(cli_parse(&syntax, argc, argv), "name a file of machine code");
	struct error error;
	size_t size_B;
	char *code = file_read(path, MAX_CODE_B, &size_B, &error);

	if (!code)
		return cli_report(&error);

	size_t unknown = isa_write_source(code, size_B, stdout);

	free(code);
	if (unknown == size_B)
		return CLI_PASS;
	fflush(stdout);
	error_set(&error, ERROR_INPUT, "%s: the bytes at offset 0x%zx are no instruction", path,
		  unknown);
	return cli_report(&error);
}

CLI_COMMAND("disasm", "disassemble G13 machine code", disasm_main);

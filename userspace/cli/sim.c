// SPDX-License-Identifier: MIT
/* agxkit sim: runs any program on the model. */
#include "cli/cli.h"
#include "cli/common/device.h"

static enum cli_status sim_main(int argc, char **argv)
{
	struct cli_sim_options options = { 0 };
	const struct cli_option own_options[] = {
		CLI_TEXT(
			"mesa", "DIR", &options.mesa,
			"Run on the Mesa in DIR: a meson build folder, an install prefix or a DESTDIR"),
		CLI_FLAG("allow-faults", &options.settings.allow_faults,
			 "Pass even if a GPU job fails and the program never reads its status"),
		CLI_FLAG(
			"allow-software", &options.settings.allow_software,
			"Pass even if GL, Vulkan or OpenCL runs on another renderer, such as llvmpipe"),
		CLI_FLAG(
			"allow-unfinished", &options.settings.allow_unfinished,
			"Pass even if a GPU client is killed during a job, or outlives the program"),
		CLI_FLAG("json", &options.prints_json,
			 "Print the findings as JSON, and move the program's own output to stderr"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "-- COMMAND [ARG...]",
		.doc = "Runs a program with the model as its asahi render node, and exits as it does. A broken rule fails the run, and so do a GPU fault that it never learned of and rendering in software.",
		.options = own_options,
		.shared = &cli_sim_argp,
		.shared_input = &options,
		.takes_command = true,
	};
	char **program = cli_parse(&syntax, argc, argv);

	if (!*program)
		cli_usage_error("no command to run");
	fprintf(stderr, "agxkit: device: %s\n", cli_model_name(options.settings));
	return cli_sim_run(&options, *program, program);
}

CLI_COMMAND("sim", "run any program with the model as its GPU", sim_main);

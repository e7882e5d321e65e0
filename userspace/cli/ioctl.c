// SPDX-License-Identifier: MIT
/* agxkit ioctl: runs ioctls that are written as text. */
#include <unistd.h>

#include "capture/ioctl_script.h"
#include "capture/json_printer.h"
#include "cli/cli.h"
#include "cli/device.h"
#include "script/text.h"

struct arguments {
	struct cli_device_options device;
	struct ioctl_script script;
	bool json;
};

enum {
	OPTION_KEEP_GOING = 0x100,
	OPTION_JSON,
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->device;
		return 0;
	case OPTION_KEEP_GOING:
		arguments->script.keep_going = true;
		return 0;
	case OPTION_JSON:
		arguments->json = true;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->script.path)
			argp_error(state, "it takes one file");
		arguments->script.path = strcmp(text, "-") ? text : "/dev/stdin";
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "no file to run");
		return EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "keep-going", OPTION_KEEP_GOING,
			  .doc = "Go on after a result that was not expected" },
			{ "json", OPTION_JSON, .doc = "Print JSON" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "FILE",
	.doc = "Runs ioctls, written as `agxkit trace` prints them, and checks their results.",
	.children = (const struct argp_child[]){ { .argp = &cli_device_argp }, { 0 } },
};

static void report(const char *text)
{
	fprintf(stderr, "agxkit: %s\n", text);
}

static enum cli_status ioctl_main(int argc, char **argv)
{
	struct text_printer text = text_printer(stdout);
	struct json_printer json = json_printer(stdout);
	struct arguments arguments = { .script.report = report };
	struct ioctl_script *script = &arguments.script;
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);

	const char *node = cli_device_select(&arguments.device);
	char *source = text_read(script->path, &error);

	/* If an ioctl takes the machine down, the lines before it have been printed. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	script->text = source;
	script->printer = arguments.json ? &json.printer : &text.printer;

	/* A mistake on any line is found before the first one runs. */
	bool ok = source && ioctl_script_run(script, &error);

	if (ok) {
		script->node = node;
		ok = ioctl_script_run(script, &error);
		if (arguments.json)
			json_printer_finish(&json);
	}
	free(source);
	return !ok ? cli_report(&error) : script->failures ? CLI_FAIL : CLI_PASS;
}

CLI_COMMAND("ioctl", "run ioctls that are written as text", ioctl_main);

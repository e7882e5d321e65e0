// SPDX-License-Identifier: MIT
/* agxkit ioctl: runs ioctls that are written as text. */
#include <fcntl.h>
#include <unistd.h>

#include "capture/ioctl_script.h"
#include "capture/json_printer.h"
#include "cli/cli.h"
#include "cli/common/device.h"
#include "script/text.h"

struct arguments {
	struct cli_device_options device;
	struct ioctl_script script;
	bool json;
};

static void parse(struct arguments *arguments, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_FLAG("keep-going", &arguments->script.keep_going,
			 "Go on after a result that was not expected"),
		CLI_FLAG("allow-faults", &arguments->script.allow_faults,
			 "Pass even if a job fails and the script does not check its status"),
		CLI_FLAG("json", &arguments->json, "Print JSON"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE",
		.doc = "Runs ioctls, written as `agxkit trace` prints them, and checks their results.",
		.options = options,
		.shared = &cli_device_argp,
		.shared_input = &arguments->device,
	};
	const char *path = cli_one_file(cli_parse(&syntax, argc, argv), "no file to run");

	arguments->device.sim.settings.allow_faults = arguments->script.allow_faults;
	arguments->script.path = strcmp(path, "-") ? path : "/dev/stdin";
}

static void report(const struct ioctl_script *script UNUSED, const char *text)
{
	fprintf(stderr, "agxkit: %s\n", text);
}

static void report_in_json_too(const struct ioctl_script *script, const char *text)
{
	const struct line line = { .name = "failed" };
	struct printer *printer = script->printer;

	report(script, text);
	printer->begin(printer, &line);
	print_text(printer, "cause", text);
	printer->end(printer, &line);
}

/* A trace that is run as a script has no memory, and a fault can kill the desktop's work. */
static bool spares_hardware(const struct ioctl_script *script, const char *node,
			    struct error *error)
{
	int fd = open(node, O_PATH | O_CLOEXEC);
	bool is_hardware = cli_device_kind(fd) == CAPTURE_HARDWARE;

	close(fd);
	return !is_hardware || !script->line_of_empty_submit || cli_device_allows_dangerous() ||
	       error_set(
		       error, ERROR_INPUT,
		       "%s:%u: no WRITE comes before this SUBMIT, so it would fault a real GPU; give --device model, or set AGXKIT_DANGEROUS=1",
		       script->path, script->line_of_empty_submit);
}

static enum cli_status ioctl_main(int argc, char **argv)
{
	struct text_printer text = text_printer(stdout);
	struct json_printer json = json_printer(stdout);
	struct arguments arguments = { 0 };
	struct ioctl_script *script = &arguments.script;
	struct error error;

	parse(&arguments, argc, argv);

	const char *node = cli_device_select(&arguments.device);
	char *source = text_read(script->path, &error);

	/* If an ioctl takes the machine down, the lines before it have been printed. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	script->text = source;
	script->printer = arguments.json ? &json.printer : &text.printer;
	script->report = arguments.json ? report_in_json_too : report;

	/* A mistake on any line is found before the first one runs. */
	bool ok =
		source && ioctl_script_run(script, &error) && spares_hardware(script, node, &error);

	if (ok) {
		cli_device_warn_if_unknown(node);
		script->node = node;
		ok = ioctl_script_run(script, &error);
		if (arguments.json)
			json_printer_finish(&json);
	}
	free(source);
	return !ok ? cli_report(&error) : script->failures ? CLI_FAIL : CLI_PASS;
}

CLI_COMMAND("ioctl", "run ioctls that are written as text", ioctl_main);

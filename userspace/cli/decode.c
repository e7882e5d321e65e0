// SPDX-License-Identifier: MIT
/* agxkit decode: prints a capture or a core dump. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/json_printer.h"
#include "capture/listing.h"
#include "cli/cli.h"
#include "cli/common/capture.h"

struct arguments {
	const char *path;
	bool json, no_addresses;
	struct listing listing;
};

static void parse(struct arguments *arguments, int argc, char **argv)
{
	struct listing *listing = &arguments->listing;
	struct cli_submits submits = { 0 };
	const struct cli_option options[] = {
		{ "submit", "N[-M]", "Print only these submits, counting from 1", cli_take_submits,
		  .to = &submits },
		CLI_FLAG("failed", &listing->only_failed,
			 "Print only submits that failed or did not end"),
		CLI_FLAG("ioctls", &listing->only_ioctls,
			 "Print only ioctls, as a script for `agxkit ioctl`"),
		CLI_FLAG("mappings", &listing->with_mappings, "List what is mapped at each submit"),
		CLI_FLAG("no-disassembly", &listing->no_disassembly, "Leave out shader code"),
		CLI_FLAG("no-addresses", &arguments->no_addresses,
			 "Leave out GPU addresses, to compare two programs"),
		CLI_FLAG("json", &arguments->json, "Print JSON"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "FILE",
		.doc = "Prints a capture, or a core dump from vagx. It exits with 1 if a word is unknown or out of reach, or the capture is not whole.",
		.options = options,
	};

	arguments->path = cli_one_file(cli_parse(&syntax, argc, argv), "no file to decode");
	if (arguments->json && arguments->no_addresses)
		cli_usage_error("--no-addresses is for text, not for --json");
	listing->first_submit = submits.first;
	listing->last_submit = submits.last;
}

static bool list(struct cli_capture *capture, struct listing *listing, struct error *error)
{
	bool show_progress = !isatty(STDOUT_FILENO);
	struct capture_event event = { 0 };

	listing_begin(listing, &capture->reader);
	while (event.type != CAPTURE_END && !ferror(stdout) &&
	       !(event.submit && event.submit->number == listing->last_submit)) {
		if (!cli_capture_next(capture, &event, show_progress, error))
			return false;
		listing_add(listing, &capture->reader, &event);
	}
	return ferror(stdout) || cli_capture_finish(capture, listing->first_submit, error);
}

static enum cli_status decode_main(int argc, char **argv)
{
	struct text_printer text = text_printer(stdout);
	struct json_printer json = json_printer(stdout);
	struct arguments arguments = { 0 };
	struct listing *listing = &arguments.listing;
	struct cli_capture capture = { 0 };
	struct error error;

	parse(&arguments, argc, argv);
	text.no_addresses = arguments.no_addresses;
	listing->printer = arguments.json ? &json.printer : &text.printer;
	if (!cli_capture_open(&capture, arguments.path, NULL, &error))
		return cli_report(&error);

	bool ok = list(&capture, listing, &error);

	cli_capture_close(&capture);
	listing_free(listing);
	if (arguments.json)
		json_printer_finish(&json);
	fflush(stdout);
	if (!ok)
		return cli_report(&error);
	if (listing->problems)
		fprintf(stderr, "agxkit: %s: %" PRIu64 " line%s with a problem\n", arguments.path,
			listing->problems, listing->problems == 1 ? "" : "s");
	return listing->problems || !capture.is_whole ? CLI_FAIL : CLI_PASS;
}

CLI_COMMAND("decode", "print a capture's ioctls, commands and shaders", decode_main);

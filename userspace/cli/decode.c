// SPDX-License-Identifier: MIT
/* agxkit decode: prints a capture or a core dump. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/json_printer.h"
#include "capture/listing.h"
#include "cli/capture.h"
#include "cli/cli.h"

struct arguments {
	const char *path;
	bool json, no_addresses;
	struct listing listing;
};

enum {
	OPTION_SUBMIT = 0x100,
	OPTION_FAILED,
	OPTION_IOCTLS,
	OPTION_MAPPINGS,
	OPTION_NO_DISASSEMBLY,
	OPTION_NO_ADDRESSES,
	OPTION_JSON,
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct listing *listing = &arguments->listing;

	switch (key) {
	case OPTION_SUBMIT:
		cli_parse_submits(state, text, &listing->first_submit, &listing->last_submit);
		return 0;
	case OPTION_FAILED:
		listing->only_failed = true;
		return 0;
	case OPTION_IOCTLS:
		listing->only_ioctls = true;
		return 0;
	case OPTION_MAPPINGS:
		listing->with_mappings = true;
		return 0;
	case OPTION_NO_DISASSEMBLY:
		listing->no_disassembly = true;
		return 0;
	case OPTION_NO_ADDRESSES:
		arguments->no_addresses = true;
		return 0;
	case OPTION_JSON:
		arguments->json = true;
		return 0;
	case ARGP_KEY_ARG:
		if (arguments->path)
			argp_error(state, "it takes one file");
		arguments->path = text;
		return 0;
	case ARGP_KEY_END:
		if (!arguments->path)
			argp_error(state, "no file to decode");
		if (arguments->json && arguments->no_addresses)
			argp_error(state, "--no-addresses is for text, not for --json");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "submit", OPTION_SUBMIT, "N[-M]",
			  .doc = "Print only these submits, counting from 1" },
			{ "failed", OPTION_FAILED,
			  .doc = "Print only submits that failed or did not end" },
			{ "ioctls", OPTION_IOCTLS,
			  .doc = "Print only ioctls, as a script for `agxkit ioctl`" },
			{ "mappings", OPTION_MAPPINGS,
			  .doc = "List what is mapped at each submit" },
			{ "no-disassembly", OPTION_NO_DISASSEMBLY, .doc = "Leave out shader code" },
			{ "no-addresses", OPTION_NO_ADDRESSES,
			  .doc = "Leave out GPU addresses, to compare two programs" },
			{ "json", OPTION_JSON, .doc = "Print JSON" },
			{ 0 },
		},
	.parser = parse_option,
	.args_doc = "FILE",
	.doc = "Prints a capture, or a core dump from vagx. It exits with 1 if a word is unknown or out of reach.",
};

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
	if (!ferror(stdout) && !capture_check_rest(&capture->reader, error))
		return false;
	if (capture->reader.submit.number < listing->first_submit)
		return error_set(
			error, ERROR_INPUT, "%s has no submit %" PRIu64 ": the last is %" PRIu64,
			capture->reader.name, listing->first_submit, capture->reader.submit.number);
	return true;
}

static enum cli_status decode_main(int argc, char **argv)
{
	struct text_printer text = text_printer(stdout);
	struct json_printer json = json_printer(stdout);
	struct arguments arguments = { 0 };
	struct listing *listing = &arguments.listing;
	struct cli_capture capture;
	struct error error;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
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
	return listing->problems ? CLI_FAIL : CLI_PASS;
}

CLI_COMMAND("decode", "print a capture's ioctls, commands and shaders", decode_main);

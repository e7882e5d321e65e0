// SPDX-License-Identifier: MIT
/* agxkit trace: prints or records what a program asks of the GPU. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "capture/recorder.h"
#include "capture/wire.h"
#include "cli/cli.h"
#include "cli/common/child.h"
#include "cli/common/device.h"
#include "cli/common/output.h"
#include "cli/common/paths.h"
#include "cli/common/progress.h"
#include "util/file.h"

#define DEFAULT_WAIT_MS 20000
#define MAX_WAIT_S 1000000
#define PROGRESS_MS 500

struct arguments {
	const char *path, *compression;
	bool sync;
	int64_t wait_ms; /* -1 for the default */
	char **command;
};

/* An old file stays until the program has used the GPU or has ended. */
struct output {
	const char *path;
	struct replacement file;
};

static void take_wait(void *wait_ms, char *text)
{
	char *end;
	double wait_s = strtod(text, &end);

	if (end == text || *end || !(wait_s >= 0 && wait_s <= MAX_WAIT_S))
		cli_usage_error("--wait takes 0 to %d seconds, not '%s'", MAX_WAIT_S, text);
	*(int64_t *)wait_ms = ceil(1000 * wait_s);
}

static void take_compression(void *to, char *text)
{
	if (strcmp(text, "on") != 0 && strcmp(text, "off") != 0)
		cli_usage_error("--mesa-compression takes on or off, not '%s'", text);
	cli_take_text(to, text);
}

static void parse(struct arguments *arguments, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_OUTPUT("output", "FILE", CLI_OUTPUT_CAPTURE, &arguments->path,
			   "Record ioctls and memory, instead of printing the ioctls",
			   .letter = 'o'),
		CLI_FLAG(
			"sync", &arguments->sync,
			"Put each submit on the disk before it runs, in case the machine goes down"),
		{ "wait", "SECONDS",
		  "Let the program go on if a job has not ended by then (default 20)", take_wait,
		  .to = &arguments->wait_ms },
		{ "mesa-compression", "on|off",
		  "Whether Mesa may compress images (default: off when recording on hardware)",
		  take_compression, .to = &arguments->compression },
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "-- COMMAND [ARG...]",
		.doc = "Prints a program's asahi ioctls on stderr, or records a capture, and exits as the program does.",
		.options = options,
		.takes_command = true,
	};

	arguments->command = cli_parse(&syntax, argc, argv);
	if (!*arguments->command)
		cli_usage_error("no command to run");
	if (!arguments->path && (arguments->sync || arguments->wait_ms >= 0))
		cli_usage_error("--sync and --wait are for recording, with -o");
}

static bool output_open(struct output *output, struct error *error)
{
	return replacement_open(&output->file, output->path, S_IRUSR | S_IWUSR) ||
	       error_set(error, ERROR_INPUT, "%s: %m", output->path);
}

static void output_publish(struct output *output, struct recorder *recorder)
{
	if (output->file.temporary && !recorder->write_error &&
	    !(capture_writer_flush(recorder->writer) && replacement_publish(&output->file)))
		recorder->write_error = errno;
}

/* The tracer goes in front of the shim. The loader would split its path at a space. */
static bool preload_tracer(struct error *error)
{
	char *path = cli_path_preload("capture", "trace");
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *alias = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	if (fd < 0)
		error_set(error, ERROR_FAILED, "%s: %m", path);
	cli_env_add("LD_PRELOAD", strpbrk(path, " :") ? alias : path, true);
	cli_env_allow_sanitizers();
	free(alias);
	free(path);
	return fd >= 0;
}

static void set_environment(const struct arguments *arguments, const struct recorder *recorder)
{
	struct sim_settings settings = { 0 };
	uint32_t wait_ms = DEFAULT_WAIT_MS;

	sim_settings_inherit(&settings);
	if (arguments->path)
		setenv(SIM_ENV_REPEATABLE, "1", true);

	/* Short of a longer timeout, or a job that waits for the program could only time out. */
	if (settings.timeout_ms > SIM_DEFAULT_TIMEOUT_MS)
		wait_ms = settings.timeout_ms - (SIM_DEFAULT_TIMEOUT_MS - DEFAULT_WAIT_MS);

	char *text = xasprintf("socket=%s records=%d syncs=%d wait-ms=%u", recorder->socket_name,
			       arguments->path != NULL, arguments->sync,
			       arguments->wait_ms < 0 ? wait_ms : (uint32_t)arguments->wait_ms);

	setenv(WIRE_ENV, text, true);
	free(text);
}

static void summarise(const struct output *output, const struct recorder *recorder)
{
	cli_progress_clear();
	if (!recorder->ioctls)
		fputs("agxkit: the program made no asahi ioctl; with no Mac, put `agxkit sim --` in front\n",
		      stderr);
	if (!recorder->writer || recorder->write_error)
		return;
	fprintf(stderr, "agxkit: %s: %" PRIu64 " KiB; ioctls: %" PRIu64 "; submits: %" PRIu64,
		output->path, DIV_ROUND_UP(capture_writer_size_B(recorder->writer), 1024),
		recorder->ioctls, recorder->submits);
	if (recorder->failed_submits)
		fprintf(stderr, ", %u failed", recorder->failed_submits);
	if (recorder->unfinished_submits)
		fprintf(stderr, ", %u not seen to end", recorder->unfinished_submits);
	fputc('\n', stderr);
}

static void report_write_error(const struct output *output, const struct recorder *recorder)
{
	static bool is_reported;

	if (!recorder->write_error || is_reported)
		return;
	cli_progress_clear();
	fprintf(stderr, "agxkit: %s: %s; %s\n", output->path, strerror(recorder->write_error),
		output->file.temporary ? "nothing is recorded" : "the capture ends here");
	is_reported = true;
}

static int trace(const struct arguments *arguments, struct output *output,
		 struct recorder *recorder)
{
	struct cli_child child;

	set_environment(arguments, recorder);
	if (cli_child_start(&child, arguments->command[0], arguments->command)) {
		/* Only now, so that the program does not inherit this. */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		while (!recorder_serve(recorder, child.signals, PROGRESS_MS) ||
		       !cli_child_has_ended(&child)) {
			if (recorder->processes)
				output_publish(output, recorder);
			report_write_error(output, recorder);
			if (recorder->writer && !recorder->write_error)
				cli_progress("recorded %" PRIu64 " submits in %" PRIu64 " KiB",
					     recorder->submits,
					     capture_writer_size_B(recorder->writer) >> 10);
		}
	}
	recorder_close(recorder);
	if (!recorder->processes &&
	    (child.status == CHILD_NOT_FOUND || child.status == CHILD_CANNOT_RUN))
		return child.status;

	output_publish(output, recorder);
	if (recorder->writer && close(output->file.fd) != 0 && !recorder->write_error)
		recorder->write_error = errno;
	report_write_error(output, recorder);
	summarise(output, recorder);
	return child.status ?: recorder->write_error ? CLI_FAIL : CLI_PASS;
}

static enum cli_status trace_main(int argc, char **argv)
{
	struct arguments arguments = { .wait_ms = -1 };
	struct text_printer text = text_printer(stderr);
	struct error error;

	parse(&arguments, argc, argv);

	struct output output = { .path = arguments.path, .file.fd = -1 };
	struct recorder recorder = { .sync_fd = -1 };
	bool no_compression = arguments.compression ? !strcmp(arguments.compression, "off") :
						      arguments.path && cli_device_has_hardware();
	int status;

	if (no_compression)
		cli_env_add("ASAHI_MESA_DEBUG", "nocompress", false);
	if (!preload_tracer(&error) || !recorder_open(&recorder, &error) ||
	    (output.path && !output_open(&output, &error))) {
		replacement_free(&output.file);
		return cli_report(&error);
	}

	if (output.path) {
		recorder.writer = capture_writer_create(
			output.file.fd, no_compression ? CAPTURE_MESA_NOCOMPRESS : 0);
		recorder.sync_fd = arguments.sync ? output.file.fd : -1;
	} else {
		setvbuf(stderr, NULL, _IOLBF, 0);
		recorder.printer = &text.printer;
	}
	status = trace(&arguments, &output, &recorder);
	capture_writer_destroy(recorder.writer);
	replacement_free(&output.file);
	return status;
}

CLI_COMMAND("trace", "print or record a program's ioctls", trace_main);

// SPDX-License-Identifier: MIT
/* agxkit trace: prints or records what a program asks of the GPU. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "capture/reader.h"
#include "capture/recorder.h"
#include "cli/cli.h"
#include "cli/common/child.h"
#include "cli/common/device.h"
#include "cli/common/output.h"
#include "cli/common/paths.h"
#include "cli/common/progress.h"
#include "cli/common/verdict.h"
#include "util/clock.h"
#include "util/preload.h"

#define DEFAULT_WAIT_MS 20000
#define MAX_WAIT_S 1000000
#define PROGRESS_MS 500

struct arguments {
	const char *path, *compression;
	bool sync, allow_faults;
	int64_t wait_ms; /* -1 for the default */
	char **command;
};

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
		  "How long to wait for a job, and for processes that outlive the command (default 20)",
		  take_wait, .to = &arguments->wait_ms },
		CLI_FLAG(
			"allow-faults", &arguments->allow_faults,
			"Pass even if a recorded job fails and the program never reads its status"),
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
	struct stat info;

	if (!replacement_open(&output->file, output->path, S_IRUSR | S_IWUSR))
		return error_set(error, ERROR_INPUT, "%s: %m", output->path);

	/* With `-o /dev/stdout >FILE`, the shell has chosen the mode. */
	if (!fstat(output->file.fd, &info) && S_ISREG(info.st_mode))
		fchmod(output->file.fd, info.st_mode & S_IRWXU);
	return true;
}

static bool holds_a_submit(const char *path)
{
	struct capture_reader reader;
	struct error ignored;
	FILE *file = fopen(path, "rbe");

	if (!file)
		return false;

	bool found = capture_open(&reader, file, path, NULL, &ignored) &&
		     capture_skip_to(&reader, CAPTURE_SUBMIT, &ignored) &&
		     reader.record.type == CAPTURE_SUBMIT;

	capture_close(&reader);
	fclose(file);
	return found;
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

static uint32_t default_wait_ms(void)
{
	struct sim_settings settings = { 0 };

	sim_settings_inherit(&settings);

	/* Short of a longer timeout, or a job that waits for the program could only time out. */
	return settings.timeout_ms > SIM_DEFAULT_TIMEOUT_MS ?
		       settings.timeout_ms - (SIM_DEFAULT_TIMEOUT_MS - DEFAULT_WAIT_MS) :
		       DEFAULT_WAIT_MS;
}

static void set_environment(const struct arguments *arguments, const struct recorder *recorder)
{
	char *text = xasprintf(
		"socket=%s key=%s records=%d syncs=%d wait-ms=%u", recorder->socket_name,
		recorder->key, arguments->path != NULL, arguments->sync,
		arguments->wait_ms < 0 ? default_wait_ms() : (uint32_t)arguments->wait_ms);
	struct sim_settings settings = { .repeatable = arguments->path != NULL };

	sim_settings_inherit(&settings);
	sim_settings_export(&settings);
	setenv(WIRE_ENV, text, true);
	free(text);
}

/* Gives whether a whole capture was written. */
static bool summarise(const struct output *output, const struct recorder *recorder)
{
	cli_progress_clear();
	if (!recorder->ioctls)
		fputs("agxkit: the program made no asahi ioctl; with no Mac, put `agxkit sim --` in front\n",
		      stderr);
	if (!recorder->writer || recorder->write_error)
		return false;
	if (output->file.temporary) {
		fprintf(stderr, "agxkit: %s %s\n", output->path,
			recorder->ioctls ?
				"is kept, since it has submits and this run had none: name another output to record only ioctls" :
				"is not written, since nothing was recorded");
		return false;
	}
	fprintf(stderr, "agxkit: %s: %" PRIu64 " KiB; ioctls: %" PRIu64 "; submits: %" PRIu64,
		output->path, DIV_ROUND_UP(capture_writer_size_B(recorder->writer), 1024),
		recorder->ioctls, recorder->submits);
	if (recorder->failed_submits)
		fprintf(stderr, ", %u failed", recorder->failed_submits);
	if (recorder->unfinished_submits)
		fprintf(stderr, ", %u not seen to end", recorder->unfinished_submits);
	if (recorder->gaps)
		fputs("; it lacks some work or memory, and `agxkit decode` has notes of what",
		      stderr);
	fputc('\n', stderr);
	return recorder->ioctls && !recorder->gaps;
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

static void restore_old_capture(struct output *output)
{
	if (!output->file.old || output->file.temporary)
		return;

	char *cut = replacement_undo(&output->file);

	if (cut)
		fprintf(stderr, "agxkit: %s is kept; what this run recorded is in %s\n",
			output->path, cut);
	else
		fprintf(stderr, "agxkit: %s: %m; the old capture is in %s.%d.old\n", output->path,
			output->file.target, getpid());
	free(cut);
}

/* A process that has used the GPU may outlive the command. One that never ends must not hang us. */
static void serve_the_rest(const struct arguments *arguments, struct recorder *recorder)
{
	uint64_t wait_ms = arguments->wait_ms < 0 ? DEFAULT_WAIT_MS : arguments->wait_ms;
	uint64_t deadline_ns = clock_now_ns() + MAX(wait_ms, PROGRESS_MS) * NS_PER_MS;
	sigset_t stops;

	/* cli_child_start() has blocked them. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGHUP);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);

	int signals = signalfd(-1, &stops, SFD_CLOEXEC);

	recorder_serve(recorder, -1, 0);
	while (recorder->connected && (uint64_t)clock_now_ns() < deadline_ns &&
	       !recorder_serve(recorder, signals, PROGRESS_MS))
		cli_progress("waiting for the processes that outlive the command");
	close(signals);
}

/* On a real device nothing else would tell, since Mesa never reads a job's status. */
static bool report_unread_failure(const struct arguments *arguments,
				  const struct recorder *recorder)
{
	const struct wire_failure *first = recorder->unread_failures.items;
	struct sim_settings settings = { .allow_faults = arguments->allow_faults };

	sim_settings_inherit(&settings);
	if (!recorder->unread_failures.count || settings.allow_faults)
		return false;
	fprintf(stderr,
		"agxkit: submit %" PRIu64
		" failed with %s, and the program never read its status; if that is intended, give --allow-faults\n",
		first->submit, errno_name(first->error));
	return true;
}

static int trace(const struct arguments *arguments, struct output *output,
		 struct recorder *recorder)
{
	const char *program = arguments->command[0], *obstacle = preload_obstacle(program);
	struct cli_child child;

	if (obstacle)
		wire_report_untraced(recorder->socket_name, recorder->key, program, obstacle);
	set_environment(arguments, recorder);
	if (cli_child_start(&child, program, arguments->command)) {
		/* Only now, so that the program does not inherit this. */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		while (!recorder_serve(recorder, child.signals, PROGRESS_MS) ||
		       !cli_child_has_ended(&child)) {
			report_write_error(output, recorder);
			if (recorder->writer && !recorder->write_error)
				cli_progress("recorded %" PRIu64 " submits in %" PRIu64 " KiB",
					     recorder->submits,
					     capture_writer_size_B(recorder->writer) >> 10);
		}
		serve_the_rest(arguments, recorder);
	}
	recorder_close(recorder);
	if (!recorder->processes &&
	    (child.status == CHILD_NOT_FOUND || child.status == CHILD_CANNOT_RUN))
		return child.status;

	if (recorder->writer && close(output->file.fd) != 0 && !recorder->write_error)
		recorder->write_error = errno;
	report_write_error(output, recorder);
	if (recorder->write_error)
		restore_old_capture(output);

	bool is_whole = summarise(output, recorder);

	if (report_unread_failure(arguments, recorder))
		return cli_status_with_failure(child.status);
	return child.status ?: recorder->writer && !is_whole ? CLI_FAIL : CLI_PASS;
}

static enum cli_status trace_main(int argc, char **argv)
{
	struct arguments arguments = { .wait_ms = -1 };
	struct text_printer text = text_printer(stderr);
	struct error error;

	parse(&arguments, argc, argv);

	struct output output = { .path = arguments.path, .file.fd = -1 };
	struct recorder recorder = { .file = &output.file, .syncs = arguments.sync };
	bool no_compression = arguments.compression ? !strcmp(arguments.compression, "off") :
						      arguments.path && cli_device_has_hardware();
	int status;

	if (no_compression)
		cli_env_add("ASAHI_MESA_DEBUG", "nocompress", false);
	if (!preload_tracer(&error) || (output.path && !output_open(&output, &error)) ||
	    !recorder_open(&recorder, &error)) {
		replacement_free(&output.file);
		return cli_report(&error);
	}

	if (output.path) {
		recorder.writer = capture_writer_create(
			output.file.fd,
			CAPTURE_MODEL_ENCODES | (no_compression ? CAPTURE_MESA_NOCOMPRESS : 0));
		recorder.needs_submit = (output.file.temporary && holds_a_submit(output.path));
	} else {
		setvbuf(stderr, NULL, _IOLBF, 0);
		recorder.printer = &text.printer;
	}
	status = trace(&arguments, &output, &recorder);
	vec_free(&recorder.unread_failures);
	capture_writer_destroy(recorder.writer);
	replacement_free(&output.file);
	return status;
}

CLI_COMMAND("trace", "print or record a program's ioctls", trace_main);

// SPDX-License-Identifier: MIT
#include "cli/common/capture.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/options.h"
#include "cli/common/progress.h"

/* The descriptors of a pipe that has been looked into. The command may start itself again. */
#define ENV_PIPE "AGXKIT_CAPTURE_PIPE"

struct pipe {
	int head; /* a copy of what has been read from `rest` */
	int rest;
	off_t at_B;
	bool keeps; /* what it reads, for the next reader */
};

static ssize_t read_pipe(void *cookie, char *to, size_t size_B)
{
	struct pipe *pipe = cookie;
	ssize_t read_B = pread(pipe->head, to, size_B, pipe->at_B);

	if (!read_B && (read_B = read(pipe->rest, to, size_B)) > 0 && pipe->keeps &&
	    write(pipe->head, to, read_B) != read_B)
		return -1;
	pipe->at_B += MAX(read_B, 0);
	return read_B;
}

static bool is_stdin(const char *path)
{
	return !strcmp(path, "-");
}

static FILE *open_file(const char *path, bool keeps)
{
	static struct pipe pipe;
	char *end = getenv(ENV_PIPE);

	if (!end)
		return is_stdin(path) ? stdin : fopen(path, "rbe");
	pipe = (struct pipe){ .head = strtol(end, &end, 10), .keeps = keeps };
	pipe.rest = strtol(end, NULL, 10);
	return fopencookie(&pipe, "rb", (cookie_io_functions_t){ .read = read_pipe });
}

static bool open_reader(struct cli_capture *capture, FILE *file, const char *path,
			const struct memory_mirror *mirror, struct error *error)
{
	if (!(capture->file = file))
		return error_set(error, ERROR_INPUT, "%s: %m", path);
	if (capture_open(&capture->reader, file, is_stdin(path) ? "standard input" : path, mirror,
			 error))
		return true;
	cli_capture_close(capture);
	return false;
}

bool cli_capture_open(struct cli_capture *capture, const char *path,
		      const struct memory_mirror *mirror, struct error *error)
{
	return open_reader(capture, open_file(path, false), path, mirror, error);
}

bool cli_capture_preview(struct cli_capture *capture, const char *path, struct error *error)
{
	struct stat info;

	if (!getenv(ENV_PIPE) &&
	    (is_stdin(path) || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))) {
		int rest = is_stdin(path) ? STDIN_FILENO : open(path, O_RDONLY);
		int head = rest < 0 ? -1 : memfd_create("agxkit-capture", 0);

		if (head < 0)
			return error_set(error, ERROR_INPUT, "%s: %m", path);

		char *text = xasprintf("%d %d", head, rest);

		setenv(ENV_PIPE, text, true);
		free(text);
	}
	return open_reader(capture, open_file(path, true), path, NULL, error);
}

void cli_capture_close(struct cli_capture *capture)
{
	cli_progress_clear();
	capture_close(&capture->reader);
	fclose(capture->file);
}

bool cli_capture_next(struct cli_capture *capture, struct capture_event *event, bool show_progress,
		      struct error *error)
{
	struct capture_reader *reader = &capture->reader;
	struct stat info;

	if (!capture_next(reader, event, error))
		return false;
	if (!event->submit || !show_progress)
		return true;

	uint64_t number = event->submit->number, done_KiB = input_consumed_B(reader->input) >> 10;

	if (!fstat(fileno(capture->file), &info) && S_ISREG(info.st_mode))
		cli_progress("submit %" PRIu64 ", %" PRIu64 " of %" PRIu64 " KiB", number, done_KiB,
			     (uint64_t)info.st_size >> 10);
	else
		cli_progress("submit %" PRIu64 ", %" PRIu64 " KiB", number, done_KiB);
	return true;
}

bool cli_capture_finish(struct cli_capture *capture, uint64_t first_submit, struct error *error)
{
	struct capture_reader *reader = &capture->reader;
	uint64_t submits = reader->submit.number;

	for (; reader->record.type != CAPTURE_END;
	     submits += reader->record.type == CAPTURE_SUBMIT) {
		if (!capture_skip_to(reader, CAPTURE_SUBMIT, error))
			return false;
	}

	cli_progress_clear();
	fflush(stdout);
	if (reader->is_cut_short)
		fprintf(stderr, "agxkit: %s was cut short; it has %" PRIu64 " submit%s\n",
			reader->name, submits, submits == 1 ? "" : "s");
	if (reader->has_gaps)
		fprintf(stderr, "agxkit: %s lacks some of the program's work or memory\n",
			reader->name);
	capture->is_whole = !reader->is_cut_short && !reader->has_gaps;
	return submits >= first_submit ||
	       error_set(error, ERROR_INPUT, "%s has no submit %" PRIu64 ": the last is %" PRIu64,
			 reader->name, first_submit, submits);
}

void cli_take_submits(void *to, char *text)
{
	char *end;
	uint64_t first = strtoull(text, &end, 10), last = first;

	if (*end == '-')
		last = isdigit((unsigned char)*++end) ? strtoull(end, &end, 10) : UINT64_MAX;
	if (!isdigit((unsigned char)*text) || *end || !first || last < first)
		cli_usage_error("--submit takes N, N-M or N-, counting from 1, not '%s'", text);
	*(struct cli_submits *)to = (struct cli_submits){ first, last };
}

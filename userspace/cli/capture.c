// SPDX-License-Identifier: MIT
#include "cli/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FIRST_PROGRESS_MS 1000
#define PROGRESS_MS 200
#define ERASE_LINE "\r\033[K"

static bool progress_is_shown;

void cli_progress(const char *format, ...)
{
	static int64_t next_ms;
	struct timespec now;
	va_list args;

	clock_gettime(CLOCK_MONOTONIC, &now);

	int64_t now_ms = now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;

	next_ms = next_ms ?: now_ms + FIRST_PROGRESS_MS;
	if (now_ms < next_ms)
		return;
	next_ms = now_ms + PROGRESS_MS;
	if (!isatty(STDERR_FILENO))
		return;

	/* The cursor goes back, so that another program's line replaces this one. */
	fputs(ERASE_LINE "agxkit: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\r', stderr);
	progress_is_shown = true;
}

void cli_progress_clear(void)
{
	if (progress_is_shown)
		fputs(ERASE_LINE, stderr);
	progress_is_shown = false;
}

bool cli_capture_open(struct cli_capture *capture, const char *path,
		      const struct memory_mirror *mirror, struct error *error)
{
	bool is_stdin = !strcmp(path, "-");

	capture->file = is_stdin ? stdin : fopen(path, "rbe");
	if (!capture->file)
		return error_set(error, ERROR_INPUT, "%s: %m", path);
	if (capture_open(&capture->reader, capture->file, is_stdin ? "standard input" : path,
			 mirror, error))
		return true;
	cli_capture_close(capture);
	return false;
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
	if (event->submit && show_progress && !fstat(fileno(capture->file), &info))
		cli_progress("submit %" PRIu64 ", %" PRIu64 " of %" PRIu64 " KiB",
			     event->submit->number, input_consumed_B(reader->input) >> 10,
			     (uint64_t)info.st_size >> 10);
	if (event->type == CAPTURE_END && reader->is_cut_short) {
		cli_progress_clear();
		fprintf(stderr, "agxkit: %s was cut short; it has %" PRIu64 " submit%s\n",
			reader->name, reader->submit.number, reader->submit.number == 1 ? "" : "s");
	}
	return true;
}

void cli_parse_submits(struct argp_state *state, const char *text, uint64_t *first, uint64_t *last)
{
	char *end;

	*last = *first = strtoull(text, &end, 10);
	if (*end == '-')
		*last = isdigit((unsigned char)*++end) ? strtoull(end, &end, 10) : UINT64_MAX;
	if (!isdigit((unsigned char)*text) || *end || !*first || *last < *first)
		argp_error(state, "--submit takes N, N-M or N-, counting from 1, not '%s'", text);
}

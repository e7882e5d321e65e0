// SPDX-License-Identifier: MIT
#include "cli/common/capture.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "cli/common/options.h"
#include "cli/common/progress.h"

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

bool cli_capture_finish(struct cli_capture *capture, uint64_t first_submit, struct error *error)
{
	struct capture_reader *reader = &capture->reader;

	if (!capture_check_rest(reader, error))
		return false;
	return reader->submit.number >= first_submit ||
	       error_set(error, ERROR_INPUT, "%s has no submit %" PRIu64 ": the last is %" PRIu64,
			 reader->name, first_submit, reader->submit.number);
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

// SPDX-License-Identifier: MIT
/* Tells the terminal, the journal and the archive what each step did. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/common/json_report.h"
#include "cli/doctor/doctor.h"
#include "util/file.h"

#define ARCHIVE_FORMAT 1
#define MAX_TEXT_B (16 << 20)
#define MAX_LOG_LINES 4
#define ROOM_MIB 4

static const struct {
	const char *name, *meaning;
} outcomes[] = {
	[DOCTOR_PASS] = { "pass", NULL },
	[DOCTOR_WRONG] = { "wrong", "There was no error, but the result is wrong." },
	[DOCTOR_REFUSED] = { "refused", "A call was refused." },
	[DOCTOR_FAULT] = { "fault",
			   "The job's fence has an error; the kernel's log may say more." },
	[DOCTOR_TIMEOUT] = { "timeout", "It did not finish in time, so the GPU may be hung." },
	[DOCTOR_UNKNOWN_GPU] = { "unknown-gpu",
				 "agxkit knows no control stream for this GPU, so the ladder ends here. Nothing was submitted." },
	[DOCTOR_CRASH] = { "crash",
			   "The step's process died. If --no-capture helps, the tracer is at fault." },
	[DOCTOR_INTERRUPTED] = { "interrupted", NULL },
	[DOCTOR_SKIP] = { "skip", NULL },
};

static const char *const kinds[] = { "rung", "timing", "probe" };

static char *read_member(const struct doctor_report *report, const char *name, const char *suffix)
{
	char *path = xasprintf("%s/%s.%s", report->folder, name, suffix);
	struct error ignored;
	size_t size_B;
	char *text = file_read(path, MAX_TEXT_B, &size_B, &ignored);

	free(path);
	return text;
}

static bool write_member(const struct doctor_report *report, const char *name, const char *suffix,
			 const char *text, struct error *error)
{
	char *path = xasprintf("%s/%s.%s", report->folder, name, suffix);
	bool ok = file_replace(path, text, strlen(text), error);

	free(path);
	return ok;
}

/* A step that cannot write its findings would look like a fault of the device. */
static bool check_room(FILE *file, const char *name, struct error *error)
{
	struct statvfs disk;

	if (fstatvfs(fileno(file), &disk) != 0 || !disk.f_blocks ||
	    (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize >> 20 >= ROOM_MIB)
		return true;
	return error_set(error, ERROR_INPUT, "%s: %s: the report needs %d MiB there", name,
			 strerror(ENOSPC), ROOM_MIB);
}

/* A journal that is still there is from a run that never ended: it goes into this archive. */
static bool open_journal(struct doctor_report *report, struct error *error)
{
	struct stat info;
	size_t size_B;

	if (file_is_written_in_place(report->archive) && stat(report->archive, &info) == 0)
		return !S_ISDIR(info.st_mode) ||
		       error_set(error, ERROR_INPUT, "%s: is a folder", report->archive);

	report->journal_path = xasprintf("%s.journal", report->archive);

	char *old = file_read(report->journal_path, MAX_TEXT_B, &size_B, error);
	bool ok = !old || write_member(report, "unfinished-run", "txt", old, error);

	report->has_unarchived_run = old;
	free(old);
	if (!ok)
		return false;
	report->journal = fopen(report->journal_path, "ae");
	if (!report->journal)
		return error_set(error, ERROR_INPUT, "%s: %m", report->archive);

	/* The file's name must reach the disk too. */
	char *copy = xasprintf("%s", report->journal_path);
	int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);

	fsync(folder);
	close(folder);
	free(copy);
	return check_room(report->journal, report->archive, error);
}

bool doctor_report_open(struct doctor_report *report, const char *archive, FILE *terminal,
			const char *backend, struct error *error)
{
	const char *temporary = getenv("TMPDIR") ?: "/tmp";

	*report = (struct doctor_report){
		.archive = archive,
		.terminal = terminal,
		.folder = xasprintf("%s/agxkit-doctor-XXXXXX", temporary),
		.json = json_object_new_object(),
		.steps = json_object_new_array(),
	};
	json_object_object_add(report->json, "format", json_object_new_int(ARCHIVE_FORMAT));
	cli_json_add_text(report->json, "device", backend);
	json_object_object_add(report->json, "versions", doctor_versions());
	json_object_object_add(report->json, "steps", report->steps);

	if (!mkdtemp(report->folder))
		return error_set(error, ERROR_FAILED, "%s: %m", temporary);

	char *path = xasprintf("%s/report.txt", report->folder);

	report->text = fopen(path, "we");
	free(path);
	if (!report->text)
		return error_set(error, ERROR_FAILED, "%s: %m", report->folder);
	return check_room(report->text, temporary, error) && open_journal(report, error);
}

void doctor_report_print(struct doctor_report *report, const char *format, ...)
{
	FILE *files[] = { report->journal, report->text, report->terminal };

	for (size_t i = !report->journal; i < ARRAY_SIZE(files); i++) {
		va_list arguments;

		va_start(arguments, format);
		vfprintf(files[i], format, arguments);
		va_end(arguments);
		fflush(files[i]);
	}
}

void doctor_report_start(struct doctor_report *report, const struct doctor_step *step)
{
	doctor_report_print(report, "%-6s %-19s %-52s ", kinds[step->kind], step->name,
			    step->summary);
	if (report->journal)
		fdatasync(fileno(report->journal));
}

static json_object *report_lines(struct doctor_report *report, char *text, unsigned most)
{
	json_object *lines = json_object_new_array();

	for (char *line; most && (line = strsep(&text, "\n"));) {
		if (!*line)
			continue;
		json_object_array_add(lines, json_object_new_string(line));
		if (strncmp(line, DOCTOR_HOLDS, strlen(DOCTOR_HOLDS)) != 0)
			doctor_report_print(report, "         %s\n", line);
		most--;
	}
	return lines;
}

void doctor_report_outcome(struct doctor_report *report, const struct doctor_step *step,
			   enum doctor_outcome outcome, bool from_the_bottom)
{
	bool differs = outcome == DOCTOR_WRONG && step->kind == DOCTOR_PROBE;
	const char *name = differs ? "differs" : outcomes[outcome].name;
	const char *meaning = outcomes[outcome].meaning;
	char *findings = read_member(report, step->name, "out");
	json_object *entry = json_object_new_object();
	struct error ignored;

	doctor_report_print(report, "%s\n", name);
	cli_json_add_text(entry, "name", step->name);
	cli_json_add_text(entry, "kind", kinds[step->kind]);
	cli_json_add_text(entry, "outcome", name);
	json_object_object_add(entry, "findings", report_lines(report, findings, UINT_MAX));
	json_object_array_add(report->steps, entry);
	free(findings);
	if (!meaning)
		return;

	if (outcome == DOCTOR_CRASH) {
		char *log = read_member(report, step->name, "log");

		json_object_put(report_lines(report, log, MAX_LOG_LINES));
		free(log);
	}
	if (step->script)
		write_member(report, step->name, "shader_test", step->script, &ignored);
	if (step->implies) {
		const char *implies =
			from_the_bottom ? step->implies :
					  "The cause may be in a rung below it that was not run.";
		char *explanation = outcome == DOCTOR_CRASH || outcome == DOCTOR_UNKNOWN_GPU ?
					    xasprintf("%s", meaning) :
					    xasprintf("%s %s", meaning, implies);

		doctor_report_print(report, "\n%s\n", explanation);
		cli_json_add_text(entry, "explanation", explanation);
		free(explanation);
	}
}

bool doctor_report_finish(struct doctor_report *report, const char *result, struct error *error)
{
	cli_json_add_text(report->json, "result", result);
	if (ferror(report->text))
		return error_set(error, ERROR_FAILED, "%s: cannot write there", report->folder);
	if (!write_member(report, "report", "json", cli_json_text(report->json), error) ||
	    !doctor_archive_write(report->archive, report->folder, error))
		return false;
	report->has_unarchived_run = false;
	return true;
}

void doctor_report_close(struct doctor_report *report)
{
	if (report->journal) {
		fclose(report->journal);
		if (!report->has_unarchived_run)
			unlink(report->journal_path);
	}
	if (report->text)
		fclose(report->text);
	folder_remove(report->folder);
	json_object_put(report->json);
	free(report->journal_path);
	free(report->folder);
}

// SPDX-License-Identifier: MIT
/* The programs of VK-GL-CTS: deqp-gles3, glcts, deqp-vk and the like. */
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/conform/conform.h"

static const struct {
	const char *word;
	enum status status;
} codes[] = {
	{ "Pass", STATUS_PASS },
	{ "QualityWarning", STATUS_WARN },
	{ "CompatibilityWarning", STATUS_WARN },
	{ "Waiver", STATUS_WARN },
	{ "NotSupported", STATUS_SKIP },
	{ "Fail", STATUS_FAIL },
	{ "Pending", STATUS_FAIL },
	{ "ResourceError", STATUS_FAIL },
	{ "InternalError", STATUS_FAIL },
	{ "Crash", STATUS_CRASH },
	{ "DeviceLost", STATUS_CRASH },
	{ "Timeout", STATUS_TIMEOUT },
};

static bool cts_open(struct run *run, struct error *error)
{
	struct stat info;

	if (stat(run->location, &info) || !S_ISREG(info.st_mode) || access(run->location, X_OK))
		return error_set(error, ERROR_INPUT,
				 "%s is not a program; --cts takes one such as deqp-vk or glcts",
				 run->location);
	run->folder = dirname(text_copy(run->location));
	run_set_default(run, "EGL_PLATFORM", "surfaceless");
	return true;
}

/* The CTS refuses an option that is given twice, so the user's replaces ours. */
static void add_default(const struct run *run, struct command *command, const char *option,
			const char *value)
{
	vec_foreach(argument, &run->suite_arguments) {
		const char *rest = text_after(*argument, option);

		if (rest && *rest == '=')
			return;
	}
	vec_push(&command->words, xasprintf("%s=%s", option, value));
}

/* The surface is that of Mesa's CI. The program finds its data in its own folder. */
static void add_program(const struct run *run, struct command *command, const char *scratch,
			bool keeps_log)
{
	char *cache = xasprintf("%s/shadercache.bin", scratch);
	char *log = xasprintf("%s/" CTS_LOG, scratch);

	command->folder = run->folder;
	vec_push(&command->words, text_copy(run->location));
	vec_foreach(argument, &run->suite_arguments)
		vec_push(&command->words, text_copy(*argument));
	add_default(run, command, "--deqp-surface-type", "pbuffer");
	add_default(run, command, "--deqp-surface-width", "256");
	add_default(run, command, "--deqp-surface-height", "256");
	add_default(run, command, "--deqp-gl-config-name", "rgba8888d24s8ms0");
	add_default(run, command, "--deqp-visibility", "hidden");
	add_default(run, command, "--deqp-shadercache-filename", cache);
	add_default(run, command, "--deqp-log-filename", keeps_log ? log : "/dev/null");
	if (!keeps_log) {
		add_default(run, command, "--deqp-log-images", "disable");
		add_default(run, command, "--deqp-log-flush", "disable");
	}
	free(log);
	free(cache);
}

static void add_case(struct run *run, const char *name)
{
	vec_push(&run->cases, (struct test_case){ .name = text_copy(name) });
}

static bool ask_for_cases(struct run *run, const char *wildcard, struct error *error)
{
	struct command command;
	struct process process;
	char last[256] = "";

	command_begin(&command, run, NULL, NULL);
	add_program(run, &command, run->temporary, false);
	vec_push(&command.words, text_copy("--deqp-runmode=stdout-caselist"));
	vec_push(&command.words, xasprintf("--deqp-case=%s", wildcard));

	bool started = process_start(&process, &command, run->case_timeout_s, error);

	command_free(&command);
	if (!started)
		return false;
	for (const char *line; (line = process_read_line(&process));) {
		if (text_after(line, "TEST: "))
			add_case(run, text_after(line, "TEST: "));
		else if (*line && !text_after(line, "agxkit: if ") &&
			 !text_after(line, "agxkit: driver: "))
			snprintf(last, sizeof(last), "%s", line);
	}
	return !process.status ||
	       error_set(error, ERROR_FAILED, "%s could not list its cases (status %d): %s",
			 run->location, process.status, last);
}

static bool cts_find(struct run *run, char *name, struct error *error)
{
	const size_t before = run->cases.count;

	/* With any other character, the CTS would refuse the whole batch. */
	if (name[strspn(name,
			"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.*")] ||
	    *name == '.' || strstr(name, "..") || text_ends_with(name, "."))
		return error_set(error, ERROR_INPUT, "'%s' is not the name of a CTS case", name);
	if (!strchr(name, '*')) {
		add_case(run, name);
		return true;
	}
	return ask_for_cases(run, name, error) &&
	       (run->cases.count > before ||
		error_set(error, ERROR_INPUT, "%s has no case '%s'", run->location, name));
}

static bool cts_prepare(const struct run *run, struct attempt *attempt, struct command *command,
			struct error *error)
{
	add_program(run, command, attempt->scratch, attempt->count == 1);
	if (attempt->count == 1) {
		vec_push(&command->words, xasprintf("--deqp-case=%s", attempt->cases[0]->name));
		return true;
	}

	char *path = xasprintf("%s/cases.txt", attempt->scratch);
	FILE *file = fopen(path, "we");

	for (size_t i = 0; file && i < attempt->count; i++)
		fprintf(file, "%s\n", attempt->cases[i]->name);

	bool ok = (file && fclose(file) == 0) || error_set(error, ERROR_FAILED, "%s: %m", path);

	vec_push(&command->words, xasprintf("--deqp-caselist-file=%s", path));
	free(path);
	return ok;
}

static int compare_with_name(const void *name, const void *test)
{
	return strcmp(name, (*(struct test_case *const *)test)->name);
}

/* The program takes the cases in the order of its own tree. */
static void begin_case(struct attempt *attempt, const char *quoted)
{
	char *name = xasprintf("%.*s", (int)strcspn(quoted, "'"), quoted);
	struct test_case **test = bsearch(name, attempt->cases, attempt->count,
					  sizeof(struct test_case *), compare_with_name);

	if (test)
		attempt_begin_case(attempt, *test);
	free(name);
}

/* A result is "  Code (description)", and the description can run over several lines. */
static void end_case(struct attempt *attempt, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		const char *rest = text_after(text, codes[i].word);

		if (rest && (rest = text_after(rest, " ("))) {
			char *note = xasprintf("%.*s",
					       (int)strlen(rest) - text_ends_with(rest, ")"), rest);

			attempt_end_case(attempt, codes[i].status, note);
			free(note);
		}
	}
}

static void cts_read_line(struct attempt *attempt, char *line)
{
	if (text_after(line, "Test case '"))
		begin_case(attempt, text_after(line, "Test case '"));
	else if (text_after(line, "  ") && attempt_current(attempt))
		end_case(attempt, line + 2);
	else if (!strcmp(line, "DONE!") && !attempt_current(attempt))
		attempt->is_complete = true;
}

const struct suite cts_suite = {
	.batch = 500,
	.open = cts_open,
	.find = cts_find,
	.prepare = cts_prepare,
	.read_line = cts_read_line,
};

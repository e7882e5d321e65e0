// SPDX-License-Identifier: MIT
/*
 * The journal holds what each case did, before any list is applied, so that a killed run can go
 * on. Its first line is the run's identity. Each other line is a JSON array of a case's result and
 * then its subtests', and is written in one call.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/json_report.h"
#include "cli/common/progress.h"
#include "cli/conform/conform.h"

#define MAX_SHOWN 100 /* unexpected results, as they come */

static void keep(struct run *run, struct result result)
{
	run->unexpected += result_is_unexpected(&result, &run->expected);
	vec_push(&run->results, result);
}

static void mark_done(struct run *run, struct test_case *test, enum status status)
{
	test->is_done = true;
	run->done++;
	run->supported += status != STATUS_SKIP && status != STATUS_MISSING;
}

static int compare_with_name(const void *name, const void *test)
{
	return strcmp(name, ((const struct test_case *)test)->name);
}

static bool from_json(json_object *json, struct result *result)
{
	const char *name = json_object_get_string(json_object_object_get(json, "name"));
	const char *status = json_object_get_string(json_object_object_get(json, "status"));

	*result = (struct result){
		.name = (char *)name,
		.note = (char *)json_object_get_string(json_object_object_get(json, "note")),
		.seconds = (float)json_object_get_int64(json_object_object_get(json, "ms")) / 1000,
		.is_flaky = json_object_get_boolean(json_object_object_get(json, "flaky")),
		.is_finding = json_object_get_boolean(json_object_object_get(json, "finding")),
	};
	return name && status && status_parse(status, &result->status) &&
	       result->status <= STATUS_MISSING;
}

static json_object *to_json(const struct result *result)
{
	json_object *json = json_object_new_object();

	cli_json_add_text(json, "name", result->name);
	cli_json_add_text(json, "status", status_name(result->status));
	cli_json_add_number(json, "ms", (uint64_t)(result->seconds * 1000 + 0.5));
	if (result->note)
		cli_json_add_text(json, "note", result->note);
	if (result->is_flaky)
		json_object_object_add(json, "flaky", json_object_new_boolean(true));
	if (result->is_finding)
		json_object_object_add(json, "finding", json_object_new_boolean(true));
	return json;
}

/* A case that is no longer chosen, or is now to be skipped, stays in the journal, but is not
 * reported. */
static bool restore(struct run *run, const char *line)
{
	json_object *json = json_tokener_parse(line);
	size_t count =
		json_object_is_type(json, json_type_array) ? json_object_array_length(json) : 0;
	struct result result;
	bool ok = count && from_json(json_object_array_get_idx(json, 0), &result);
	struct test_case *test = ok ? bsearch(result.name, run->cases.items, run->cases.count,
					      sizeof(*test), compare_with_name) :
				      NULL;

	if (test && !test->is_done && !patterns_match(&run->expected.skips, test->name)) {
		mark_done(run, test, result.status);
		for (size_t i = 0;
		     i < count && (ok = from_json(json_object_array_get_idx(json, i), &result));
		     i++) {
			result.name = text_copy(result.name);
			result.note = text_copy(result.note);
			keep(run, result);
		}
	}
	json_object_put(json);
	return ok;
}

/* A last line with no end was cut short, and goes, unless it shows that the file is not ours. */
bool journal_read(struct run *run, struct error *error)
{
	const char *identity = run->identity;
	char *path = xasprintf("%s/" JOURNAL_FILE, run->output);
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t capacity = 0;
	off_t whole_B = 0;
	bool ok = file || error_set(error, ERROR_FAILED, "%s: %m", path);

	for (size_t number = 1; ok; number++) {
		ssize_t length = getline(&line, &capacity, file);

		if (length <= 0 ||
		    (line[length - 1] != '\n' && (number > 1 || text_after(identity, line))))
			break;
		line[strcspn(line, "\n")] = '\0';
		whole_B += length;
		if (number == 1 && strcmp(line, identity) != 0)
			ok = error_set(
				error, ERROR_INPUT,
				"%s holds a run of another set-up\n  then: %.900s\n  now:  %.900s",
				run->output_name, line, identity);
		else if (number > 1 && !restore(run, line))
			ok = error_set(error, ERROR_INPUT, "%s:%zu: this is not a result", path,
				       number);
	}
	if (ok && (ftruncate(run->journal, whole_B) ||
		   (!whole_B && dprintf(run->journal, "%s\n", identity) < 0)))
		ok = error_set(error, ERROR_FAILED, "%s: %m", path);
	if (file)
		fclose(file);
	free(line);
	free(path);
	return ok;
}

static bool is_empty(const char *folder)
{
	DIR *entries = opendir(folder);
	unsigned count = 0;

	while (entries && readdir(entries))
		count++;
	if (entries)
		closedir(entries);
	return count <= 2;
}

static bool open_file(struct run *run, const char *path, bool resumes, struct error *error)
{
	const bool holds_run = access(path, F_OK) == 0;

	if (holds_run && !resumes)
		return error_set(error, ERROR_INPUT,
				 "%s holds a run already; give --resume, or another folder",
				 run->output_name);
	if (!holds_run && !is_empty(run->output))
		return error_set(error, ERROR_INPUT, "%s is not empty, and holds no run",
				 run->output_name);
	run->journal = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
	if (run->journal < 0)
		return error_set(error, ERROR_INPUT, "%s: %m", path);
	return flock(run->journal, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
	       error_set(error, ERROR_INPUT, "another run is using %s", run->output_name);
}

bool journal_open(struct run *run, bool resumes, struct error *error)
{
	if ((mkdir(run->output_name, 0777) && errno != EEXIST) ||
	    !(run->output = realpath(run->output_name, NULL)))
		return error_set(error, ERROR_INPUT, "%s: %m", run->output_name);

	char *path = xasprintf("%s/" JOURNAL_FILE, run->output);
	char *logs = xasprintf("%s/" LOGS_FOLDER, run->output);
	bool ok = open_file(run, path, resumes, error) && journal_read(run, error) &&
		  (mkdir(logs, 0777) == 0 || errno == EEXIST ||
		   error_set(error, ERROR_FAILED, "%s: %m", logs));

	free(logs);
	free(path);
	return ok;
}

static void announce(struct run *run, struct result result)
{
	enum status verdict = result_verdict(&result, &run->expected);

	if ((status_is_failure(verdict) || verdict == STATUS_FLAKE) &&
	    run->unexpected < MAX_SHOWN) {
		cli_progress_clear();
		fprintf(stderr, "%s: %s%s%.300s\n", result_verdict_name(&result, verdict),
			result.name, result.note ? ": " : "", result.note ?: "");
	}
	keep(run, result);
}

void journal_add(struct run *run, struct outcome *outcome)
{
	json_object *json = json_object_new_array();
	struct error error;

	json_object_array_add(json, to_json(&outcome->result));
	vec_foreach(subtest, &outcome->subtests)
		json_object_array_add(json, to_json(subtest));

	char *line =
		xasprintf("%s\n", json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN));

	pthread_mutex_lock(&run->lock);
	errno = ENOSPC;

	bool ok = write(run->journal, line, strlen(line)) == (ssize_t)strlen(line) ||
		  error_set(&error, ERROR_FAILED, "%s/" JOURNAL_FILE ": %m", run->output_name);

	announce(run, outcome->result);
	vec_foreach(subtest, &outcome->subtests)
		announce(run, *subtest);
	mark_done(run, outcome->test, outcome->result.status);
	pthread_mutex_unlock(&run->lock);

	outcome->result = (struct result){ 0 };
	vec_free(&outcome->subtests);
	json_object_put(json);
	free(line);
	if (!ok)
		run_fail(run, &error);
}

void journal_add_unrun(struct run *run, struct test_case *test, enum status status, const char *why)
{
	pthread_mutex_lock(&run->lock);
	keep(run, (struct result){ text_copy(test->name), text_copy(why), .status = status,
				   .is_unrun = true });
	mark_done(run, test, status);
	pthread_mutex_unlock(&run->lock);
}

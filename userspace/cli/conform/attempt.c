// SPDX-License-Identifier: MIT
/* Runs some cases in one process under `agxkit sim`, and sorts out what it printed. */
#include <unistd.h>

#include "cli/common/child.h"
#include "cli/conform/conform.h"
#include "sim/findings.h"

#define MAX_OUTPUT_B (1 << 20) /* of a case; its start and its end are kept */
#define MAX_LAST_WORDS 240
#define MAX_FALSE_STARTS 30

void command_begin(struct command *command, const struct run *run, const char *option,
		   const char *const *wrapper)
{
	*command = (struct command){ 0 };
	vec_push(&command->words, text_copy(run->agxkit));
	vec_push(&command->words, text_copy("sim"));
	if (option)
		vec_push(&command->words, text_copy(option));
	vec_push(&command->words, text_copy("--"));
	while (wrapper && *wrapper)
		vec_push(&command->words, text_copy(*wrapper++));
	vec_foreach(word, &run->launcher)
		vec_push(&command->words, text_copy(*word));
}

static struct outcome *last_outcome(const struct attempt *attempt)
{
	return attempt->outcomes.count ? &attempt->outcomes.items[attempt->outcomes.count - 1] :
					 NULL;
}

struct outcome *attempt_current(const struct attempt *attempt)
{
	struct outcome *last = last_outcome(attempt);

	return last && !last->has_ended ? last : NULL;
}

static void set_status(struct outcome *outcome, enum status status, const char *note)
{
	free(outcome->result.note);
	outcome->result.status = status;
	outcome->result.note = status == STATUS_PASS ? NULL : text_copy(note);
}

void attempt_end_case(struct attempt *attempt, enum status status, const char *note)
{
	struct outcome *outcome = attempt_current(attempt);

	set_status(outcome, status, note);
	outcome->result.seconds = (float)process_lap(attempt->process);
	outcome->has_ended = true;
	results_sort(&outcome->subtests);
}

void attempt_begin_case(struct attempt *attempt, struct test_case *test)
{
	if (attempt->is_cut)
		return;
	if (attempt_current(attempt) && attempt_current(attempt)->test != test)
		attempt_end_case(attempt, STATUS_FAIL, "it gave no result");
	vec_foreach(outcome, &attempt->outcomes) {
		if (outcome->test == test)
			return;
	}

	/* Whatever follows a finding would have to be run again. */
	if (attempt->has_warning && attempt->outcomes.count) {
		attempt->is_cut = true;
		process_kill(attempt->process);
		return;
	}
	vec_push(&attempt->outcomes,
		 (struct outcome){ .test = test, .result.name = text_copy(test->name) });
}

static void keep_line(struct outcome *outcome, const char *line)
{
	static const char gap[] = "\n[...]\n";
	const size_t length = strlen(line);

	if (outcome->output.count > MAX_OUTPUT_B) {
		char *cut = mempcpy(outcome->output.items + MAX_OUTPUT_B / 4, gap, strlen(gap));

		memmove(cut, outcome->output.items + outcome->output.count - MAX_OUTPUT_B / 4,
			MAX_OUTPUT_B / 4);
		outcome->output.count = cut + MAX_OUTPUT_B / 4 - outcome->output.items;
	}
	vec_reserve(&outcome->output, outcome->output.count + length + 2);
	stpcpy(stpcpy(outcome->output.items + outcome->output.count, line), "\n");
	outcome->output.count += length + 1;
}

/* This only says which case to suspect first. What counts is sim's report. */
static bool announces_finding(const char *line)
{
	line = strstr(line, "agxkit: ");
	return line && (text_after(line, "agxkit: GPU fault") ||
			text_after(line, "agxkit: broken rule") || strstr(line, ", not the model"));
}

static void read_output(struct run *run, struct attempt *attempt)
{
	size_t ahead = 0;

	for (char *line; (line = process_read_line(attempt->process));) {
		run->suite->read_line(attempt, line);
		attempt->has_warning |= announces_finding(line);
		if (!attempt->is_cut)
			keep_line(last_outcome(attempt) ?: &attempt->before, line);
		for (; ahead + 1 < attempt->outcomes.count; ahead++)
			run->ahead++;
	}
	run->ahead -= ahead;
}

static const char *member(json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name)) ?: "";
}

/* The process's name and number would only push the cause out of sight. */
static char *describe_finding(const char *text)
{
	const char *unread = strstr(text, FINDING_UNREAD);

	return unread ? xasprintf("GPU fault: %s", unread + strlen(FINDING_UNREAD)) :
			text_copy(strstr(text, "broken rule") ?: text);
}

/* Gives whether the work ran on the model, as far as is known. */
static bool read_findings(struct run *run, struct attempt *attempt, const char *path)
{
	json_object *report = json_object_from_file(path);
	json_object *findings = json_object_object_get(report, "findings");
	json_object *drivers = json_object_object_get(report, "drivers");
	bool has_report = json_object_is_type(findings, json_type_array), is_on_model = has_report;

	for (size_t i = 0; has_report && i < json_object_array_length(findings); i++) {
		json_object *finding = json_object_array_get_idx(findings, i);
		const char *kind = member(finding, "kind");

		is_on_model &= strcmp(kind, "software") != 0 && strcmp(kind, "mesa") != 0;
		if (!attempt->trouble)
			attempt->trouble = describe_finding(member(finding, "text"));
	}
	for (size_t i = 0; drivers && i < json_object_array_length(drivers); i++)
		drivers_note(run, json_object_get_string(json_object_array_get_idx(drivers, i)));
	if (!has_report)
		attempt->trouble = text_copy("agxkit sim gave no report");
	attempt->has_finding = attempt->trouble;
	json_object_put(report);
	return is_on_model;
}

/* Both suites exit with 1 when a case has failed. */
static char *describe_death(const struct process *process)
{
	if (process->has_timed_out)
		return xasprintf("it ran for more than %.0f s", process->limit_s);
	if (process->kills || process->status <= 1)
		return NULL;
	if (process->status > CHILD_SIGNAL)
		return xasprintf("the program died: %s", strsignal(process->status - CHILD_SIGNAL));
	return xasprintf("the program exited with %d", process->status);
}

/* A failed assertion, or a loader that lacks a library, has the last word before sim's own. */
static char *add_last_words(char *death, const struct outcome *outcome)
{
	const char *start = outcome->output.items ?: "", *end = start + outcome->output.count;

	while (end > start) {
		const char *line = memrchr(start, '\n', end - 1 - start);

		line = line ? line + 1 : start;
		if (text_after(line, "Test case '") || text_after(line, "PIGLIT"))
			break;
		if (*line != '\n' && !text_after(line, "agxkit: ")) {
			char *both = xasprintf("%s, after: %.*s", death,
					       (int)MIN(end - 1 - line, MAX_LAST_WORDS), line);

			free(death);
			return both;
		}
		end = line;
	}
	return death;
}

static bool has_failure(const struct attempt *attempt)
{
	vec_foreach(outcome, &attempt->outcomes) {
		if (outcome->result.status >= STATUS_FAIL)
			return true;
	}
	return false;
}

static void judge_ending(struct attempt *attempt)
{
	const struct process *process = attempt->process;
	enum status status = process->has_timed_out ? STATUS_TIMEOUT : STATUS_CRASH;
	char *death = describe_death(process);
	struct outcome *last = last_outcome(attempt);

	if (attempt_current(attempt)) {
		death = add_last_words(death ?: text_copy("the program ended with no result"),
				       last);
		attempt_end_case(attempt, status, death);
	} else if (death && !attempt->trouble) {
		attempt->trouble = xasprintf("outside any case, %s", death);
	} else if (last && !attempt->trouble && process->status == 1 && !has_failure(attempt)) {
		/* As AddressSanitizer does when it finds a leak. */
		attempt->trouble = text_copy("it did not fail, but the program exited with 1");
		status = STATUS_FAIL;
	}
	free(death);

	attempt->trouble_status = attempt->has_finding ? STATUS_CRASH : status;
}

/* A driver that does not load would otherwise cost several processes for every case. */
static void count_start(struct run *run, const struct attempt *attempt, bool is_on_model)
{
	const struct outcome *last = last_outcome(attempt);
	struct error error;

	pthread_mutex_lock(&run->lock);
	run->has_started |= is_on_model && last && attempt->process->status != CHILD_NOT_FOUND;

	bool gives_up = !run->has_started && ++run->false_starts == MAX_FALSE_STARTS;

	pthread_mutex_unlock(&run->lock);
	if (!gives_up)
		return;
	error_set(&error, ERROR_FAILED, "none of the first %u processes ran a case on the model",
		  MAX_FALSE_STARTS);
	error_attach(&error, xasprintf("%s%s", attempt->before.output.items ?: "",
				       last && last->output.items ? last->output.items : ""));
	run_fail(run, &error);
	error_attach(&error, NULL); /* this thread ends soon, and the text would outlive it */
}

bool attempt_run(struct run *run, struct attempt *attempt, const char *const *wrapper)
{
	if (process_stop)
		return false;

	char *option = xasprintf("--findings-json=%s/findings.json", attempt->scratch);
	const char *findings = strchr(option, '=') + 1;
	struct process process;
	struct command command;
	struct error error;

	unlink(findings);
	command_begin(&command, run, option, wrapper);
	if (!run->suite->prepare(run, attempt, &command, &error) ||
	    !process_start(&process, &command, run->case_timeout_s, &error)) {
		run_fail(run, &error);
	} else {
		attempt->process = &process;
		read_output(run, attempt);
		count_start(run, attempt, read_findings(run, attempt, findings));
		judge_ending(attempt);
		attempt->process = NULL;
	}
	command_free(&command);
	free(option);
	if (!process_stop)
		return true;
	attempt_free(attempt);
	return false;
}

char *attempt_command(const struct run *run, struct test_case *test)
{
	struct attempt attempt = { .cases = &test, .count = 1, .scratch = run->output };
	char *mesa = run->mesa ? xasprintf("--mesa=%s", run->mesa) : NULL;
	struct command command;
	struct error error;

	command_begin(&command, run, mesa, NULL);
	free(mesa);
	vec_foreach(variable, &run->variables)
		vec_push(&command.variables, text_copy(*variable));
	run->suite->prepare(run, &attempt, &command, &error);

	char *text = command_text(&command);

	command_free(&command);
	attempt_free(&attempt);
	return text;
}

void attempt_free(struct attempt *attempt)
{
	vec_foreach(outcome, &attempt->outcomes) {
		result_free(&outcome->result);
		results_free(&outcome->subtests);
		vec_free(&outcome->output);
	}
	vec_free(&attempt->outcomes);
	vec_free(&attempt->before.output);
	free(attempt->trouble);
	attempt->trouble = NULL;
}

struct outcome *attempt_blame_last(struct attempt *attempt)
{
	if (!attempt->outcomes.count) {
		struct test_case *test = attempt->cases[0];

		vec_push(&attempt->outcomes,
			 (struct outcome){ .test = test, .result.name = text_copy(test->name) });
		if (attempt->is_complete)
			set_status(last_outcome(attempt), STATUS_MISSING, NO_SUCH_CASE);
		else
			set_status(last_outcome(attempt), STATUS_CRASH,
				   "the program ended before it");
	}
	if (attempt->trouble)
		set_status(last_outcome(attempt), attempt->trouble_status, attempt->trouble);
	last_outcome(attempt)->result.is_finding = attempt->has_finding;
	return last_outcome(attempt);
}

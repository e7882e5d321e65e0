// SPDX-License-Identifier: MIT
/*
 * Gives each case of a batch its result.
 *
 * A crash or a hang within a case is plainly that case's, and the rest go on in a new process. A
 * finding is the whole process's, and a job can fault after its case has ended. So no result of
 * such a process counts until one case has repeated the trouble alone. The last to begin is tried
 * first, and then the others are halved. If none repeats it, it stays with the last.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/conform/conform.h"
#include "util/file.h"

struct worker {
	struct run *run;
	const char *scratch;
};

static bool try(const struct worker *worker, struct attempt *attempt, struct test_case **cases,
		size_t count)
{
	char *stale = xasprintf("%s/" CTS_LOG, worker->scratch);

	unlink(stale);
	free(stale);
	*attempt = (struct attempt){ .cases = cases, .count = count, .scratch = worker->scratch };
	return attempt_run(worker->run, attempt, NULL);
}

static bool any_result(const struct run *run, const struct outcome *outcome,
		       bool (*holds)(const struct result *, const struct expectations *))
{
	vec_foreach(subtest, &outcome->subtests) {
		if (holds(subtest, &run->expected))
			return true;
	}
	return holds(&outcome->result, &run->expected);
}

static bool is_unexpected(const struct run *run, const struct outcome *outcome)
{
	return any_result(run, outcome, result_is_unexpected);
}

static bool needs_log(const struct result *result, const struct expectations *expected)
{
	const enum status verdict = result_verdict(result, expected);

	return verdict != STATUS_PASS && verdict != STATUS_SKIP;
}

static bool is_new_failure(const struct result *result, const struct expectations *expected)
{
	const enum status verdict = result_verdict(result, expected);

	return verdict >= STATUS_FAIL && verdict <= STATUS_TIMEOUT;
}

static void write_log(struct run *run, const struct attempt *attempt, const struct outcome *outcome)
{
	char *path = report_path(run->output, outcome->test->name, ".log");
	char *command = attempt_command(run, outcome->test);
	char *text = xasprintf(
		"%s: %s%s%s\n$ %s\n%s%s", outcome->test->name, status_name(outcome->result.status),
		outcome->result.note ? ": " : "", outcome->result.note ?: "", command,
		attempt->before.output.items ?: "", outcome->output.items ?: "");
	struct error error;

	if (!file_replace(path, text, strlen(text), &error))
		run_fail(run, &error);
	free(text);
	free(command);
	free(path);
}

/* Keeps the list that the CTS was given, or its own log, before the next process replaces it. */
static void keep_file(const struct worker *worker, const struct test_case *test, const char *name,
		      const char *suffix)
{
	char *from = xasprintf("%s/%s", worker->scratch, name);
	char *to = report_path(worker->run->output, test->name, suffix);

	rename(from, to);
	free(from);
	free(to);
}

/* This is a run of its own, since recording can hide a race. */
static void capture(const struct worker *worker, struct test_case *test)
{
	struct run *run = worker->run;

	pthread_mutex_lock(&run->lock);

	bool is_wanted = run->captures_left;

	run->captures_left -= is_wanted;
	pthread_mutex_unlock(&run->lock);
	if (!is_wanted)
		return;

	char *path = report_path(run->output, test->name, ".agx");
	const char *const trace[] = { run->agxkit, "trace", "-o", path, "--", NULL };
	struct attempt attempt = { .cases = &test, .count = 1, .scratch = worker->scratch };

	if (attempt_run(run, &attempt, trace))
		attempt_free(&attempt);
	free(path);
}

static void commit(const struct worker *worker, const struct attempt *attempt,
		   struct outcome *outcome)
{
	if (any_result(worker->run, outcome, needs_log))
		write_log(worker->run, attempt, outcome);
	if (any_result(worker->run, outcome, is_new_failure))
		capture(worker, outcome->test);
	if (!process_stop)
		journal_add(worker->run, outcome);
}

static void mark_flake(const struct run *run, struct result *first, const struct result *second)
{
	first->is_flaky = second && result_is_unexpected(first, &run->expected) &&
			  !result_is_unexpected(second, &run->expected);
}

static void mark_flakes(const struct run *run, struct outcome *first, const struct outcome *second)
{
	mark_flake(run, &first->result, &second->result);
	vec_foreach(subtest, &first->subtests)
		mark_flake(run, subtest, results_find(&second->subtests, subtest->name));
}

/* The same input would use the same time again, and a finding is never excused as a flake. */
static bool deserves_rerun(const struct run *run, const struct attempt *attempt,
			   const struct outcome *outcome)
{
	return is_unexpected(run, outcome) && !attempt->has_finding &&
	       outcome->result.status < STATUS_TIMEOUT;
}

/* For a case that has run alone. */
static void confirm_alone(const struct worker *worker, struct attempt *first)
{
	struct outcome *outcome = attempt_blame_last(first);
	struct attempt second;

	if (is_unexpected(worker->run, outcome))
		keep_file(worker, outcome->test, CTS_LOG, ".qpa");
	if (!deserves_rerun(worker->run, first, outcome)) {
		commit(worker, first, outcome);
	} else if (try(worker, &second, &outcome->test, 1)) {
		struct outcome *again = attempt_blame_last(&second);

		mark_flakes(worker->run, outcome, again);
		if (second.has_finding)
			commit(worker, &second, again);
		else
			commit(worker, first, outcome);
		attempt_free(&second);
	}
}

/* What a case does alone says nothing of the state that others leave, so those are rerun too. */
static void confirm_in_batch(const struct worker *worker, const struct attempt *first,
			     struct outcome *outcome)
{
	VEC(struct test_case *) cases = { 0 };
	struct attempt second;

	for (size_t i = 0; i < first->count; i++) {
		for (const struct outcome *begun = first->outcomes.items; begun <= outcome;
		     begun++) {
			if (begun->test == first->cases[i])
				vec_push(&cases, begun->test);
		}
	}
	if (try(worker, &second, cases.items, cases.count)) {
		vec_foreach(again, &second.outcomes) {
			if (again->test == outcome->test && !second.trouble)
				mark_flakes(worker->run, outcome, again);
		}
		attempt_free(&second);
	}
	vec_free(&cases);
	if (!outcome->result.is_flaky) {
		char *note = outcome->result.note;

		outcome->result.note = xasprintf("only in its batch: %s", note ?: "");
		free(note);
		keep_file(worker, outcome->test, CTS_CASES, ".batch.txt");
	}
	commit(worker, first, outcome);
}

/* For a case that has shared its process, and is not to blame for any trouble of that. */
static void confirm(const struct worker *worker, const struct attempt *batch,
		    struct outcome *outcome)
{
	const struct run *run = worker->run;
	const enum status status = outcome->result.status;
	const bool is_in_doubt =
		run->suite->batch_is_shortcut && status != STATUS_PASS && status != STATUS_SKIP;
	struct attempt alone;

	if (status == STATUS_TIMEOUT || (!is_in_doubt && !is_unexpected(run, outcome))) {
		commit(worker, batch, outcome);
		return;
	}
	if (!try(worker, &alone, &outcome->test, 1))
		return;

	struct outcome *again = attempt_blame_last(&alone);

	if (again->result.status == status || alone.has_finding) {
		keep_file(worker, outcome->test, CTS_LOG, ".qpa");
		commit(worker, &alone, again);
	} else if (run->suite->batch_is_shortcut || is_unexpected(run, again)) {
		confirm_alone(worker, &alone);
	} else {
		confirm_in_batch(worker, batch, outcome);
	}
	attempt_free(&alone);
}

/* Moves the cases that still need a result to the front, in order, and counts them. */
static size_t gather_rest(struct test_case **cases, size_t count, const struct test_case *except)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!cases[i]->is_done && cases[i] != except)
			cases[kept++] = cases[i];
	}
	return kept;
}

static bool settle(const struct worker *worker, struct test_case **cases, size_t count);

static bool settle_halves(const struct worker *worker, struct test_case **cases, size_t count)
{
	bool first_had_trouble = settle(worker, cases, count / 2);

	return settle(worker, cases + count / 2, count - count / 2) || first_had_trouble;
}

/* shader_runner dies by itself between two scripts if it cannot make the second one's context. */
static bool is_only_shortcut(const struct worker *worker, const struct attempt *batch)
{
	return worker->run->suite->batch_is_shortcut && !batch->has_finding;
}

/* Gives whether that has left the rest of the batch to run. */
static bool explain_trouble(const struct worker *worker, struct attempt *batch)
{
	struct outcome *suspect = attempt_blame_last(batch);
	struct attempt alone;

	if (!try(worker, &alone, &suspect->test, 1))
		return false;

	const bool is_explained = alone.trouble && alone.has_finding == batch->has_finding;

	if (is_explained) {
		confirm_alone(worker, &alone);
		for (struct outcome *earlier = batch->outcomes.items; earlier < suspect; earlier++)
			confirm(worker, batch, earlier);
	} else if (settle_halves(worker, batch->cases,
				 gather_rest(batch->cases, batch->count, suspect->test)) ||
		   is_only_shortcut(worker, batch)) {
		confirm_alone(worker, &alone);
	} else {
		commit(worker, batch, suspect);
	}
	attempt_free(&alone);
	return is_explained;
}

/* Gives whether any process had trouble. */
static bool settle(const struct worker *worker, struct test_case **cases, size_t count)
{
	bool had_trouble = false, goes_on = true;
	struct attempt attempt;

	while (goes_on && count && try(worker, &attempt, cases, count)) {
		had_trouble |= attempt.trouble != NULL;
		if (count == 1) {
			confirm_alone(worker, &attempt);
		} else if (!attempt.outcomes.count && (attempt.trouble || !attempt.is_complete)) {
			had_trouble |= settle_halves(worker, cases, count);
			goes_on = false;
		} else if (!attempt.outcomes.count) {
			/* Not sooner: the CTS says that it is done after a fatal result too. */
			for (size_t i = 0; i < count; i++)
				journal_add_unrun(worker->run, cases[i], STATUS_MISSING,
						  NO_SUCH_CASE);
		} else if (attempt.trouble && !(is_only_shortcut(worker, &attempt) &&
						attempt.outcomes.count < count)) {
			goes_on = explain_trouble(worker, &attempt);
		} else {
			vec_foreach(outcome, &attempt.outcomes)
				confirm(worker, &attempt, outcome);
		}
		attempt_free(&attempt);
		count = gather_rest(cases, count, NULL);
	}
	return had_trouble;
}

void batch_run(struct run *run, const char *scratch, struct test_case **cases, size_t count)
{
	settle(&(struct worker){ run, scratch }, cases, count);
}

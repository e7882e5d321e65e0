// SPDX-License-Identifier: MIT
/*
 * Gives each case of a batch its result.
 *
 * A crash or a hang within a case is plainly that case's, and the rest go on in a new process. A
 * finding is the whole process's, and a job can fault after its case has ended. So no result of
 * such a process counts. The last case to begin is tried alone, and the others run again in halves,
 * since one case's trouble can hide another's. If none repeats it, it stays with the last.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/conform/conform.h"
#include "util/file.h"

struct worker {
	struct run *run;
	const char *scratch;
};

/* A set of these says what kinds of trouble some processes had. */
enum trouble {
	TROUBLE_ENDING = BIT(0),
	TROUBLE_FINDING = BIT(1),
};

static unsigned trouble_of(const struct attempt *attempt)
{
	return attempt->has_finding ? TROUBLE_FINDING : attempt->trouble ? TROUBLE_ENDING : 0;
}

static int compare_cases(const void *a, const void *b)
{
	return strcmp((*(struct test_case *const *)a)->name, (*(struct test_case *const *)b)->name);
}

/* Gives the first `count` cases that began, sorted. Free the result. */
static struct test_case **cases_begun(const struct attempt *attempt, size_t count)
{
	struct test_case **cases = xcalloc(attempt->count, sizeof(struct test_case *));

	for (size_t i = 0; i < count; i++)
		cases[i] = attempt->outcomes.items[i].test;
	qsort(cases, count, sizeof(struct test_case *), compare_cases);
	return cases;
}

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

/* Keeps the CTS's own log before the next process replaces it. */
static void keep_cts_log(const struct worker *worker, const struct test_case *test)
{
	char *from = xasprintf("%s/" CTS_LOG, worker->scratch);
	char *to = report_path(worker->run->output, test->name, ".qpa");

	rename(from, to);
	free(from);
	free(to);
}

static void write_batch_list(struct run *run, const struct attempt *batch,
			     const struct outcome *last)
{
	char *path = report_path(run->output, last->test->name, ".batch.txt"), *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);
	struct error error;

	if (!out)
		out_of_memory();
	for (const struct outcome *outcome = batch->outcomes.items; outcome <= last; outcome++)
		fprintf(out, "%s\n", outcome->test->name);
	fclose(out);
	if (!file_replace(path, text, size_B, &error))
		run_fail(run, &error);
	free(text);
	free(path);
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
		keep_cts_log(worker, outcome->test);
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

/*
 * What a case does alone says nothing of the state that others leave, so the batch runs again too.
 * That one `second` attempt serves all of its cases.
 */
static void confirm_in_batch(const struct worker *worker, const struct attempt *first,
			     struct attempt *second, struct outcome *outcome)
{
	if (!second->count) {
		const size_t begun = first->outcomes.count;
		const size_t count =
			begun - (first->outcomes.items[begun - 1].result.status == STATUS_TIMEOUT);
		struct test_case **cases = cases_begun(first, count);

		try(worker, second, cases, count);
		free(cases);
	}
	vec_foreach(again, &second->outcomes) {
		if (again->test == outcome->test && !second->trouble)
			mark_flakes(worker->run, outcome, again);
	}
	if (!outcome->result.is_flaky) {
		char *note = outcome->result.note;

		outcome->result.note = xasprintf("only in its batch: %s", note ?: "");
		free(note);
		write_batch_list(worker->run, first, outcome);
	}
	commit(worker, first, outcome);
}

/* For a case that has shared a process whose ending is no case's fault. */
static void confirm(const struct worker *worker, const struct attempt *batch,
		    struct attempt *second, struct outcome *outcome)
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
		keep_cts_log(worker, outcome->test);
		commit(worker, &alone, again);
	} else if (run->suite->batch_is_shortcut || is_unexpected(run, again)) {
		confirm_alone(worker, &alone);
	} else {
		confirm_in_batch(worker, batch, second, outcome);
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

static unsigned settle(const struct worker *worker, struct test_case **cases, size_t count);

static unsigned settle_halves(const struct worker *worker, struct test_case **cases, size_t count)
{
	const unsigned first = settle(worker, cases, count / 2);

	return first | settle(worker, cases + count / 2, count - count / 2);
}

/* shader_runner dies by itself between two scripts if it cannot make the second one's context. */
static bool is_only_shortcut(const struct worker *worker, const struct attempt *batch)
{
	return worker->run->suite->batch_is_shortcut && !batch->has_finding;
}

/* A case can kill the program before it says that it has begun, but makes no finding so soon. */
static unsigned settle_others(const struct worker *worker, const struct attempt *batch,
			      const struct test_case *suspect)
{
	size_t count = batch->outcomes.count - 1;
	struct test_case **others = cases_begun(batch, count);

	if (!batch->has_finding) {
		memcpy(others, batch->cases, batch->count * sizeof(struct test_case *));
		count = gather_rest(others, batch->count, suspect);
	}

	const unsigned troubles = settle_halves(worker, others, count);

	free(others);
	return troubles;
}

static void explain_trouble(const struct worker *worker, struct attempt *batch)
{
	struct outcome *suspect = attempt_blame_last(batch);
	struct attempt alone;

	if (!try(worker, &alone, &suspect->test, 1))
		return;

	const bool is_guilty = trouble_of(&alone) & (trouble_of(batch) | TROUBLE_FINDING);

	if (is_guilty)
		confirm_alone(worker, &alone);
	attempt_free(&alone);

	const bool is_anothers = settle_others(worker, batch, suspect->test) & trouble_of(batch);

	if (is_guilty)
		return;
	if (is_anothers || is_only_shortcut(worker, batch))
		settle(worker, &suspect->test, 1);
	else
		commit(worker, batch, suspect);
}

static unsigned settle(const struct worker *worker, struct test_case **cases, size_t count)
{
	unsigned troubles = 0;
	struct attempt attempt;

	while (count && try(worker, &attempt, cases, count)) {
		troubles |= trouble_of(&attempt);
		if (count == 1) {
			confirm_alone(worker, &attempt);
		} else if (!attempt.outcomes.count && (attempt.trouble || !attempt.is_complete)) {
			troubles |= settle_halves(worker, cases, count);
		} else if (!attempt.outcomes.count) {
			/* Not sooner: the CTS says that it is done after a fatal result too. */
			for (size_t i = 0; i < count; i++)
				journal_add_unrun(worker->run, cases[i], STATUS_MISSING,
						  NO_SUCH_CASE);
		} else if (attempt.trouble && !(is_only_shortcut(worker, &attempt) &&
						attempt.outcomes.count < count)) {
			explain_trouble(worker, &attempt);
		} else {
			struct attempt second = { 0 };

			vec_foreach(outcome, &attempt.outcomes)
				confirm(worker, &attempt, &second, outcome);
			attempt_free(&second);
		}
		attempt_free(&attempt);
		count = gather_rest(cases, count, NULL);
	}
	return troubles;
}

void batch_run(struct run *run, const char *scratch, struct test_case **cases, size_t count)
{
	settle(&(struct worker){ run, scratch }, cases, count);
}

// SPDX-License-Identifier: MIT
/* Writes a run's results as the files of Mesa's CI, and sums them up. */
#include <ctype.h>
#include <stdio.h>
#include <xxhash.h>

#include "cli/common/child.h"
#include "cli/conform/conform.h"
#include "util/file.h"

#define MAX_FILE_NAME 200
#define MAX_LISTED 25

/* A name that had to change gains a hash, so that two cases never share a file. */
char *report_path(const char *output, const char *name, const char *suffix)
{
	char safe[MAX_FILE_NAME], hash[16] = "";

	snprintf(safe, sizeof(safe), "%s", name);
	for (char *c = safe; *c; c++) {
		if (!isalnum((unsigned char)*c) && (c == safe || !strchr("+-.=@_", *c)))
			*c = '_';
	}
	if (strcmp(safe, name) != 0)
		snprintf(hash, sizeof(hash), "-%08x", XXH32(name, strlen(name), 0));
	return xasprintf("%s/" LOGS_FOLDER "/%s%s%s", output, safe, hash, suffix);
}

typedef void row_printer(FILE *out, const struct result *result, enum status verdict);

static void print_result(FILE *out, const struct result *result, enum status verdict)
{
	fprintf(out, "%s,%s,%.2f\n", result->name, result_verdict_name(result, verdict),
		result->seconds);
}

static void print_failure(FILE *out, const struct result *result, enum status verdict)
{
	if (status_is_failure(verdict))
		fprintf(out, "%s,%s\n", result->name, result_verdict_name(result, verdict));
}

static void print_fail(FILE *out, const struct result *result, enum status verdict)
{
	if (result->status >= STATUS_FAIL && result->status != STATUS_MISSING &&
	    !status_is_flake(verdict))
		fprintf(out, "%s,%s\n", result->name, status_name(result->status));
}

static void print_flake(FILE *out, const struct result *result, enum status verdict)
{
	if (!status_is_flake(verdict))
		return;
	fputc('^', out);
	for (const char *c = result->name; *c; c++)
		fprintf(out, strchr("$()*+.?[\\]^{|}", *c) ? "\\%c" : "%c", *c);
	fputs("$\n", out);
}

static bool write_rows(const struct run *run, const char *name, row_printer *print,
		       struct error *error)
{
	char *path = xasprintf("%s/%s", run->output, name), *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	vec_foreach(result, &run->results)
		print(out, result, result_verdict(result, &run->expected));
	fclose(out);

	bool ok = file_replace(path, text, size_B, error);

	free(text);
	free(path);
	return ok;
}

static bool write_files(const struct run *run, struct error *error)
{
	return write_rows(run, RESULTS_FILE, print_result, error) &&
	       write_rows(run, "failures.csv", print_failure, error) &&
	       write_rows(run, FAILS_FILE, print_fail, error) &&
	       write_rows(run, "flakes.txt", print_flake, error) && junit_write(run, error);
}

/* Gives whether any case did its work. */
static bool print_summary(const struct run *run)
{
	size_t counts[STATUS_COUNT] = { 0 }, listed = 0;
	double seconds = 0;
	bool has_run = false;

	vec_foreach(result, &run->results) {
		enum status verdict = result_verdict(result, &run->expected);

		counts[verdict]++;
		seconds += result->seconds;
		has_run |= result->status != STATUS_SKIP && result->status != STATUS_MISSING;
		if (!process_stop && status_is_failure(verdict) && listed++ < MAX_LISTED)
			print_failure(stdout, result, verdict);
	}
	if (listed > MAX_LISTED)
		printf("and %zu more, in %s/failures.csv\n", listed - MAX_LISTED, run->output_name);
	printf("Pass: %zu", counts[STATUS_PASS]);
	for (enum status status = STATUS_PASS + 1; status < STATUS_COUNT; status++) {
		if (counts[status])
			printf(", %s: %zu", status_name(status), counts[status]);
	}
	printf(" (");
	if (run->results.count > run->cases.count)
		printf("subtests among all these: %zu; ", run->results.count - run->cases.count);
	printf("processor time: %.0f s)\n", seconds);
	fflush(stdout);
	return has_run;
}

enum cli_status report_write(struct run *run)
{
	const size_t done = run->done;
	struct error error;

	vec_foreach(test, &run->cases) {
		if (!test->is_done)
			journal_add_unrun(run, test, STATUS_MISSING, "the run stopped before it");
	}
	results_sort(&run->results);
	if (!write_files(run, &error))
		return cli_report(&error);

	bool has_run = print_summary(run);

	if (process_stop > 0) {
		fprintf(stderr, "agxkit: stopped after %zu of %zu cases; --resume goes on\n", done,
			run->cases.count);
		return CHILD_SIGNAL + process_stop;
	}
	if (process_stop)
		return CLI_FAIL;
	if (run->unexpected) {
		fprintf(stderr, "agxkit: %zu unexpected; see %s/" LOGS_FOLDER "\n", run->unexpected,
			run->output_name);
		return CLI_FAIL;
	}
	if (!has_run) {
		fputs("agxkit: every case was skipped, so nothing was tested\n", stderr);
		return CLI_FAIL;
	}
	if (run->is_reference)
		return CLI_SKIP;
	if (!json_object_object_length(run->drivers)) {
		fputs("agxkit: no case loaded a Mesa driver, so nothing was tested\n", stderr);
		return CLI_FAIL;
	}
	return CLI_PASS;
}

// SPDX-License-Identifier: MIT
/* Lists the cases that one run does worse than another. */
#include <stdio.h>

#include "cli/conform/conform.h"

enum change {
	CHANGE_NONE,
	CHANGE_REGRESSION,
	CHANGE_FIX,
	CHANGE_FLAKE,
};

static bool works(enum status status)
{
	return status == STATUS_PASS || status == STATUS_WARN;
}

/* A case that stops running has regressed too, since a driver that loses a feature fails nothing.
 */
static enum change classify(enum status old, enum status new)
{
	if (old == new || (works(old) && works(new)))
		return CHANGE_NONE;
	if (status_is_flake(new) || old == STATUS_KNOWN_FLAKE ||
	    (old == STATUS_FLAKE && works(new)))
		return CHANGE_FLAKE;
	if (works(old) || old == STATUS_FLAKE)
		return CHANGE_REGRESSION;
	if (works(new))
		return old == STATUS_MISSING ? CHANGE_NONE : CHANGE_FIX;
	if (new < STATUS_FAIL || new > STATUS_TIMEOUT || old == STATUS_CRASH ||
	    old == STATUS_TIMEOUT)
		return CHANGE_NONE;
	return old == STATUS_EXPECTED_FAIL && new == STATUS_FAIL ? CHANGE_NONE : CHANGE_REGRESSION;
}

static size_t print_changes(const result_list *old, const result_list *new, enum change wanted,
			    const char *title)
{
	size_t count = 0;

	vec_foreach(result, new) {
		const struct result *earlier = results_find(old, result->name);
		const enum status before = earlier ? earlier->status : STATUS_MISSING;

		if (classify(before, result->status) == wanted) {
			printf("%s: %s: %s -> %s\n", title, result->name, status_name(before),
			       status_name(result->status));
			count++;
		}
	}
	return count;
}

/* They may have been left out by mistake, or be subtests that a case no longer reaches. */
static size_t print_lost(const result_list *old, const result_list *new)
{
	const char *first = NULL;
	size_t count = 0;

	vec_foreach(result, old) {
		if (works(result->status) && !results_find(new, result->name) && !count++)
			first = result->name;
	}
	if (first)
		printf("lost: %zu that passed are not in the new run, such as %s\n", count, first);
	return count;
}

static bool read_run(result_list *results, const char *path, struct error *error)
{
	if (!results_read(results, path, error))
		return false;
	vec_foreach(result, results) {
		if (result->status != STATUS_SKIP && result->status != STATUS_MISSING)
			return true;
	}
	return error_set(error, ERROR_INPUT, "%s: no case ran, so there is nothing to compare",
			 path);
}

enum cli_status compare_runs(const char *old_path, const char *new_path)
{
	result_list old = { 0 }, new = { 0 };
	struct error error;
	enum cli_status status;

	if (read_run(&old, old_path, &error) && read_run(&new, new_path, &error)) {
		size_t fixes = print_changes(&old, &new, CHANGE_FIX, "fixed");
		size_t flakes = print_changes(&old, &new, CHANGE_FLAKE, "flaky");
		size_t regressions = print_changes(&old, &new, CHANGE_REGRESSION, "regressed");
		size_t lost = print_lost(&old, &new);

		printf("%zu regressed, %zu fixed, %zu flaky\n", regressions, fixes, flakes);
		status = regressions || lost ? CLI_FAIL : CLI_PASS;
	} else {
		status = cli_report(&error);
	}
	results_free(&old);
	results_free(&new);
	return status;
}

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

static bool is_flake(enum status status)
{
	return status == STATUS_FLAKE || status == STATUS_KNOWN_FLAKE;
}

/* A case that stops running is a regression too: a driver that loses a feature fails nothing. */
static enum change classify(enum status old, enum status new)
{
	if (old == new || (works(old) && works(new)))
		return CHANGE_NONE;
	if (is_flake(old) || is_flake(new))
		return is_flake(old) && is_flake(new) ? CHANGE_NONE : CHANGE_FLAKE;
	if (works(old))
		return CHANGE_REGRESSION;
	if (works(new))
		return old == STATUS_MISSING ? CHANGE_NONE : CHANGE_FIX;
	if (new == STATUS_SKIP || new == STATUS_MISSING || new == STATUS_EXPECTED_FAIL)
		return CHANGE_NONE;
	if (old == STATUS_SKIP || old == STATUS_MISSING)
		return CHANGE_REGRESSION;
	return old == STATUS_FAIL ? CHANGE_REGRESSION : CHANGE_NONE;
}

static size_t print_changes(const result_list *old, const result_list *new, enum change wanted,
			    const char *title)
{
	size_t count = 0, o = 0, n = 0;

	while (o < old->count || n < new->count) {
		int order = o == old->count ? 1 :
			    n == new->count ? -1 :
					      strcmp(old->items[o].name, new->items[n].name);
		const char *name = order < 0 ? old->items[o].name : new->items[n].name;
		enum status before = order <= 0 ? old->items[o++].status : STATUS_MISSING;
		enum status after = order >= 0 ? new->items[n++].status : STATUS_MISSING;

		if (classify(before, after) == wanted) {
			printf("%s: %s: %s -> %s\n", title, name, status_name(before),
			       status_name(after));
			count++;
		}
	}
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

		printf("%zu regressed, %zu fixed, %zu flaky\n", regressions, fixes, flakes);
		status = regressions ? CLI_FAIL : CLI_PASS;
	} else {
		status = cli_report(&error);
	}
	results_free(&old);
	results_free(&new);
	return status;
}

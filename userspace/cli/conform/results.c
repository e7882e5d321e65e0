// SPDX-License-Identifier: MIT
#include "cli/conform/results.h"

#include <strings.h>
#include <sys/stat.h>

static const char *const status_names[] = {
	[STATUS_PASS] = "Pass",
	[STATUS_WARN] = "Warn",
	[STATUS_SKIP] = "Skip",
	[STATUS_FAIL] = "Fail",
	[STATUS_CRASH] = "Crash",
	[STATUS_TIMEOUT] = "Timeout",
	[STATUS_MISSING] = "Missing",
	[STATUS_FLAKE] = "Flake",
	[STATUS_KNOWN_FLAKE] = "KnownFlake",
	[STATUS_EXPECTED_FAIL] = "ExpectedFail",
	[STATUS_IMPROVEMENT] = "UnexpectedImprovement",
};

static const char *const improvement_names[] = {
	[STATUS_PASS] = "UnexpectedImprovement(Pass)",
	[STATUS_WARN] = "UnexpectedImprovement(Warn)",
	[STATUS_SKIP] = "UnexpectedImprovement(Skip)",
	[STATUS_FAIL] = "UnexpectedImprovement(Fail)",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

/* An improvement is read as what the case did. Older runners wrote UnexpectedPass. */
bool status_parse(const char *text, enum status *status)
{
	for (*status = 0; *status < STATUS_IMPROVEMENT; ++*status) {
		if (!strcasecmp(text, status_names[*status]) ||
		    (*status <= STATUS_FAIL && !strcasecmp(text, improvement_names[*status])))
			return true;
	}
	*status = STATUS_PASS;
	return !strcasecmp(text, "UnexpectedPass");
}

bool status_is_failure(enum status verdict)
{
	return (verdict >= STATUS_FAIL && verdict <= STATUS_MISSING) ||
	       verdict == STATUS_IMPROVEMENT;
}

bool status_is_flake(enum status verdict)
{
	return verdict == STATUS_FLAKE || verdict == STATUS_KNOWN_FLAKE;
}

static enum status against_list(enum status status, enum status listed)
{
	if (listed == STATUS_EXPECTED_FAIL)
		return status == STATUS_FAIL || status == STATUS_CRASH ? listed : status;
	if (status == listed)
		return status == STATUS_PASS || status == STATUS_SKIP ? status :
									STATUS_EXPECTED_FAIL;
	return status_is_failure(listed) && status <= STATUS_FAIL && status < listed ?
		       STATUS_IMPROVEMENT :
		       status;
}

enum status result_verdict(const struct result *result, const struct expectations *expected)
{
	if (result->is_unrun || result->status == STATUS_MISSING)
		return result->status;

	const struct result *listed = results_find(&expected->fails, result->name);
	enum status verdict = against_list(result->status, listed ? listed->status : STATUS_PASS);

	if (!status_is_failure(verdict) || result->is_finding)
		return verdict;
	if (patterns_match(&expected->flakes, result->name))
		return STATUS_KNOWN_FLAKE;
	return result->is_flaky ? STATUS_FLAKE : verdict;
}

const char *result_verdict_name(const struct result *result, enum status verdict)
{
	return verdict == STATUS_IMPROVEMENT ? improvement_names[result->status] :
					       status_names[verdict];
}

bool result_is_unexpected(const struct result *result, const struct expectations *expected)
{
	return status_is_failure(result_verdict(result, expected));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct result *)a)->name, ((const struct result *)b)->name);
}

void result_free(struct result *result)
{
	free(result->name);
	free(result->note);
}

void results_sort(result_list *results)
{
	size_t kept = 0;

	if (results->count)
		qsort(results->items, results->count, sizeof(struct result), compare_names);
	vec_foreach(result, results) {
		if (!kept || compare_names(result, &results->items[kept - 1])) {
			results->items[kept++] = *result;
		} else if (result->status > results->items[kept - 1].status) {
			result_free(&results->items[kept - 1]);
			results->items[kept - 1] = *result;
		} else {
			result_free(result);
		}
	}
	results->count = kept;
}

struct result *results_find(const result_list *sorted, const char *name)
{
	return sorted->count ? bsearch(&(struct result){ .name = (char *)name }, sorted->items,
				       sorted->count, sizeof(struct result), compare_names) :
			       NULL;
}

void results_free(result_list *results)
{
	vec_foreach(result, results)
		result_free(result);
	vec_free(results);
}

static bool take_row(void *data, const char *path UNUSED, char *row, struct error *error)
{
	const char *name = row_next_field(&row), *status = row ? row_next_field(&row) : NULL;
	struct result result = { 0 };

	if (!status || !*name)
		return error_set(error, ERROR_INPUT, "expected NAME,STATUS");
	if (!status_parse(status, &result.status))
		return error_set(error, ERROR_INPUT,
				 "'%s' is not a status, such as Fail, Crash or Timeout", status);
	result.name = text_copy(name);
	vec_push((result_list *)data, result);
	return true;
}

bool results_read(result_list *results, const char *path, struct error *error)
{
	struct stat info;
	bool is_run = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
	char *file = xasprintf("%s%s", path, is_run ? "/results.csv" : "");
	bool ok = lines_read(file, take_row, results, error);

	free(file);
	results_sort(results);
	return ok;
}

// SPDX-License-Identifier: MIT
#include "cli/conform/results.h"

#include <ctype.h>
#include <dirent.h>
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

/* ExpectedFail does not say how the case failed, so it must not excuse a crash. */
static enum status against_list(enum status status, enum status listed)
{
	listed = listed == STATUS_EXPECTED_FAIL ? STATUS_FAIL : listed;
	if (listed < STATUS_FAIL || listed > STATUS_TIMEOUT)
		return status;
	if (status == listed)
		return STATUS_EXPECTED_FAIL;
	return status <= STATUS_FAIL ? STATUS_IMPROVEMENT : status;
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

/* Some of piglit's subtests end in a space, which a row loses when it is read. */
static size_t name_length(const struct result *result)
{
	size_t length = strlen(result->name);

	while (length && isspace((unsigned char)result->name[length - 1]))
		length--;
	return length;
}

static int compare_names(const void *left, const void *right)
{
	const struct result *a = left, *b = right;
	const size_t a_length = name_length(a), b_length = name_length(b);

	return memcmp(a->name, b->name, MIN(a_length, b_length)) ?:
		       (a_length > b_length) - (a_length < b_length);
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

static bool read_rows(result_list *results, const char *folder, const char *name,
		      struct error *error)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool ok = lines_read(path, take_row, results, error);

	free(path);
	return ok;
}

static bool holds(const char *folder, const char *name, mode_t type)
{
	char *path = xasprintf("%s/%s", folder, name);
	struct stat info;
	bool is_there = stat(path, &info) == 0 && (info.st_mode & S_IFMT) == type;

	free(path);
	return is_there;
}

/* A run's own list of fails says what each ExpectedFail stood for. */
static bool read_run(result_list *results, const char *folder, struct error *error)
{
	const size_t first = results->count;
	result_list fails = { 0 };
	bool ok = read_rows(results, folder, RESULTS_FILE, error) &&
		  (!holds(folder, FAILS_FILE, S_IFREG) ||
		   read_rows(&fails, folder, FAILS_FILE, error));

	results_sort(&fails);
	for (size_t i = first; i < results->count; i++) {
		struct result *result = &results->items[i];
		const struct result *fail = results_find(&fails, result->name);

		if (fail && result->status == STATUS_EXPECTED_FAIL)
			result->status = fail->status;
	}
	results_free(&fails);
	return ok;
}

/* Every subfolder must be a run, so that a shard which has died is not passed over. */
static bool read_shards(result_list *results, const char *folder, struct error *error)
{
	DIR *entries = opendir(folder);
	bool ok = true, has_shard = false;

	for (const struct dirent *entry; ok && entries && (entry = readdir(entries));) {
		if (*entry->d_name == '.' || !holds(folder, entry->d_name, S_IFDIR))
			continue;

		char *shard = xasprintf("%s/%s", folder, entry->d_name);

		has_shard = true;
		ok = read_run(results, shard, error);
		free(shard);
	}
	if (entries)
		closedir(entries);
	return has_shard ? ok : read_run(results, folder, error);
}

bool results_read(result_list *results, const char *path, struct error *error)
{
	bool ok;

	if (!*path || !holds(path, ".", S_IFDIR))
		ok = lines_read(path, take_row, results, error);
	else if (holds(path, RESULTS_FILE, S_IFREG) || holds(path, JOURNAL_FILE, S_IFREG))
		ok = read_run(results, path, error);
	else
		ok = read_shards(results, path, error);
	results_sort(results);
	return ok;
}

// SPDX-License-Identifier: MIT
/* Chooses the cases: those named, then those that match, then a sample of them, then a shard. */
#include <xxhash.h>

#include "cli/conform/conform.h"

#define MAX_DEPTH 8

struct list {
	struct run *run;
	unsigned depth;
};

/* It also takes the rows of failures.csv, and what the CTS writes as its own list. */
static bool take_name(void *data, const char *path, char *line, struct error *error)
{
	const struct list *list = data;
	char *name = row_name(line);

	if (text_after(name, "GROUP: "))
		return true;
	if (!text_ends_with(name, ".txt") || strchr(name, '@'))
		return list->run->suite->find(list->run, text_after(name, "TEST: ") ?: name, error);
	if (list->depth == MAX_DEPTH)
		return error_set(error, ERROR_INPUT, "the list includes itself");

	int folder_length = *name == '/' ? 0 : (int)(basename(path) - path);
	char *inner = xasprintf("%.*s%s", folder_length, path, name);
	bool ok = lines_read(inner, take_name, &(struct list){ list->run, list->depth + 1 }, error);

	free(inner);
	return ok;
}

static bool gather(struct run *run, const struct selection *selection, struct error *error)
{
	vec_foreach(path, &selection->lists) {
		if (!lines_read(*path, take_name, &(struct list){ .run = run }, error))
			return false;
	}
	vec_foreach(name, &selection->names) {
		if (!run->suite->find(run, *name, error))
			return false;
	}
	return selection->lists.count || selection->names.count ||
	       run->suite->find(run, "*", error);
}

static void drop(struct test_case *test)
{
	free(test->name);
	test->name = NULL;
}

static void close_gaps(case_list *cases)
{
	size_t kept = 0;

	vec_foreach(test, cases) {
		if (test->name)
			cases->items[kept++] = *test;
	}
	cases->count = kept;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct test_case *)a)->name, ((const struct test_case *)b)->name);
}

static void sort_once_each(case_list *cases)
{
	if (cases->count)
		qsort(cases->items, cases->count, sizeof(struct test_case), compare_names);
	for (size_t i = 1; i < cases->count; i++) {
		if (!compare_names(&cases->items[i - 1], &cases->items[i]))
			drop(&cases->items[i - 1]);
	}
	close_gaps(cases);
}

struct ticket {
	uint64_t number;
	size_t index;
};

static int compare_tickets(const void *left, const void *right)
{
	const struct ticket *a = left, *b = right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/*
 * Keeps the cases whose names hash lowest. So a sample is the same everywhere, holds every smaller
 * one of its seed, and changes little when the suite gains cases.
 */
static void take_sample(case_list *cases, size_t size, unsigned seed)
{
	struct ticket *tickets = xcalloc(cases->count, sizeof(*tickets));

	for (size_t i = 0; i < cases->count; i++) {
		const char *name = cases->items[i].name;

		tickets[i] = (struct ticket){ XXH64(name, strlen(name), seed), i };
	}
	qsort(tickets, cases->count, sizeof(*tickets), compare_tickets);
	for (size_t i = size; i < cases->count; i++)
		drop(&cases->items[tickets[i].index]);
	free(tickets);
	close_gaps(cases);
}

bool select_cases(struct run *run, const struct selection *selection, struct error *error)
{
	case_list *cases = &run->cases;
	pattern_list matches = { 0 };
	bool ok = true;

	vec_foreach(regex, &selection->matches)
		ok = ok && patterns_add(&matches, *regex, error);
	ok = ok && gather(run, selection, error);
	vec_foreach(test, cases) {
		if (matches.count && !patterns_match(&matches, test->name))
			drop(test);
	}
	patterns_free(&matches);
	close_gaps(cases);
	sort_once_each(cases);

	if (selection->sample && selection->sample < cases->count)
		take_sample(cases, selection->sample, selection->seed);
	for (size_t i = 0; i < cases->count; i++) {
		if (i % selection->shards != selection->shard - 1)
			drop(&cases->items[i]);
	}
	close_gaps(cases);
	return ok && (cases->count || error_set(error, ERROR_INPUT, "no case is chosen"));
}

// SPDX-License-Identifier: MIT
/* Chooses the cases: those named, then those that match, then a sample of them, then a shard. */
#include <xxhash.h>

#include "cli/conform/conform.h"

#define MAX_DEPTH 8
#define MAX_GROWTH 3 /* in one step, since a small sample says little about the share */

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
 * A sample is the cases whose names hash lowest. So it is the same everywhere, holds every smaller
 * one of its seed, and changes little when the suite gains cases.
 */
static void move_to_pool(struct run *run, unsigned seed)
{
	case_list *cases = &run->cases;
	struct ticket *tickets = xcalloc(cases->count, sizeof(*tickets));

	for (size_t i = 0; i < cases->count; i++) {
		const char *name = cases->items[i].name;

		tickets[i] = (struct ticket){ XXH64(name, strlen(name), seed), i };
	}
	qsort(tickets, cases->count, sizeof(*tickets), compare_tickets);
	for (size_t i = 0; i < cases->count; i++)
		vec_push(&run->pool, cases->items[tickets[i].index]);
	free(tickets);
	vec_free(cases);
}

static void draw(struct run *run, size_t count)
{
	for (; count && run->cases.count < run->pool.count; count--)
		vec_push(&run->cases, run->pool.items[run->cases.count]);
	sort_once_each(&run->cases);
}

static void take_sample(struct run *run, size_t size, unsigned seed)
{
	move_to_pool(run, seed);
	draw(run, size);
	for (size_t i = size; i < run->pool.count; i++)
		drop(&run->pool.items[i]);
	vec_free(&run->pool);
}

bool select_more(struct run *run)
{
	const size_t tried = run->cases.count;

	if (run->supported >= run->wanted || tried == run->pool.count)
		return false;
	draw(run, MIN(DIV_ROUND_UP((run->wanted - run->supported) * tried, run->supported ?: 1),
		      MAX_GROWTH * tried));
	return true;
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

	if (selection->sample && selection->sample < cases->count && !selection->counts_supported)
		take_sample(run, selection->sample, selection->seed);
	for (size_t i = 0; i < cases->count; i++) {
		if (i % selection->shards != selection->shard - 1)
			drop(&cases->items[i]);
	}
	close_gaps(cases);

	/* Shards cannot tell each other what they have found, so each draws from its own cases. */
	if (selection->counts_supported && cases->count) {
		run->wanted = DIV_ROUND_UP((size_t)selection->sample, selection->shards);
		move_to_pool(run, selection->seed);
		draw(run, run->wanted);
	}
	return ok && (cases->count || error_set(error, ERROR_INPUT, "no case is chosen"));
}

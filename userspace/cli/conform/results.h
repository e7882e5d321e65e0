/* SPDX-License-Identifier: MIT */
/* Results, and the lists of what to expect, as Mesa's CI spells them. */
#pragma once

#include "util/alloc.h"
#include "util/error.h"

/* In a run's folder. */
#define RESULTS_FILE "results.csv"
#define FAILS_FILE "fails.txt"
#define JOURNAL_FILE "journal.jsonl"

enum status {
	/* What a case did, from best to worst. */
	STATUS_PASS,
	STATUS_WARN,
	STATUS_SKIP,
	STATUS_FAIL,
	STATUS_CRASH,
	STATUS_TIMEOUT,
	STATUS_MISSING,

	/* What a rerun or a list makes of that. */
	STATUS_FLAKE,
	STATUS_KNOWN_FLAKE,
	STATUS_EXPECTED_FAIL,
	STATUS_IMPROVEMENT,
	STATUS_COUNT,
};

/* Of a case or a subtest. It owns its text. */
struct result {
	char *name;
	char *note; /* the cause in a line, or NULL */
	float seconds;
	enum status status;
	bool is_flaky;   /* a rerun did as expected */
	bool is_unrun;   /* so no list applies */
	bool is_finding; /* of the model's, which no list of flakes excuses */
};

typedef VEC(struct result) result_list;
typedef VEC(char *) word_list;
typedef VEC(struct pcre2_real_code_8 *) pattern_list;

struct expectations {
	result_list fails; /* sorted */
	pattern_list flakes, skips;
};

const char *status_name(enum status status);
bool status_parse(const char *text, enum status *status);
bool status_is_failure(enum status verdict);
bool status_is_flake(enum status verdict);

/* The result's status in the light of the lists, and that as results.csv has it. */
enum status result_verdict(const struct result *result, const struct expectations *expected);
const char *result_verdict_name(const struct result *result, enum status verdict);
bool result_is_unexpected(const struct result *result, const struct expectations *expected);

/* Sorts by name. Of those with one name, only the worst stays. */
void results_sort(result_list *results);
struct result *results_find(const result_list *sorted, const char *name);
void result_free(struct result *result);
void results_free(result_list *results);

/* Adds the rows of a fails list, a results.csv, a run's folder or a folder of those, and sorts. */
bool results_read(result_list *results, const char *path, struct error *error);

/* Calls `take` with each line that is not blank or a comment, and puts the place in its error. */
typedef bool line_taker(void *data, const char *path, char *line, struct error *error);
bool lines_read(const char *path, line_taker *take, void *data, struct error *error);

/* Cuts the first field off a row, and gives it. `*row` becomes NULL after the last. */
char *row_next_field(char **row);

/* Cuts off any status and what follows it. piglit's own spelling of a name can hold commas. */
char *row_name(char *row);

bool patterns_add(pattern_list *patterns, const char *regex, struct error *error);
bool patterns_read(pattern_list *patterns, const char *path, struct error *error);
bool patterns_match(const pattern_list *patterns, const char *name);
void patterns_free(pattern_list *patterns);

static inline char *text_copy(const char *text)
{
	return text ? xasprintf("%s", text) : NULL;
}

/* Gives what follows the prefix, or NULL. */
static inline char *text_after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : (char *)text + strlen(prefix);
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) &&
	       !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

static inline void words_free(word_list *words)
{
	vec_foreach(word, words)
		free(*word);
	vec_free(words);
}

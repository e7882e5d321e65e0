// SPDX-License-Identifier: MIT
/* Finds piglit's cases, starts them and reads what they print. */
#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "cli/conform/profile.h"

#define MAX_SUBTESTS 100000

static bool take_source(void *data, const char *path UNUSED, char *line, struct error *error UNUSED)
{
	const char *folder = text_after(line, "piglit_SOURCE_DIR:STATIC=");
	char **source = data;

	if (folder && !*source)
		*source = text_copy(folder);
	return true;
}

/* A build folder apart from the source holds only what was generated. */
static char *find_source(const char *folder)
{
	char *cache = xasprintf("%s/CMakeCache.txt", folder), *source = NULL;
	struct error absent;

	lines_read(cache, take_source, &source, &absent);
	free(cache);
	return source ?: text_copy(folder);
}

static int compare_tests(const void *a, const void *b)
{
	return strcmp(((const struct piglit_test *)a)->name, ((const struct piglit_test *)b)->name);
}

static bool piglit_open(struct run *run, struct error *error)
{
	struct piglit *piglit = run->piglit = xcalloc(1, sizeof(*piglit));

	piglit->folder = run->location;
	piglit->source = find_source(run->location);
	run_set_default(run, "PIGLIT_SOURCE_DIR", piglit->source);
	piglit->platform = run_set_default(run, "PIGLIT_PLATFORM", SURFACELESS);

	/* Some cases open a display by themselves, and it would not be the model's. */
	if (!strcmp(piglit->platform, SURFACELESS)) {
		unsetenv("DISPLAY");
		unsetenv("WAYLAND_DISPLAY");
	}
	if (!run->profiles.count) {
		vec_push(&run->profiles, text_copy("quick_gl"));
		vec_push(&run->profiles, text_copy("quick_shader"));
	}
	vec_foreach(profile, &run->profiles) {
		if (!profile_read(piglit, *profile, error))
			return false;
	}
	if (!piglit->tests.count)
		return error_set(error, ERROR_INPUT, "%s: the profiles are empty", run->location);
	qsort(piglit->tests.items, piglit->tests.count, sizeof(struct piglit_test), compare_tests);
	return true;
}

static void add_case(struct run *run, const struct piglit_test *test)
{
	vec_push(&run->cases, (struct test_case){ .name = text_copy(test->name),
						  .piglit = test,
						  .runs_alone = !test->is_script });
}

static const struct piglit_test *look_up(const struct piglit *piglit, char *name)
{
	return bsearch(&(struct piglit_test){ .name = name }, piglit->tests.items,
		       piglit->tests.count, sizeof(struct piglit_test), compare_tests);
}

/* A subtest stands for its case, so that failures.csv serves as a list. */
static const struct piglit_test *look_up_parent(const struct piglit *piglit, const char *name)
{
	char *parent = text_copy(name);
	const struct piglit_test *test = NULL;

	for (char *at; !test && (at = strrchr(parent, '@'));) {
		*at = '\0';
		test = look_up(piglit, parent);
	}
	free(parent);
	return test;
}

/* Names hold brackets, which fnmatch() would take for a set. */
static void add_matches(struct run *run, const char *wildcard)
{
	char *pattern = xcalloc(strlen(wildcard) + 1, 2), *end = pattern;

	for (; *wildcard; wildcard++) {
		if (*wildcard != '*')
			*end++ = '\\';
		*end++ = *wildcard;
	}
	vec_foreach(test, &run->piglit->tests) {
		if (fnmatch(pattern, test->name, 0) == 0)
			add_case(run, test);
	}
	free(pattern);
}

static bool piglit_find(struct run *run, char *written, struct error *error)
{
	const size_t before = run->cases.count;
	char *name = piglit_name(written);

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);

	const struct piglit_test *exact = look_up(run->piglit, name);

	if (!exact && strchr(name, '*'))
		add_matches(run, name);
	if (run->cases.count == before && (exact || (exact = look_up_parent(run->piglit, name))))
		add_case(run, exact);
	free(name);
	return run->cases.count > before ||
	       error_set(error, ERROR_INPUT, "piglit has no case '%s'", written);
}

static char *resolve(const struct piglit *piglit, const char *word)
{
	if (!text_after(word, "tests/") && !text_after(word, "generated_tests/"))
		return text_copy(word);

	char *built = xasprintf("%s/%s", piglit->folder, word);

	if (access(built, F_OK) == 0)
		return built;
	free(built);
	return xasprintf("%s/%s", piglit->source, word);
}

static bool piglit_prepare(const struct run *run, struct attempt *attempt, struct command *command,
			   struct error *error UNUSED)
{
	const struct piglit_test *first = attempt->cases[0]->piglit;
	const char *program = first->words.items[0];

	command->folder = attempt->scratch;
	vec_foreach(variable, &first->variables)
		vec_push(&command->variables, text_copy(*variable));
	vec_push(&command->words, strcmp(program, "vkrunner") ?
					  xasprintf("%s/bin/%s", run->location, program) :
					  text_copy(program));
	for (size_t i = 0; i < attempt->count; i++) {
		const word_list *words = &attempt->cases[i]->piglit->words;

		for (size_t w = 1; w < words->count; w++)
			vec_push(&command->words, resolve(run->piglit, words->items[w]));
	}
	if (first->is_gl)
		vec_push(&command->words, text_copy("-auto"));
	if (first->is_gl && first->uses_fbo)
		vec_push(&command->words, text_copy("-fbo"));
	vec_foreach(argument, &run->suite_arguments)
		vec_push(&command->words, text_copy(*argument));

	if (attempt->count > 1)
		vec_push(&command->words, text_copy("-report-subtests"));
	else
		attempt_begin_case(attempt, attempt->cases[0]);
	return true;
}

static enum status parse_status(const char *quoted)
{
	char *word = xasprintf("%.*s", (int)strcspn(quoted, "\""), quoted);
	enum status status;
	bool is_known = status_parse(word, &status) && status <= STATUS_TIMEOUT;

	free(word);
	return is_known ? status : STATUS_CRASH;
}

/* piglit does not escape the name, so this is not always JSON: NAME" : "STATUS"}} */
static void read_subtest(struct attempt *attempt, struct outcome *outcome, const char *text)
{
	static const char separator[] = "\" : \"";
	const char *end = strstr(text, separator);

	if (!end)
		return;

	const enum status status = parse_status(end + strlen(separator));

	if (attempt->count > 1) {
		attempt_end_case(attempt, status, NULL);
	} else if (outcome->subtests.count < MAX_SUBTESTS) {
		char *name = xasprintf("%s@%.*s", outcome->test->name, (int)(end - text), text);

		vec_push(&outcome->subtests,
			 (struct result){ .name = piglit_name(name), .status = status });
		free(name);
	} else {
		attempt_end_case(attempt, STATUS_FAIL, "it has too many subtests");
	}
}

/* Scripts in different folders share names, so only the order tells which one has begun. */
static void begin_script(struct attempt *attempt, const char *text)
{
	const char *name = strstr(text, " - ");

	if (!name || attempt->outcomes.count == attempt->count)
		return;

	struct test_case *next = attempt->cases[attempt->outcomes.count];
	const char *rest = text_after(basename(next->piglit->words.items[1]), name + 3);

	if (rest && (!*rest || *rest == '.'))
		attempt_begin_case(attempt, next);
}

static void piglit_read_line(struct attempt *attempt, char *line)
{
	struct outcome *outcome = attempt_current(attempt);
	const char *report = strstr(line, "PIGLIT") ?: "", *rest;

	if (!outcome && (rest = text_after(report, "PIGLIT TEST: ")))
		begin_script(attempt, rest);
	else if (outcome && (rest = text_after(report, "PIGLIT: {\"subtest\": {\"")))
		read_subtest(attempt, outcome, rest);
	else if (outcome && (rest = text_after(report, "PIGLIT: {\"result\": \"")))
		attempt_end_case(attempt, parse_status(rest), NULL);
}

static const char *piglit_obstacle(const struct test_case *test)
{
	return test->piglit->needs_other_platform ? "it needs another window system" : NULL;
}

static bool piglit_can_share(const struct test_case *a, const struct test_case *b)
{
	return !strcmp(a->piglit->words.items[0], b->piglit->words.items[0]);
}

const struct suite piglit_suite = {
	.batch = 100,
	.batch_is_shortcut = true,
	.open = piglit_open,
	.find = piglit_find,
	.prepare = piglit_prepare,
	.read_line = piglit_read_line,
	.obstacle = piglit_obstacle,
	.can_share = piglit_can_share,
};

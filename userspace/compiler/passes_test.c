/* SPDX-License-Identifier: MIT */
/* Runs the before-and-after cases in the folder tests, whose form docs/compiler.md describes. */
#include <glob.h>

#include "compiler/compiler.h"
#include "compiler/passes.h"
#include "util/file.h"
#include "util/test.h"

#define MAX_FILE_B (1 << 20)

struct pass_case {
	const char *pass, *before, *after;
};

static bool optimize(struct ir_shader *shader)
{
	ir_optimize(shader);
	return true;
}

#define PASS(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}

static const struct pass {
	const char *name;
	bool (*run)(struct ir_shader *shader);
} passes[] = {
	PASS(lower_addresses),
	PASS(lower_alu),
	PASS(lower_int64),
	PASS(lower_mediump),
	PASS(lower_operands),
	PASS(lower_private),
	PASS(lower_private_direct),
	PASS(lower_variables),
	PASS(opt_algebra),
	PASS(opt_control),
	PASS(opt_cse),
	PASS(opt_dead_code),
	PASS(opt_flatten),
	PASS(opt_fuse),
	PASS(opt_fuse_chains),
	PASS(opt_narrow),
	PASS(opt_phis),
	PASS(opt_sink),
	PASS(opt_sink_inputs),
	PASS(opt_unroll),
	PASS(opt_vectorize),
	PASS(optimize),
};

static void run_passes(struct ir_shader *shader, const char *names)
{
	for (size_t length; *(names += strspn(names, " ")); names += length) {
		const struct pass *pass = passes;

		length = strcspn(names, " ");
		while (strlen(pass->name) != length || strncmp(pass->name, names, length) != 0) {
			if (++pass == passes + ARRAY_SIZE(passes))
				fail_msg("no such pass: %s", names);
		}
		pass->run(shader);
	}
}

static char *transform(const char *text, const char *names)
{
	struct error error;
	struct ir_shader *shader = ir_parse(IR_STAGE_COMPUTE, text, &error);
	char *printed;
	size_t size_B;

	if (!shader)
		fail_msg("%s in:\n%s", error.text, text);
	run_passes(shader, names);
	if (!ir_validate(shader, &error))
		fail_msg("after the pass, %s", error.text);

	FILE *out = open_memstream(&printed, &size_B);

	ir_print(shader, out);
	fclose(out);
	ir_shader_destroy(shader);
	return printed;
}

static void print_side_by_side(char *wanted, char *got)
{
	print_error("  %-48s%s\n", "wanted", "got");
	while (wanted || got) {
		const char *left = strsep(&wanted, "\n") ?: "", *right = strsep(&got, "\n") ?: "";

		print_error("%c %-48s%s\n", strcmp(left, right) != 0 ? '!' : ' ', left, right);
	}
}

static void check(void **state)
{
	const struct pass_case *c = *state;
	char *wanted = transform(c->after ?: c->before, ""), *got = transform(c->before, c->pass);
	bool same = !strcmp(wanted, got);

	if (!same)
		print_side_by_side(wanted, got);
	free(wanted);
	free(got);
	assert_true(same);
}

/* Ends the text at a marker, and gives what follows it. */
static char *cut(char *text, const char *marker)
{
	char *found = strstr(text, marker);

	if (found)
		*found = '\0';
	return found ? found + strlen(marker) : NULL;
}

int main(void)
{
	VEC(struct CMUnitTest) tests = {};
	VEC(void *) owned = {};
	struct error error;
	glob_t files;
	size_t size_B;

	if (glob(CASES_FOLDER "/*.ir", 0, NULL, &files))
		return EXIT_FAILURE;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text = file_read(files.gl_pathv[i], MAX_FILE_B, &size_B, &error);

		assert_non_null(*vec_push(&owned, text));
		for (char *title = cut(text, "\n== "), *next; title; title = next) {
			struct pass_case *c = *vec_push(&owned, xcalloc(1, sizeof(*c)));

			next = cut(title, "\n== ");
			c->after = cut(title, "\n--");
			c->before = cut(title, "\n");
			c->pass = title;
			vec_push(&tests, (struct CMUnitTest){ .name = cut(title, ": "),
							      .test_func = check,
							      .initial_state = c });
		}
	}

	int failures = _cmocka_run_group_tests("passes", tests.items, tests.count, NULL, NULL);

	vec_foreach(allocation, &owned)
		free(*allocation);
	vec_free(&owned);
	vec_free(&tests);
	globfree(&files);
	return failures;
}

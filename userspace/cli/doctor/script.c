// SPDX-License-Identifier: MIT
/* The steps that are scripts. */
#include "script/script.h"

#include "cli/common/context.h"
#include "cli/doctor/doctor.h"

/* Small, since the tracer reads all of it at each submit. It grows if it must. */
#define FIRST_HEAP_B (4 << 20)

/* In a probe, either comment names what the checks below it test. */
#define ASSUMPTION_MARK "# assumed, "
#define MEASUREMENT_MARK "# measured, "

struct pipe_context *doctor_context_create(struct doctor_run *run, enum pipe_tess_path path,
					   struct error *error)
{
	const struct pipe_options options = {
		.tess_path = path,
		.heap_size_B = FIRST_HEAP_B,
		.timeout_ms = run->timeout_ms,
	};

	return pipe_context_create(&run->device, &options, error);
}

/* A failure reads "NAME:LINE: what was seen". */
static void print_assumption(const char *text, unsigned first_line, unsigned end_line,
			     const struct script_result *result)
{
	int length = (int)strcspn(text, "\n");
	bool holds = true;

	vec_foreach(failure, &result->failures) {
		char *seen;
		unsigned long line = strtoul(strchr(*failure, ':') + 1, &seen, 10);

		if (line < first_line || line >= end_line)
			continue;
		if (holds)
			printf("differs: %.*s\n", length, text);
		printf("  line %lu%s\n", line, seen);
		holds = false;
	}
	if (holds)
		printf(DOCTOR_HOLDS "%.*s\n", length, text);
}

static void print_assumptions(const char *text, const struct script_result *result)
{
	const char *assumption = NULL;
	unsigned first_line = 0, line = 1;

	for (; *text; line++) {
		if (!strncmp(text, ASSUMPTION_MARK, strlen(ASSUMPTION_MARK)) ||
		    !strncmp(text, MEASUREMENT_MARK, strlen(MEASUREMENT_MARK))) {
			if (assumption) {
				print_assumption(assumption, first_line, line, result);
				first_line = line;
			}
			assumption = strchr(text, ',') + strlen(", ");
		}
		text = strchrnul(text, '\n');
		text += *text == '\n';
	}
	if (assumption)
		print_assumption(assumption, first_line, line, result);
}

bool doctor_run_text(struct doctor_run *run, struct pipe_context *context, const char *text,
		     struct error *error)
{
	struct script_result result = { 0 };
	struct script script;
	bool ok = script_parse(&script, run->step->name, text, strlen(text), error) &&
		  script_run(&script, context, &(struct script_options){ 0 }, &result, error);

	vec_foreach(dump, &result.dumps)
		fprintf(stderr, "%s\n", *dump);
	if (ok && run->step->kind == DOCTOR_PROBE) {
		print_assumptions(text, &result);
	} else {
		vec_foreach(failure, &result.failures)
			puts(*failure);
	}
	run->wrong |= result.failures.count > 0;
	script_result_free(&result);
	script_free(&script);
	return ok;
}

static bool check_on_path(struct doctor_run *run, enum pipe_tess_path path, struct error *error)
{
	struct pipe_context *context = doctor_context_create(run, path, error);
	bool ok = context && doctor_run_text(run, context, run->step->script, error);

	if (context)
		pipe_context_destroy(context);
	return ok;
}

bool doctor_check_script(struct doctor_run *run, struct error *error)
{
	return check_on_path(run, PIPE_TESS_DEFAULT, error);
}

/* From the path that asks least of the GPU. */
bool doctor_check_script_on_each_path(struct doctor_run *run, struct error *error)
{
	for (unsigned path = PIPE_TESS_CPU; path >= PIPE_TESS_VDM && !run->wrong; path--) {
		printf("--tess-path %s\n", cli_tess_paths[path]);
		if (!check_on_path(run, path, error))
			return false;
	}
	return true;
}

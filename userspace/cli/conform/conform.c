// SPDX-License-Identifier: MIT
/* agxkit conform: runs piglit or the Khronos CTS on the model. */
#include "cli/conform/conform.h"

#include <fnmatch.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>
#include <wordexp.h>

#include "cli/common/child.h"
#include "cli/common/device.h"
#include "cli/common/mesa.h"
#include "util/file.h"

#define MAX_JOBS 1024
#define MAX_BATCH 5000

struct arguments {
	const char *cts, *piglit, *launcher;
	word_list fails, flakes, skips, prefixes;
	struct selection selection;
	struct cli_sim_options sim;
	bool resumes, compares, lists;
};

struct number {
	const char *option;
	unsigned *value, least, most;
};

static void take_number(void *to, char *text)
{
	const struct number *number = to;
	char *end;
	long long value = strtoll(text, &end, 10);

	if (end == text || *end || value < number->least || value > number->most)
		cli_usage_error("--%s takes a whole number from %u to %u, not '%s'", number->option,
				number->least, number->most, text);
	*number->value = value;
}

static void take_word(void *to, char *text)
{
	vec_push((word_list *)to, text_copy(text));
}

static void take_shard(void *to, char *text)
{
	struct selection *selection = to;
	int length = 0;

	sscanf(text, "%6u/%6u%n", &selection->shard, &selection->shards, &length);
	if (!length || text[length] || strchr(text, '-') || !selection->shard ||
	    selection->shard > selection->shards)
		cli_usage_error("--shard takes I/N, with I from 1 to N, not '%s'", text);
}

/* clang-format off */
#define NUMBER(name, argument, value, least, most, doc, ...) \
	{ name, argument, doc, take_number, .to = &(struct number){ name, value, least, most }, __VA_ARGS__ }
#define WORDS(name, argument, words, doc) { name, argument, doc, take_word, .to = (word_list *){ words } }
/* clang-format on */

static char **parse(struct arguments *arguments, struct run *run, int argc, char **argv)
{
	struct selection *selection = &arguments->selection;
	const struct cli_option options[] = {
		CLI_TEXT("cts", "PROGRAM", &arguments->cts, "Run a CTS program, such as deqp-vk"),
		CLI_TEXT("piglit", "DIR", &arguments->piglit,
			 "Run the piglit that is built or installed there"),
		WORDS("profile", "NAME", &run->profiles,
		      "Take piglit's cases from it (default: quick_gl and quick_shader)"),
		CLI_TEXT(
			"mesa", "DIR", &arguments->sim.mesa,
			"Run on the Mesa in DIR: a meson build folder, an install prefix or a DESTDIR"),
		CLI_TEXT("launcher", "COMMAND", &arguments->launcher,
			 "Start the suite's programs through this"),
		CLI_TEXT("output", "DIR", &run->output_name, "Put the results and logs there",
			 .letter = 'o'),
		CLI_FLAG("resume", &arguments->resumes, "Go on with the run in that folder"),
		WORDS("case", "NAME", &selection->names, "Choose this case; * stands for any text"),
		WORDS("match", "REGEX", &selection->matches, "Keep only the cases that match"),
		NUMBER("sample", "N", &selection->sample, 1, UINT_MAX, "Keep a sample of N cases"),
		CLI_FLAG("supported", &selection->counts_supported,
			 "Enlarge the sample until N of its cases are not skipped"),
		NUMBER("seed", "N", &selection->seed, 0, UINT_MAX,
		       "Take another sample (default 1)"),
		{ "shard", "I/N", "Keep every Nth case, from the Ith", take_shard,
		  .to = selection },
		CLI_FLAG("list", &arguments->lists, "Print the chosen cases, and run nothing"),
		WORDS("fails", "FILE", &arguments->fails, "Expect these failures, or a run's"),
		WORDS("flakes", "FILE", &arguments->flakes, "Accept any result of these cases"),
		WORDS("skips", "FILE", &arguments->skips, "Do not run these cases"),
		WORDS("expect", "PREFIX", &arguments->prefixes,
		      "Read PREFIX-fails.txt, PREFIX-flakes.txt and PREFIX-skips.txt"),
		NUMBER("jobs", "N", &run->jobs, 1, MAX_JOBS,
		       "Run N processes at once (default: one per processor)", .letter = 'j'),
		NUMBER("batch", "N", &run->batch, 1, MAX_BATCH,
		       "Give a process N cases (default 500, or 100 of piglit's scripts)"),
		NUMBER("case-timeout", "SECONDS", &run->case_timeout_s, 0, UINT_MAX,
		       "Stop a case after this much processor time (default 300; 0 for never)"),
		NUMBER("captures", "N", &run->captures_left, 0, UINT_MAX,
		       "Record the first N new failures (default 100)"),
		CLI_FLAG("llvmpipe", &run->is_reference,
			 "Run on llvmpipe or lavapipe, for comparison. Success is then status 77"),
		CLI_FLAG("compare", &arguments->compares, "List what NEW does worse than OLD"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "--cts PROGRAM -o DIR [LIST...] [-- --deqp-OPTION=VALUE...]\n"
			    "--piglit DIR -o DIR [LIST...]\n"
			    "--compare OLD NEW",
		.doc = "Runs piglit or the Khronos CTS on the model. A LIST is a file of cases, or of other lists. With none, every case is chosen. Here the model uses one thread and has no --timeout, by default.",
		.options = options,
		.shared = &cli_model_argp,
		.shared_input = &arguments->sim,
	};

	return cli_parse(&syntax, argc, argv);
}

const char *run_set_default(struct run *run, const char *name, const char *value)
{
	if (!getenv(name))
		vec_push(&run->variables, xasprintf("%s=%s", name, value));
	setenv(name, value, false);
	return getenv(name);
}

/* Cases run in other folders. A link stays a link, since a program may go by its name. */
static char *absolute(const char *path)
{
	char *here = getcwd(NULL, 0);
	char *joined = *path == '/' || !here ? text_copy(path) : xasprintf("%s/%s", here, path);

	free(here);
	return joined;
}

/* Those by which a user names a Mesa. */
static void anchor_search_paths(struct run *run)
{
	static const char *const names[] = {
		"LD_LIBRARY_PATH",   "LIBGL_DRIVERS_PATH",        "GBM_BACKENDS_PATH",
		"XDG_DATA_DIRS",     "__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES",
		"VK_DRIVER_FILES",   "VK_ADD_DRIVER_FILES",       "VK_ICD_FILENAMES",
		"PIGLIT_SOURCE_DIR",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *list = text_copy(getenv(names[i])), *rest = list;

		unsetenv(names[i]);
		while (rest) {
			const char *entry = strsep(&rest, ":");
			char *path = absolute(entry);

			if (*entry)
				cli_env_add(names[i], path, false);
			free(path);
		}
		if (getenv(names[i]))
			vec_push(&run->variables, xasprintf("%s=%s", names[i], getenv(names[i])));
		free(list);
	}
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Only Mesa's settings, since a CI job's environment holds secrets, and logs are published. */
static void note_users_variables(struct run *run)
{
	static const char *const patterns[] = {
		"AGX_*",      "ASAHI_MESA_*",      "EGL_*",         "GALLIUM_*",
		"HK_*",       "LIBGL_*",           "MESA_DEBUG=*",  "MESA_*_OVERRIDE=*",
		"MESA_GLSL*", "MESA_NO_*",         "MESA_SHADER_*", "MESA_VK_*",
		"NIR_*",      "PIGLIT_PLATFORM=*", "RUSTICL_*",     "VK_*",
		"ZINK_*",
	};
	word_list *noted = &run->variables;

	for (char **variable = environ; *variable; variable++) {
		bool is_new = false;

		for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
			is_new |= fnmatch(patterns[i], *variable, 0) == 0;
		vec_foreach(word, noted)
			is_new &= strcmp(*word, *variable) != 0;
		if (is_new)
			vec_push(noted, text_copy(*variable));
	}
	if (noted->count)
		qsort(noted->items, noted->count, sizeof(char *), compare_words);
}

static bool split_launcher(struct run *run, const char *command, struct error *error)
{
	wordexp_t words;

	/* A program's path is taken whole, whatever is in it. */
	if (strchr(command, '/') && access(command, X_OK) == 0) {
		vec_push(&run->launcher, absolute(command));
		return true;
	}
	if (wordexp(command, &words, WRDE_NOCMD) || !words.we_wordc)
		return error_set(error, ERROR_INPUT, "--launcher: '%s' is not a simple command",
				 command);
	for (char **word = words.we_wordv; *word; word++)
		vec_push(&run->launcher, word == words.we_wordv && strchr(*word, '/') ?
						 absolute(*word) :
						 text_copy(*word));
	wordfree(&words);

	const char *program = run->launcher.items[0];

	return *program != '/' || access(program, X_OK) == 0 ||
	       error_set(error, ERROR_INPUT, "%s: %m", program);
}

/* The processes inherit the model's settings, as under an enclosing `sim`. */
static void set_up_model(struct run *run, struct sim_settings *settings)
{
	sim_settings_inherit(settings);
	settings->threads = settings->threads ?: 1;
	settings->timeout_ms = settings->timeout_ms ?: SIM_NO_TIMEOUT;
	settings->allow_faults = settings->allow_unfinished = false;
	settings->allow_software = run->is_reference;
	sim_settings_export(settings);
	vec_push(&run->variables, xasprintf(SIM_ENV_SETTINGS "=%s", getenv(SIM_ENV_SETTINGS)));

	run_set_default(run, "MESA_SHADER_CACHE_DISABLE", "true");
	run_set_default(run, "MESA_DEBUG", "silent");
	if (run->is_reference) {
		unsetenv("LIBGL_ALWAYS_SOFTWARE");
		run_set_default(run, "LIBGL_ALWAYS_SOFTWARE", "1");
		run_set_default(run, "VK_LOADER_DRIVERS_SELECT", "*lvp*");
		run_set_default(run, "LP_NUM_THREADS", "0");
	}
}

static bool add_if_there(word_list *paths, const char *prefix, const char *kind)
{
	char *path = xasprintf("%s-%s.txt", prefix, kind);
	bool is_there = access(path, F_OK) == 0;

	if (is_there)
		vec_push(paths, path);
	else
		free(path);
	return is_there;
}

static bool read_expectations(struct expectations *expected, struct arguments *arguments,
			      struct error *error)
{
	bool ok = true;

	vec_foreach(prefix, &arguments->prefixes) {
		bool found = add_if_there(&arguments->fails, *prefix, "fails");

		found |= add_if_there(&arguments->flakes, *prefix, "flakes");
		found |= add_if_there(&arguments->skips, *prefix, "skips");
		if (!found)
			return error_set(error, ERROR_INPUT,
					 "there is no %s-fails.txt, -flakes.txt or -skips.txt",
					 *prefix);
	}
	vec_foreach(path, &arguments->fails)
		ok = ok && results_read(&expected->fails, *path, error);
	vec_foreach(path, &arguments->flakes)
		ok = ok && patterns_read(&expected->flakes, *path, error);
	vec_foreach(path, &arguments->skips)
		ok = ok && patterns_read(&expected->skips, *path, error);
	return ok;
}

/* What decides a case's result, but for the contents of the programs. */
static bool open_journal(struct run *run, bool resumes, struct error *error)
{
	const word_list *lists[] = { &run->variables, &run->launcher, &run->suite_arguments };
	json_object *identity = json_object_new_array();

	json_object_array_add(identity, json_object_new_string(run->location));
	json_object_array_add(identity, json_object_new_string(run->mesa ?: ""));
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vec_foreach(word, lists[i])
			json_object_array_add(identity, json_object_new_string(*word));
	}

	run->identity =
		text_copy(json_object_to_json_string_ext(identity, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(identity);
	return journal_open(run, resumes, error);
}

static enum cli_status run_suite(struct run *run, struct arguments *arguments)
{
	struct error error;

	anchor_search_paths(run);
	note_users_variables(run);
	set_up_model(run, &arguments->sim.settings);
	if ((run->mesa && !cli_mesa_use(arguments->sim.mesa, run->temporary, &error)) ||
	    (arguments->launcher && !split_launcher(run, arguments->launcher, &error)) ||
	    !read_expectations(&run->expected, arguments, &error) ||
	    !run->suite->open(run, &error) || !select_cases(run, &arguments->selection, &error))
		return cli_report(&error);
	if (arguments->lists) {
		folder_remove(run->temporary); /* before a reader such as head can kill us */
		vec_foreach(test, &run->cases)
			puts(test->name);
		return CLI_PASS;
	}
	if (!open_journal(run, arguments->resumes, &error))
		return cli_report(&error);

	fprintf(stderr, "agxkit: device: %s\n",
		run->is_reference ? "Mesa's software renderer, for comparison" :
				    cli_model_name(arguments->sim.settings));
	if (!drivers_read(run, &error))
		return cli_report(&error);
	workers_run(run);
	while (!process_stop && select_more(run)) {
		if (journal_read(run, &error))
			workers_run(run);
		else
			run_fail(run, &error);
	}
	if (run->wanted && !process_stop)
		fprintf(stderr, "agxkit: supported cases: %zu in a sample of %zu%s\n",
			run->supported, run->cases.count,
			run->supported < run->wanted ? ", and there are no more" : "");
	return report_write(run);
}

static unsigned count_processors(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? 1 : CPU_COUNT(&set);
}

static enum cli_status conform_main(int argc, char **argv)
{
	/* These last as long as the program. */
	static struct arguments arguments = { .selection = { .seed = 1, .shard = 1, .shards = 1 } };
	static struct run run = { .lock = PTHREAD_MUTEX_INITIALIZER,
				  .case_timeout_s = 300,
				  .captures_left = 100 };
	char **operands = parse(&arguments, &run, argc, argv);

	if (arguments.compares + !!arguments.cts + !!arguments.piglit != 1)
		cli_usage_error("give one of --cts, --piglit and --compare");
	if (arguments.compares) {
		if (!operands[0] || !operands[1] || operands[2])
			cli_usage_error("--compare takes two runs");
		return compare_runs(operands[0], operands[1]);
	}
	if (!run.output_name && !arguments.lists)
		cli_usage_error("give a folder for the results, with -o");
	if (arguments.cts && run.profiles.count)
		cli_usage_error("--profile is for piglit");
	if (arguments.selection.counts_supported &&
	    (!arguments.selection.sample || arguments.lists))
		cli_usage_error("--supported needs --sample, and a run in place of --list");
	for (; *operands; operands++)
		take_word(**operands == '-' ? &run.suite_arguments : &arguments.selection.lists,
			  *operands);

	run.suite = arguments.cts ? &cts_suite : &piglit_suite;
	run.location = absolute(arguments.cts ?: arguments.piglit);
	run.jobs = run.jobs ?: count_processors();
	run.batch = run.batch ?: run.suite->batch;
	run.mesa = arguments.sim.mesa ? absolute(arguments.sim.mesa) : NULL;
	run.agxkit = realpath("/proc/self/exe", NULL) ?: text_copy("/proc/self/exe");
	signal(SIGCHLD, SIG_DFL);

	char *parent = absolute(getenv("TMPDIR") ?: "/tmp");

	run.temporary = xasprintf("%s/agxkit-conform-XXXXXX", parent);
	free(parent);
	if (!mkdtemp(run.temporary)) {
		fprintf(stderr, "agxkit: %s: %m\n", run.temporary);
		return CLI_FAIL;
	}

	const enum cli_status status = run_suite(&run, &arguments);

	folder_remove(run.temporary);
	return status;
}

CLI_COMMAND("conform", "run piglit or the Khronos CTS on the model", conform_main);

// SPDX-License-Identifier: MIT
/* What lib/igt.h declares, for machines with no libigt. Lines and exit codes are libigt's. */
#include "igt.h"

#include <fnmatch.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

#define DESCRIPTION_COLUMNS 98

enum status {
	STATUS_PASS = 0,
	STATUS_SKIP = 77,
	STATUS_USAGE = 79,
	STATUS_FAIL = 98,
	STATUS_SIGNAL = 128,
};

sigjmp_buf igt_subtest_jmpbuf;

static struct {
	enum {
		RUN,
		LIST,
		DESCRIBE
	} mode;
	const char *pattern;
	char description[1024];

	const char *subtest; /* the running one */
	uint64_t start_ns;
	bool in_fixture, in_child;
	VEC(pid_t) children;

	int fixture_status; /* what the rest of the group ends with, unless it is STATUS_PASS */
	int failure;        /* the first one's status */
	bool any_selected, any_passed;
} run;

static const char *result_name(int status)
{
	if (status > STATUS_SIGNAL)
		return "CRASH";
	return status == STATUS_PASS ? "SUCCESS" : status == STATUS_SKIP ? "SKIP" : "FAIL";
}

static void print_result(const char *name, int status, double seconds)
{
	printf("Subtest %s: %s (%.3fs)\n", name, result_name(status), seconds);
}

/* Ends the child, subtest or fixture that is running. */
static _Noreturn void leave(int status)
{
	if (run.in_child)
		exit(status);
	vec_foreach(child, &run.children) {
		kill(*child, SIGKILL);
		waitpid(*child, NULL, 0);
	}
	run.children.count = 0;
	run.any_passed |= status == STATUS_PASS;
	if (status != STATUS_PASS && status != STATUS_SKIP && !run.failure)
		run.failure = status;

	if (run.subtest)
		print_result(run.subtest, status,
			     (double)(clock_now_ns() - run.start_ns) / NS_PER_S);
	else if (run.in_fixture)
		run.fixture_status = status;
	else
		exit(status);
	run.subtest = NULL;
	run.in_fixture = false;
	siglongjmp(igt_subtest_jmpbuf, 1);
}

/* Not async-signal-safe, but these signals come from the subtest's own thread. */
static void on_crash(int number)
{
	leave(STATUS_SIGNAL + number);
}

static _Noreturn void usage(FILE *out, int status)
{
	fprintf(out,
		"Usage: %s [OPTIONS]\n  --list-subtests\n  --run-subtest <pattern>\n"
		"  --describe[=pattern]\n  --help-description\n  --help|-h\n",
		program_invocation_short_name);
	exit(status);
}

int igt_subtest_init_parse_opts(int *argc, char **argv, const char *short_options UNUSED,
				const void *long_options UNUSED, const char *help UNUSED,
				void *handler UNUSED, void *handler_data UNUSED)
{
	static const struct option options[] = {
		{ "list-subtests", no_argument, NULL, 'l' },
		{ "run-subtest", required_argument, NULL, 'r' },
		{ "describe", optional_argument, NULL, 'd' },
		{ "help-description", no_argument, NULL, 'D' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct utsname system;

	setlinebuf(stdout);
	for (int key; (key = getopt_long(*argc, argv, "h", options, NULL)) != -1;) {
		switch (key) {
		case 'l':
			run.mode = LIST;
			break;
		case 'r':
			run.pattern = run.mode == RUN ? optarg : run.pattern;
			break;
		case 'd':
			run.mode = DESCRIBE;
			run.pattern = optarg ?: run.pattern;
			printf("%s\n\n", __igt_test_description);
			break;
		case 'D':
			puts(__igt_test_description);
			exit(STATUS_PASS);
		case 'h':
			usage(stdout, STATUS_PASS);
		default:
			usage(stderr, STATUS_USAGE);
		}
	}

	uname(&system);
	if (run.mode == RUN)
		printf("IGT-Version: agxkit-" AGXKIT_VERSION " (%s) (%s: %s %s)\n", system.machine,
		       system.sysname, system.release, system.machine);
	foreach_bit(number, BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGABRT))
		sigaction(number, &(struct sigaction){ .sa_handler = on_crash }, NULL);
	return 0;
}

void igt_exit(void)
{
	if (run.pattern && !run.any_selected) {
		fprintf(stderr, "Unknown subtest: %s\n", run.pattern);
		exit(STATUS_USAGE);
	}
	exit(run.failure ?: run.any_passed || run.mode != RUN ? STATUS_PASS : STATUS_SKIP);
}

bool __igt_fixture(void)
{
	return run.in_fixture = run.mode == RUN && run.fixture_status == STATUS_PASS;
}

void __igt_fixture_complete(void)
{
	run.in_fixture = false;
}

void __igt_subtest_group_save(int *outcome, int *described UNUSED)
{
	*outcome = run.fixture_status;
}

void __igt_subtest_group_restore(int outcome, int described UNUSED)
{
	run.fixture_status = outcome;
}

/* Of the globs between the commas, the last that matches decides. One with a "!" excludes. */
static bool is_selected(const char *name)
{
	char *globs = xasprintf("%s", run.pattern ?: "*"), *rest = globs;
	bool selected = false;

	for (const char *glob; (glob = strsep(&rest, ","));) {
		bool excludes = *glob == '!';

		if (!fnmatch(glob + excludes, name, 0))
			selected = !excludes;
	}
	free(globs);
	return selected;
}

static void print_wrapped(const char *text)
{
	while (*text) {
		const char *space = strlen(text) > DESCRIPTION_COLUMNS ?
					    memrchr(text, ' ', DESCRIPTION_COLUMNS) :
					    NULL;
		int length = space ? space - text : (int)strlen(text);

		printf("  %.*s\n", length, text);
		text += length + (space != NULL);
	}
}

bool __igt_run_subtest(const char *name, const char *file, int line)
{
	bool selected = is_selected(name);

	run.any_selected |= selected;
	if (selected && run.mode == LIST) {
		puts(name);
	} else if (selected && run.mode == DESCRIBE) {
		printf("SUB %s %s:%d:\n", name, file, line);
		print_wrapped(*run.description ? run.description : "NO DOCUMENTATION!");
		putchar('\n');
	} else if (selected && run.fixture_status != STATUS_PASS) {
		print_result(name, run.fixture_status, 0);
	} else if (selected) {
		printf("Starting subtest: %s\n", name);
		run.start_ns = clock_now_ns();
		run.subtest = name;
	}
	*run.description = '\0';
	return run.subtest;
}

void igt_success(void)
{
	leave(STATUS_PASS);
}

void igt_describe_f(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(run.description, sizeof(run.description), format, arguments);
	va_end(arguments);
}

#define PRINT_REST(out, format)                                                                    \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vfprintf(out, format, arguments);                                                  \
		va_end(arguments);                                                                 \
	})

void igt_log(const char *domain UNUSED, enum igt_log_level level, const char *format, ...)
{
	if (level != IGT_LOG_DEBUG)
		PRINT_REST(stdout, format);
}

void __igt_fail_assert(const char *domain UNUSED, const char *file, int line, const char *function,
		       const char *check, const char *format, ...)
{
	fprintf(stderr, "Test assertion failure function %s, file %s:%d:\nFailed assertion: %s\n",
		function, file, line, check);
	if (format)
		PRINT_REST(stderr, format);
	leave(STATUS_FAIL);
}

void __igt_skip_check(const char *file, int line, const char *function, const char *check,
		      const char *format, ...)
{
	printf("Test requirement not met in function %s, file %s:%d:\nTest requirement: %s\n",
	       function, file, line, check);
	if (format)
		PRINT_REST(stdout, format);
	leave(STATUS_SKIP);
}

bool __igt_fork(void)
{
	fflush(NULL);

	pid_t child = fork();

	igt_assert(child >= 0);
	if (child)
		vec_push(&run.children, child);
	return run.in_child = !child;
}

void igt_waitchildren(void)
{
	int failure = STATUS_PASS;

	for (size_t i = 0; i < run.children.count; i++) {
		int status = 0;

		while (waitpid(run.children.items[i], &status, 0) < 0 && errno == EINTR)
			;
		if (!status || failure)
			continue;
		failure =
			WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
		printf("child %zu failed with exit status %d\n", i, failure);
	}
	run.children.count = 0;
	if (failure)
		leave(failure);
}

// SPDX-License-Identifier: MIT
/*
 * Takes the options and prints the lines of a CTS program. The last part of a case's name says what
 * the case does. It lists mock.N.pass as its own cases, but runs any that it is given.
 *
 * $MOCK_FOLDER gets `log`, with a line for each process and case, and the marks of what happens
 * only once. $MOCK_DRIVER is a library to load as the driver. The variables FAULT, QUIET_FAULT,
 * SOFTWARE and WORK hold the commands of those cases.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utime.h>

#include "util/macros.h"

#define MAX_CASES 5000

static bool is_poisoned, faults_later, crashes_at_exit, has_failed, gives_up;

static const char *option(char **argv, const char *prefix)
{
	const char *value = NULL;

	for (; *argv; argv++) {
		if (strncmp(*argv, prefix, strlen(prefix)) != 0)
			continue;
		if (value)
			abort();
		value = *argv + strlen(prefix);
	}
	return value;
}

static int open_in_folder(const char *name, int flags)
{
	return openat(open(getenv("MOCK_FOLDER") ?: ".", O_DIRECTORY | O_CLOEXEC), name,
		      O_WRONLY | O_CREAT | O_APPEND | flags, 0666);
}

static bool is_first_time(const char *name)
{
	return open_in_folder(name, O_EXCL) >= 0;
}

static void run_command(const char *variable)
{
	if (system(getenv(variable) ?: "false") != 0)
		abort();
}

static void print_garbage(void)
{
	static const char bytes[] = "\0\xff\xfe\x1b[2J\n  Pass\n  Passed: 1/1\n  Odd (x)\nDONE!\n";

	fwrite(bytes, 1, sizeof(bytes) - 1, stdout);
	puts("Test case 'mock.unasked.pass'..");
	for (unsigned i = 0; i < 3000; i++)
		printf("%1000u", i);
	puts("\nthe end of the garbage");
}

static void crash(void)
{
	signal(SIGSEGV, SIG_DFL); /* past a sanitizer's handler */
	raise(SIGSEGV);
}

static const char *misbehave(const char *name, const char *kind)
{
	if (!strcmp(kind, "crash"))
		crash();
	if (!strcmp(kind, "assertion")) {
		fputs("agx_state.c:1: Assertion failed\n\n", stderr);
		abort();
	}
	if (!strcmp(kind, "rebuild"))
		utime(getenv("MOCK_DRIVER") ?: "", NULL);
	if (!strcmp(kind, "quit"))
		exit(0);
	if (!strcmp(kind, "hang") || (!strcmp(kind, "hang_once") && is_first_time(name))) {
		signal(SIGTERM, strcmp(kind, "hang") ? SIG_DFL : SIG_IGN);
		printf("process %d hangs\n", getpid());
		pause();
	}
	while (!strcmp(kind, "spin"))
		puts("still here");
	if (!strcmp(kind, "slow"))
		usleep(20000);
	if (!strcmp(kind, "fault") || (!strcmp(kind, "fault_once") && is_first_time(name)))
		run_command("FAULT");
	if (!strcmp(kind, "quiet_fault"))
		run_command("QUIET_FAULT");
	if (!strcmp(kind, "software"))
		run_command("SOFTWARE");
	if (!strcmp(kind, "work"))
		run_command("WORK");
	faults_later |= !strcmp(kind, "late_fault");
	crashes_at_exit |= !strcmp(kind, "crash_at_exit");
	is_poisoned |= !strcmp(kind, "poison");
	has_failed |= !strcmp(kind, "leak");

	if (!strcmp(kind, "garbage")) {
		print_garbage();
		return "Fail (<&\"\x01\xff\xc0\x80 \xc3\xa9]]>)";
	}
	if (!strcmp(kind, "fail") || !strcmp(kind, "work") ||
	    (!strcmp(kind, "victim") && is_poisoned) ||
	    (!strcmp(kind, "flake") && is_first_time(name)))
		return "Fail (wrong pixels)";
	if ((gives_up = !strcmp(kind, "fatal")))
		return "ResourceError (out of memory)";
	if (!strcmp(kind, "unsupported"))
		return "NotSupported (no such\nextension)";
	return strcmp(kind, "warn") ? "Pass (Pass)" : "QualityWarning (slow)";
}

static void finish_earlier_job(void)
{
	if (faults_later)
		run_command("FAULT");
	faults_later = false;
}

static void run_case(const char *name, int log, FILE *qpa)
{
	const char *kind = strrchr(name, '.') + 1;

	if (!strcmp(kind, "absent"))
		return;
	if (!strcmp(kind, "crash_before"))
		crash();
	printf("\nTest case '%s'..\n", name);
	dprintf(log, "%s\n", name);
	fprintf(qpa, "#beginTestCaseResult %s\n", name);
	finish_earlier_job();

	const char *result = misbehave(name, kind);

	has_failed |= *result == 'F';
	printf("  %s\n", result);
}

int main(int argc UNUSED, char **argv)
{
	static char names[MAX_CASES][64];
	const char *driver = getenv("MOCK_DRIVER") ?: "";
	const char *one = option(argv, "--deqp-case=");
	const char *list = option(argv, "--deqp-caselist-file=");
	FILE *qpa = fopen(option(argv, "--deqp-log-filename=") ?: "/dev/null", "w");
	FILE *file = list ? fopen(list, "r") : NULL;
	const int log = open_in_folder("log", 0);
	unsigned count = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	if (getenv("MOCK_CANNOT_START") || !qpa) {
		puts("FATAL ERROR: Failed to initialize dEQP: no display");
		return EXIT_FAILURE;
	}
	if (one && option(argv, "--deqp-runmode=stdout-caselist")) {
		for (unsigned i = 0; i < 200; i++) {
			snprintf(names[0], sizeof(*names), "mock.%u.pass", i);
			if (fnmatch(one, names[0], 0) == 0)
				printf("GROUP: mock.%u\nTEST: %s\n", i, names[0]);
		}
		return EXIT_SUCCESS;
	}

	/* The shim notices a driver when it is asked for this, which ours lacks. */
	if (*driver && dlsym(dlopen(driver, RTLD_NOW), "eglGetProcAddress"))
		abort();
	dprintf(log, "process of width %s\n", option(argv, "--deqp-surface-width=") ?: "none");
	if (one)
		snprintf(names[count++], sizeof(*names), "%s", one);
	while (file && count < MAX_CASES && fscanf(file, "%63s", names[count]) == 1)
		count++;
	for (unsigned i = 0; i < count && !gives_up; i++)
		run_case(names[getenv("MOCK_BACKWARDS") ? count - 1 - i : i], log, qpa);
	finish_earlier_job();
	puts("\nDONE!\n\nTest run totals:\n  Passed:        0/0 (0.0%)");
	if (crashes_at_exit)
		abort();
	return has_failed;
}

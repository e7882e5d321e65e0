// SPDX-License-Identifier: MIT
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cli/common/paths.h"
#include "cli/common/progress.h"
#include "cli/common/resources.h"
#include "sim/settings.h"

extern const struct cli_command *const __start_cli_commands[] __attribute__((weak));
extern const struct cli_command *const __stop_cli_commands[] __attribute__((weak));

enum cli_status cli_report(const struct error *error)
{
	cli_progress_clear();

	/* The cause comes last, where it does not scroll away. */
	fprintf(stderr, "%sagxkit: %s\n", error->detail ?: "", error->text);
	switch (error->kind) {
	case ERROR_INPUT:
		return CLI_BAD_INPUT;
	case ERROR_UNSUPPORTED:
		return CLI_SKIP;
	default:
		return CLI_FAIL;
	}
}

static void print_usage(FILE *out)
{
	fputs("Usage: agxkit COMMAND [ARG...]\n\n", out);
	for (const struct cli_command *const *c = __start_cli_commands; c < __stop_cli_commands;
	     c++)
		fprintf(out, "  %-8s  %s\n", (*c)->name, (*c)->summary);
	fputs("\n`agxkit COMMAND --help` lists a command's options.\n", out);
	fputs("The exit status is 0 for a pass, 1 for a failure, 2 for bad input and 77 for a skip.\n",
	      out);
}

static enum cli_status dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return CLI_BAD_INPUT;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return CLI_PASS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("agxkit " AGXKIT_VERSION);
		return CLI_PASS;
	}

	for (const struct cli_command *const *c = __start_cli_commands; c < __stop_cli_commands;
	     c++) {
		static char title[32];

		if (strcmp(argv[1], (*c)->name) != 0)
			continue;
		snprintf(title, sizeof(title), "agxkit %s", (*c)->name);
		argv[1] = title;
		return (*c)->run(argc - 1, argv + 1);
	}

	fprintf(stderr, "agxkit: unknown command '%s'; `agxkit --help` lists them\n", argv[1]);
	return CLI_BAD_INPUT;
}

static void ignore_signal(int number UNUSED)
{
}

/* agxkit-jit has no stderr to complain on, and starts in whatever folder the client is in. */
static bool offer_log(void)
{
	const char *name = getenv("AGXKIT_JIT_LOG") ?: "";
	char path[PATH_MAX];

	if (!*name)
		return true;

	FILE *log = fopen(name, "a");

	if (log && !fclose(log) && realpath(name, path))
		return !setenv("AGXKIT_JIT_LOG", path, true);
	fprintf(stderr, "agxkit: AGXKIT_JIT_LOG: %s: %m\n", name);
	return false;
}

/* For any model that this program starts, in itself or in another. */
static bool offer_compiler(void)
{
	char *path = cli_path_jit();

	setenv(SIM_ENV_COMPILER, path, true);
	free(path);
	if (sim_settings_read_jit(&(struct sim_settings){ 0 }))
		return true;
	fprintf(stderr, "agxkit: AGXKIT_JIT is '%s', but must be hot, always or never\n",
		getenv("AGXKIT_JIT"));
	return false;
}

int main(int argc, char **argv)
{
	/* A write past `ulimit -f` then fails with a cause. Children would inherit SIG_IGN. */
	if (signal(SIGXFSZ, ignore_signal) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	argp_err_exit_status = CLI_BAD_INPUT;
	if (!offer_compiler() || !offer_log())
		return CLI_BAD_INPUT;

	enum cli_status status = cli_run_within_limits(dispatch, argc, argv);

	cli_progress_clear();
	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("agxkit: standard output");
		return CLI_FAIL;
	}
	return status;
}

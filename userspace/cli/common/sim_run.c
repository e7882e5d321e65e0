// SPDX-License-Identifier: MIT
/* Runs a program with the shim preloaded. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/child.h"
#include "cli/common/paths.h"
#include "cli/common/stats.h"
#include "shim/session.h"
#include "util/alloc.h"
#include "util/file.h"

/* The loader splits LD_PRELOAD at spaces, so it gets a link in the session instead of the path. */
static bool preload_shim(const char *session, struct error *error)
{
	char *shim = cli_path_preload("shim", "shim");
	char *link = xasprintf("%s/libagxkit-shim.so", session);
	bool ok = access(shim, R_OK) == 0 && symlink(shim, link) == 0;

	if (ok)
		cli_env_add("LD_PRELOAD", strpbrk(shim, " :") ? link : shim, false);
	else
		error_set(error, ERROR_FAILED, "%s: %m", shim);

	cli_env_allow_sanitizers();
	free(link);
	free(shim);
	return ok;
}

static int run_child(const char *program, char **argv)
{
	struct cli_child child;

	if (cli_child_start(&child, program, argv))
		while (!cli_child_has_ended(&child))
			;
	return child.status;
}

static int run_in_session(const struct cli_sim_options *options, const char *session,
			  const char *program, char **argv)
{
	struct error error;

	if (!options->stats && !options->stats_json)
		return run_child(program, argv);

	char *path = xasprintf("%s/stats-XXXXXX", session);
	int fd = mkstemp(path), status = CLI_FAIL;

	if (fd < 0) {
		fprintf(stderr, "agxkit: %s: %m\n", path);
	} else {
		close(fd);
		cli_env_add(SIM_ENV_STATS, path, false);
		status = run_child(program, argv);
		if (!cli_stats_report(options, path, &error)) {
			int failure = cli_report(&error);

			status = status ?: failure;
		}
		unlink(path);
	}
	free(path);
	return status;
}

int cli_sim_run(const struct cli_sim_options *options, const char *program, char **argv)
{
	const char *enclosing = getenv(SIM_ENV_SESSION);
	struct sim_settings settings = options->settings, outer = { 0 };
	struct error error;

	sim_settings_inherit(&settings);
	sim_settings_inherit(&outer);
	sim_settings_export(&settings);

	/* Another chip is another device, with its own sysfs. */
	if (enclosing && sim_settings_chip(&settings) == sim_settings_chip(&outer))
		return run_in_session(options, enclosing, program, argv);

	char *session = session_create(sim_settings_chip(&settings), &error);

	if (!session)
		return cli_report(&error);
	setenv(SIM_ENV_SESSION, session, true);

	int status = preload_shim(session, &error) ?
			     run_in_session(options, session, program, argv) :
			     (int)cli_report(&error);

	folder_remove(session);
	free(session);
	return status;
}

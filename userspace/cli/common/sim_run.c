// SPDX-License-Identifier: MIT
/* Runs a program with the shim preloaded. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/common/child.h"
#include "cli/common/json_report.h"
#include "cli/common/mesa.h"
#include "cli/common/paths.h"
#include "cli/common/verdict.h"
#include "cli/stats/stats.h"
#include "observers/thread.h"
#include "sim/guard.h"
#include "sim/mesa.h"
#include "sim/session.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/preload.h"

#define IF_INTENDED "; if that is intended, give `sim --allow-unfinished`"

struct run {
	const struct cli_sim_options *options;
	const char *program;
	char **argv;
	const char *session;
	struct sim_settings settings; /* with those that it inherits */
	bool owns_session;
};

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

/* A signal that would have ended the program ends the wait instead. */
static int interruption;

static bool pause_unless_interrupted(void)
{
	const struct timespec moment = { .tv_nsec = 10 * NS_PER_MS };
	sigset_t signals;

	sigprocmask(SIG_BLOCK, NULL, &signals);
	sigdelset(&signals, SIGCHLD);
	if (!interruption)
		interruption = MAX(sigtimedwait(&signals, NULL, &moment), 0);
	return !interruption;
}

/* A static launcher is no failure, as long as the shim enters something that it starts. */
static void check_seen(const struct run *run, const struct cli_verdict *verdict, bool was_entered)
{
	const char *obstacle = preload_obstacle(run->program);

	if (!run->settings.allow_software && (obstacle || !was_entered))
		cli_verdict_add(verdict, FINDING_SOFTWARE, "the command is " FINDING_UNSEEN_FORMAT,
				run->program,
				obstacle ?: "never loaded the shim and started nothing that did");
}

static int run_child(const struct run *run, const struct cli_verdict *verdict)
{
	const unsigned attachments = verdict->findings->attachments;
	struct cli_child child;

	if (cli_child_start(&child, run->program, run->argv))
		while (!cli_child_has_ended(&child))
			;
	if (child.status == CLI_PASS || child.status == CLI_SKIP)
		check_seen(run, verdict, verdict->findings->attachments != attachments);
	if (!run->owns_session || child.status)
		return child.status;

	/* A process that has outlived the program may be about to fault. */
	struct session_end end = session_settle(run->session, pause_unless_interrupted);

	if (interruption)
		return CHILD_SIGNAL + interruption;
	if (end.unfinished)
		cli_verdict_add(
			verdict, FINDING_LOSS,
			"submits that never ran to their end, as when their process is killed: %u" IF_INTENDED,
			end.unfinished);
	if (end.has_live_client)
		cli_verdict_add(verdict, FINDING_LOSS,
				"a process that uses the GPU outlives the program" IF_INTENDED);
	return CLI_PASS;
}

/* Gives the file that will get the run's statistics. */
static char *collect_statistics(const char *session, struct error *error)
{
	char *path = xasprintf("%s/stats-XXXXXX", session);
	int fd = mkstemp(path);

	if (fd < 0) {
		error_set(error, ERROR_FAILED, "%s: %m", path);
		free(path);
		return NULL;
	}
	close(fd);
	cli_env_add(SIM_ENV_STATS, path, false);
	return path;
}

/* So that stdout holds nothing but the JSON. */
static int run_child_on_stderr(const struct run *run, const struct cli_verdict *verdict)
{
	int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	dup2(STDERR_FILENO, STDOUT_FILENO);

	int status = run_child(run, verdict);

	dup2(saved, STDOUT_FILENO);
	close(saved);
	return status;
}

static bool report_findings(const struct cli_sim_options *options,
			    const struct cli_verdict *verdict, struct error *error)
{
	json_object *json = cli_verdict_json(verdict);
	char *text = xasprintf("%s\n", cli_json_text(json));
	bool ok = !options->findings_json ||
		  file_replace(options->findings_json, text, strlen(text), error);

	if (options->prints_json)
		fputs(text, stdout);
	free(text);
	json_object_put(json);
	return ok;
}

static void note_failure(struct cli_verdict *verdict, const struct error *error)
{
	int failure = cli_report(error);

	verdict->status = verdict->status ?: failure;
}

/* The shim has made a link to each, and the folder holds no others. */
static void read_drivers(struct cli_verdict *verdict, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		char *link = xasprintf("%s/%s", folder, entries[i]->d_name), path[PATH_MAX];
		int length = readlink(link, path, sizeof(path));

		if (length > 0)
			vec_push(&verdict->drivers, xasprintf("%.*s", length, path));
		free(link);
		free(entries[i]);
	}
	free(entries);
}

/* A run that names no threads traces those of the run around it, and passes their matches on. */
static int run_traced(const struct run *run, const struct cli_verdict *verdict)
{
	const struct traced_threads *own = &run->options->settings.traced;
	uint32_t outer = own->count ? atomic_exchange(&verdict->findings->traced, 0) : 0;
	int status = run->options->prints_json ? run_child_on_stderr(run, verdict) :
						 run_child(run, verdict);
	uint32_t matches = verdict->findings->traced;

	for (unsigned i = 0; i < own->count; i++) {
		if (!(matches >> i & 1))
			fprintf(stderr, "agxkit: --trace-thread matched nothing: %s never ran\n",
				thread_text(own->threads[i]));
	}
	if (own->count)
		verdict->findings->traced = outer;
	else if (verdict->outer_findings)
		verdict->outer_findings->traced |= matches;
	return status;
}

/* `folder` is this run's own. */
static int run_and_judge(const struct run *run, const char *enclosing, const char *folder)
{
	bool wants_statistics = cli_stats_wanted(run->options);
	struct cli_verdict verdict;
	struct error error;
	char *statistics = NULL;

	cli_env_add(SIM_ENV_DRIVERS, folder, false);
	if ((run->options->mesa && !cli_mesa_use(run->options->mesa, folder, &error)) ||
	    !cli_verdict_begin(&verdict, run->session, enclosing, &error) ||
	    (wants_statistics && !(statistics = collect_statistics(run->session, &error))))
		return cli_report(&error);

	int status = run_traced(run, &verdict);

	read_drivers(&verdict, folder);
	if (run->options->mesa && !verdict.drivers.count && status == CLI_PASS)
		cli_verdict_add(&verdict, FINDING_MESA,
				"no process loaded a driver, so the Mesa in %s was not tested",
				run->options->mesa);
	cli_verdict_judge(&verdict, status);
	if (statistics) {
		if (!cli_stats_report(run->options, statistics, &verdict, &error))
			note_failure(&verdict, &error);
		unlink(statistics);
		free(statistics);
	}
	if (!report_findings(run->options, &verdict, &error))
		note_failure(&verdict, &error);
	cli_verdict_end(&verdict);
	return verdict.status;
}

static int run_in_session(const struct run *run, const char *enclosing)
{
	char *folder = xasprintf("%s/run-XXXXXX", run->session);
	struct error error;
	int status;

	if (mkdtemp(folder)) {
		status = run_and_judge(run, enclosing, folder);
		folder_remove(folder);
	} else {
		error_set(&error, ERROR_FAILED, "%s: %m", folder);
		status = cli_report(&error);
	}
	free(folder);
	return status;
}

int cli_sim_run(const struct cli_sim_options *options, const char *program, char **argv)
{
	const char *enclosing = getenv(SIM_ENV_SESSION);
	struct sim_settings settings = options->settings, outer = { 0 };
	struct run run = { options, program, argv, .session = enclosing };
	struct error error;

	if (!guard_raise(&error))
		return cli_report(&error);
	sim_settings_inherit(&settings);
	sim_settings_inherit(&outer);
	sim_settings_export(&settings);
	run.settings = settings;
	if (!cli_stats_prepare(options, sim_settings_chip(&settings), &error))
		return cli_report(&error);

	/* Another chip is another device, with its own sysfs. */
	if (enclosing && sim_settings_chip(&settings) == sim_settings_chip(&outer))
		return run_in_session(&run, enclosing);

	char *session = session_create(sim_settings_chip(&settings), &error);

	if (!session)
		return cli_report(&error);
	setenv(SIM_ENV_SESSION, session, true);
	run.session = session;
	run.owns_session = true;

	int status = preload_shim(session, &error) ? run_in_session(&run, enclosing) :
						     (int)cli_report(&error);

	folder_remove(session);
	free(session);
	return status;
}

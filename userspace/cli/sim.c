// SPDX-License-Identifier: MIT
/* agxkit sim: runs a program with the shim preloaded. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/paths.h"
#include "cli/stats.h"
#include "shim/session.h"
#include "util/alloc.h"

/* As a shell has them. */
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128
};

static void append_to_variable(const char *name, const char *value)
{
	const char *old = getenv(name);
	char *both = old && *old ? xasprintf("%s:%s", old, value) : NULL;

	setenv(name, both ?: value, true);
	free(both);
}

/* The loader splits LD_PRELOAD at spaces, so it gets a link in the session instead of the path. */
static bool preload_shim(const char *session, struct error *error)
{
	char *shim = cli_path_preload("shim", "shim");
	char *link = xasprintf("%s/libagxkit-shim.so", session);
	bool ok = access(shim, R_OK) == 0 && symlink(shim, link) == 0;

	if (ok)
		append_to_variable("LD_PRELOAD", strpbrk(shim, " :") ? link : shim);
	else
		error_set(error, ERROR_FAILED, "%s: %m", shim);

#ifdef __SANITIZE_ADDRESS__
	/* Loaded only as the shim's dependency, it would come after libc and miss the heap. */
	Dl_info runtime;

	if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &runtime))
		append_to_variable("LD_PRELOAD", runtime.dli_fname);
#endif

	/* Or a program built with AddressSanitizer would refuse to start. */
	append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	free(link);
	free(shim);
	return ok;
}

/* The terminal signals the child itself; what is sent to us alone is passed on. */
static int wait_for_child(pid_t child, const sigset_t *signals)
{
	int status;

	while (waitpid(child, &status, WNOHANG) == 0) {
		siginfo_t info;

		if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD &&
		    info.si_code != SI_KERNEL)
			kill(child, info.si_signo);
	}
	return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_child(const char *program, char **argv)
{
	static const int waited_for[] = { SIGCHLD, SIGHUP,  SIGINT, SIGQUIT,
					  SIGTERM, SIGUSR1, SIGUSR2 };
	sigset_t signals, old;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(waited_for); i++)
		sigaddset(&signals, waited_for[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &old);
	fflush(NULL);

	pid_t child = fork();

	if (child > 0)
		return wait_for_child(child, &signals);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sigprocmask(SIG_SETMASK, &old, NULL);
		execvp(program, argv);
	}

	int status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;

	fprintf(stderr, "agxkit: cannot run %s: %m\n", argv[0]);
	if (child == 0)
		_exit(status);
	return status;
}

static int run_in_session(const struct cli_sim_options *options, const char *session,
			  const char *program, char **argv)
{
	struct sim_settings settings = options->settings;
	struct error error;

	sim_settings_inherit(&settings);
	sim_settings_export(&settings);
	if (!options->stats && !options->stats_json)
		return run_child(program, argv);

	char *path = xasprintf("%s/stats-XXXXXX", session);
	int fd = mkstemp(path), status = CLI_FAIL;

	if (fd < 0) {
		fprintf(stderr, "agxkit: %s: %m\n", path);
	} else {
		close(fd);
		append_to_variable(SIM_ENV_STATS, path);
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
	struct error error;

	if (enclosing)
		return run_in_session(options, enclosing, program, argv);

	char *session = session_create(&error);

	if (!session)
		return cli_report(&error);
	setenv(SIM_ENV_SESSION, session, true);

	int status = preload_shim(session, &error) ?
			     run_in_session(options, session, program, argv) :
			     (int)cli_report(&error);

	session_remove(session);
	free(session);
	return status;
}

struct arguments {
	struct cli_sim_options options;
	char **command;
};

static error_t parse_argument(int key, char *text UNUSED, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &arguments->options;
		return 0;
	case ARGP_KEY_ARG:
		arguments->command = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "no command to run");
		return EINVAL;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static enum cli_status sim_main(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &cli_sim_argp }, { 0 } };
	static const struct argp argp = {
		.parser = parse_argument,
		.args_doc = "-- COMMAND [ARG...]",
		.doc = "Runs a program with the model as its asahi render node, and exits as it does.",
		.children = children,
	};
	struct arguments arguments = { 0 };

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
	fprintf(stderr, "agxkit: device: %s\n", cli_model_name(arguments.options.settings));
	return cli_sim_run(&arguments.options, arguments.command[0], arguments.command);
}

CLI_COMMAND("sim", "run any program with the model as its GPU", sim_main);

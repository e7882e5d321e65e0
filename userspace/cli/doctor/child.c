// SPDX-License-Identifier: MIT
/* Runs a step in a process of its own, which can be given up on even if it sticks in the kernel. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/child.h"
#include "cli/doctor/doctor.h"
#include "util/clock.h"
#include "util/waive.h"

/* The child's own wait for a fence should end first, since it can say more. */
#define GRACE_S 3

/* The tracer waits for a job before the child does. */
#define MAX_TRACER_WAIT_S 20u

/* This comment names the model's rules that a probe breaks on purpose. */
#define WAIVER_MARK "\n# waives "

static sigset_t caught_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGPIPE);
	return signals;
}

void doctor_child_catch_signals(void)
{
	sigset_t signals = caught_signals();

	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

static bool redirect(int fd, const char *name, const char *suffix)
{
	char path[NAME_MAX];

	snprintf(path, sizeof(path), "%s.%s", name, suffix);
	return dup2(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), fd) == fd;
}

/* 0 if the step is not traced. */
static unsigned tracer_wait_s(const struct doctor_child *child, const struct doctor_step *step)
{
	return child->no_capture || step->kind == DOCTOR_TIMING ?
		       0 :
		       MIN(child->timeout_s, MAX_TRACER_WAIT_S);
}

/* Before the exec, since vagx's daemon sees only the environment that a process started with. */
static void waive_rules(const struct doctor_step *step)
{
	const char *names = strstr(step->script ?: "", WAIVER_MARK);

	if (!names)
		return;
	names += strlen(WAIVER_MARK);
	sim_waive(xasprintf("%.*s", (int)strcspn(names, "\n"), names));
}

/* The child sees only names within the folder, so that none of the user's paths is recorded. */
static _Noreturn void exec_step(const struct doctor_child *child, const struct doctor_step *step)
{
	char *self = "/proc/self/exe", capture[NAME_MAX], timeout[16], wait[16];
	char *traced[] = { "agxkit", "trace", "-o", capture, "--wait", wait, "--" };
	char *plain[] = { self,      "doctor",         "--device", (char *)child->node,
			  "--child", "--step-timeout", timeout,    (char *)step->name,
			  NULL };
	char *argv[ARRAY_SIZE(traced) + ARRAY_SIZE(plain)];
	sigset_t signals = caught_signals();

	snprintf(capture, sizeof(capture), "%s.capture", step->name);
	snprintf(timeout, sizeof(timeout), "%u", child->timeout_s);
	snprintf(wait, sizeof(wait), "%u", tracer_wait_s(child, step));
	memcpy(argv, traced, sizeof(traced));
	memcpy(argv + ARRAY_SIZE(traced), plain, sizeof(plain));

	waive_rules(step);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	if (chdir(child->folder) == 0 && redirect(STDOUT_FILENO, step->name, "out") &&
	    redirect(STDERR_FILENO, step->name, "log"))
		execv(self, tracer_wait_s(child, step) ? argv : plain);
	perror("agxkit: cannot start the step");
	_exit(CHILD_CANNOT_RUN);
}

static enum doctor_outcome outcome_of_status(int status)
{
	unsigned outcome = WEXITSTATUS(status) - DOCTOR_STATUS_BASE;

	return WIFEXITED(status) && outcome < DOCTOR_CRASH ? outcome : DOCTOR_CRASH;
}

static enum doctor_outcome wait_for(pid_t pid, unsigned timeout_s)
{
	sigset_t signals = caught_signals();
	uint64_t deadline_ns = clock_now_ns() + timeout_s * NS_PER_S;
	int status;

	while (waitpid(pid, &status, WNOHANG) != pid) {
		int64_t left_ns = (int64_t)(deadline_ns - clock_now_ns());
		struct timespec left = { left_ns / NS_PER_S, left_ns % NS_PER_S };

		if (left_ns <= 0)
			return DOCTOR_TIMEOUT;

		int caught = sigtimedwait(&signals, NULL, &left);

		if (caught > 0 && caught != SIGCHLD)
			return DOCTOR_INTERRUPTED;
	}
	return outcome_of_status(status);
}

enum doctor_outcome doctor_child_run(const struct doctor_child *child,
				     const struct doctor_step *step)
{
	fflush(NULL);

	pid_t pid = fork();

	if (pid == 0)
		exec_step(child, step);
	if (pid < 0) {
		perror("agxkit: fork");
		return DOCTOR_CRASH;
	}
	setpgid(pid, pid);

	enum doctor_outcome outcome =
		wait_for(pid, tracer_wait_s(child, step) + child->timeout_s + GRACE_S);

	if (waitpid(pid, NULL, WNOHANG) == 0) {
		kill(-pid, SIGKILL);
		wait_for(pid, GRACE_S);
	}
	return outcome;
}

/* gpu_sync_wait() tells a fault from a timeout only in words. */
static enum doctor_outcome outcome_of_error(const struct error *error)
{
	if (strstr(error->text, "the GPU did not finish") ||
	    strstr(error->text, "the GPU job timed out"))
		return DOCTOR_TIMEOUT;
	if (strstr(error->text, "the GPU faulted") || strstr(error->text, "the GPU job failed"))
		return DOCTOR_FAULT;
	return DOCTOR_REFUSED;
}

int doctor_child_main(const struct doctor_child *child, const struct doctor_step *step)
{
	struct doctor_run run = { step, child->node, child->timeout_s * 1000, .device.fd = -1 };
	enum doctor_outcome outcome;
	struct error error;

	setlinebuf(stdout);
	if (step->run != doctor_check_open &&
	    !(step->suits_any_gpu ? gpu_any_device_open : gpu_device_open)(&run.device, run.node,
									   &error))
		outcome = error.kind == ERROR_UNSUPPORTED ? DOCTOR_UNKNOWN_GPU : DOCTOR_REFUSED;
	else if (!step->run(&run, &error))
		outcome = outcome_of_error(&error);
	else
		outcome = run.wrong ? DOCTOR_WRONG : DOCTOR_PASS;

	if (outcome > DOCTOR_WRONG) {
		printf("%.*s\n", (int)strcspn(error.text, "\n"), error.text);
		fprintf(stderr, "%s%s\n", error.detail ?: "", error.text);
	}
	gpu_device_close(&run.device);
	return DOCTOR_STATUS_BASE + (int)outcome;
}

// SPDX-License-Identifier: MIT
#include "cli/common/child.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/limit.h"
#include "util/preload.h"

void cli_env_add(const char *name, const char *value, bool at_front)
{
	const char *old = getenv(name);
	char *both = old && *old ?
			     xasprintf("%s:%s", at_front ? value : old, at_front ? old : value) :
			     NULL;

	setenv(name, both ?: value, true);
	free(both);
}

void cli_env_allow_sanitizers(void)
{
#ifdef __SANITIZE_ADDRESS__
	/* Loaded only as our library's dependency, it would come after libc and miss the heap. */
	Dl_info runtime;

	if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &runtime))
		cli_env_add("LD_PRELOAD", runtime.dli_fname, false);
#endif
	cli_env_add("ASAN_OPTIONS", PRELOAD_SANITIZER_OPTIONS, false);
}

bool cli_child_start(struct cli_child *child, const char *program, char **argv)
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

	child->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	child->pid = child->signals < 0 ? -1 : fork();
	if (child->pid > 0)
		return true;
	if (child->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sigprocmask(SIG_SETMASK, &old, NULL);
		execvp(program, argv);
	}

	child->status = errno == ENOENT ? CHILD_NOT_FOUND : CHILD_CANNOT_RUN;
	fprintf(stderr, "agxkit: cannot run %s: %m\n", argv[0]);
	if (child->pid == 0)
		_exit(child->status);
	return false;
}

/* A program that meets a limit rarely says so itself. */
static void name_limit(int signal)
{
	bool is_crash = signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS;
	struct limit_note note = limit_note(signal == SIGXFSZ ? EFBIG : is_crash ? ENOMEM : 0);

	if (*note.text || signal == SIGXFSZ)
		fprintf(stderr, "agxkit: the program died: %s%s\n", strsignal(signal), note.text);
}

bool cli_child_has_ended(struct cli_child *child)
{
	struct signalfd_siginfo info;
	int status;

	if (read(child->signals, &info, sizeof(info)) == sizeof(info) &&
	    info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL)
		kill(child->pid, info.ssi_signo);
	if (waitpid(child->pid, &status, WNOHANG) == 0)
		return false;
	if (WIFSIGNALED(status))
		name_limit(WTERMSIG(status));
	child->status = WIFSIGNALED(status) ? CHILD_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
	close(child->signals);
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * The model runs inside other people's programs, which count their descriptors, wait for all their
 * children, and act on SIGCHLD. They must notice nothing of the compiler.
 *
 * - The thread that talks to it has a table of descriptors of its own.
 * - A child that is cloned with no exit signal is also hidden from wait(). But execve() gives it
 *   SIGCHLD back. So that child, the keeper, only starts the compiler and waits for it.
 * - Each dies with its parent, so nothing outlives the program.
 *
 * Calls go straight to the kernel, since the shim's versions would take these descriptors for the
 * program's. The keeper shares the thread's memory, even its errno, and so may call nothing else.
 */
#include "model/jit/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

/* In a table that was empty, these are the ends of the socket. */
#define THEIR_END STDIN_FILENO
#define OUR_END STDOUT_FILENO

#define POLL_NS (50 * NS_PER_MS)

/* Sanitizers know nothing of these children, and take clone() for fork(). */
#define IN_CHILD __attribute__((no_sanitize("address", "thread", "undefined")))
int __clone(int (*main)(void *), void *stack, int flags, void *argument, ...);

void jit_process_init(struct jit_process *process, const char *path)
{
	/* Not LD_PRELOAD, for one. The last lets an emulator find its libraries. */
	static const char *const passed[] = { "AGXKIT_JIT_LOG", "GLIBC_TUNABLES",
					      "QEMU_LD_PREFIX" };
	char **next = process->environment;

	process->path = xasprintf("%s", path);
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		if (getenv(passed[i]))
			*next++ = xasprintf("%s=%s", passed[i], getenv(passed[i]));
}

void jit_process_abandon(struct jit_process *process)
{
	process->is_abandoned = true;
}

void jit_process_finish(struct jit_process *process)
{
	free(process->path);
	for (char **variable = process->environment; *variable; variable++)
		free(*variable);
}

static IN_CHILD int become_compiler(void *argument)
{
	struct jit_process *process = argument;

	syscall(SYS_prctl, PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
	syscall(SYS_dup3, THEIR_END, OUR_END, 0);
	syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
	return syscall(SYS_execve, process->path, (char *[]){ process->path, NULL },
		       process->environment);
}

static IN_CHILD int keep(void *argument)
{
	struct jit_process *process = argument;

	syscall(SYS_prctl, PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
	syscall(SYS_prctl, PR_SET_NAME, "agxkit-keeper", 0L, 0L, 0L);

	pid_t compiler = __clone(become_compiler, process->stacks[1] + PROCESS_STACK_B,
				 CLONE_VM | CLONE_VFORK | SIGCHLD, process);

	syscall(SYS_close, THEIR_END);
	syscall(SYS_close, OUR_END);
	return compiler < 0 || syscall(SYS_wait4, compiler, NULL, 0, NULL) < 0;
}

bool jit_process_start(struct jit_process *process, struct error *error)
{
	char *stack = process->stacks[0] + PROCESS_STACK_B;
	int ends[2];

	if (syscall(SYS_faccessat, AT_FDCWD, process->path, X_OK) ||
	    syscall(SYS_close_range, 0, ~0u, CLOSE_RANGE_UNSHARE) ||
	    syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, ends))
		return error_set(error, ERROR_FAILED, "%m");

	pid_t keeper = __clone(keep, stack, CLONE_VM, process);

	/* qemu-user can only fork. */
	if (keeper < 0 && errno == EINVAL)
		keeper = __clone(keep, stack, SIGCHLD, process);
	if (keeper < 0)
		return error_set(error, ERROR_FAILED, "%m");
	syscall(SYS_close, THEIR_END);
	process->keeper = keeper;
	return true;
}

void jit_process_stop(struct jit_process *process)
{
	if (!process->keeper)
		return;
	if (process->is_busy)
		syscall(SYS_kill, process->keeper, SIGKILL);
	syscall(SYS_close, OUR_END);
	syscall(SYS_wait4, process->keeper, NULL, __WALL, NULL);
	process->keeper = 0;
	process->is_busy = false;
}

/* No other thread has the socket to wake this one with, so it wakes itself. */
static bool transfer(struct jit_process *process, bool sends, char *bytes, size_t size_B)
{
	while (size_B) {
		long done_B = syscall(sends ? SYS_sendto : SYS_recvfrom, OUR_END, bytes, size_B,
				      MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0L);

		if (done_B > 0) {
			bytes += done_B;
			size_B -= done_B;
		} else if (!done_B || errno != EAGAIN) {
			return false;
		} else if (process->is_abandoned) {
			process->is_busy = true;
			return false;
		} else {
			syscall(SYS_ppoll, &(struct pollfd){ OUR_END, sends ? POLLOUT : POLLIN, 0 },
				1L, &(struct timespec){ .tv_nsec = POLL_NS }, NULL, 0L);
		}
	}
	return true;
}

bool jit_process_send(struct jit_process *process, const void *bytes, size_t size_B)
{
	return transfer(process, true, (char *)bytes, size_B);
}

bool jit_process_receive(struct jit_process *process, void *bytes, size_t size_B)
{
	return transfer(process, false, bytes, size_B);
}

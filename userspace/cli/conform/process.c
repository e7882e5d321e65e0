// SPDX-License-Identifier: MIT
#include "cli/conform/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/child.h"
#include "util/clock.h"

#define CHECK_MS 250
#define TICK_MS 10 /* /proc counts no finer, and most of a CTS's cases are shorter */
#define MAX_KILLS 40

atomic_int process_stop;

/* The process leads a session, which holds all that it starts. Gives 0 after the last. */
static pid_t next_member(DIR *proc, const struct process *process)
{
	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && getsid(pid) == process->pid)
			return pid;
	}
	if (proc)
		closedir(proc);
	return 0;
}

/* Gives whether any member wants the processor. */
static bool update_usage(struct process *process)
{
	DIR *proc = process->pid ? opendir("/proc") : NULL;
	double ticks = 0;
	bool is_busy = false;

	for (pid_t pid; (pid = next_member(proc, process));) {
		char path[32], text[1024] = "", state = 'S';
		unsigned long times[4] = {
			0
		}; /* its own, and those of children that it has reaped */

		snprintf(path, sizeof(path), "/proc/%d/stat", pid);

		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		if (read(fd, text, sizeof(text) - 1) > 0 && strrchr(text, ')'))
			sscanf(strrchr(text, ')'),
			       ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu %lu %lu %lu",
			       &state, &times[0], &times[1], &times[2], &times[3]);
		close(fd);
		ticks += (double)(times[0] + times[1] + times[2] + times[3]);
		is_busy |= state == 'R';
	}
	process->used_s = MAX(process->used_s, ticks / (double)sysconf(_SC_CLK_TCK));
	process->measured_ns = clock_now_ns();
	return is_busy;
}

static void kill_followers(const struct process *process)
{
	DIR *proc = process->pid ? opendir("/proc") : NULL;

	for (pid_t pid; (pid = next_member(proc, process));) {
		if (pid != process->pid)
			kill(pid, SIGKILL);
	}
}

double process_lap(struct process *process)
{
	const double start_s = process->lap_start_s;

	if (clock_now_ns() - process->measured_ns >= TICK_MS * NS_PER_MS)
		update_usage(process);
	process->lap_start_s = process->used_s;
	process->idle_s = 0;
	return process->used_s - start_s;
}

void process_kill(struct process *process)
{
	kill_followers(process);

	/* Its child may have left the session, but dies with it. */
	if (++process->kills == MAX_KILLS && process->pid)
		kill(process->pid, SIGKILL);
}

static _Noreturn void become(const struct command *command, char **argv, char **env, int output)
{
	sigset_t none;

	/* The terminal's signals are for the runner, and no case outlives that. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
	    chdir(command->folder) == 0)
		execve(argv[0], argv, env);
	_exit(CHILD_CANNOT_RUN);
}

bool process_start(struct process *process, const struct command *command, double limit_s,
		   struct error *error)
{
	word_list argv = { 0 }, env = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_set(error, ERROR_FAILED, "cannot make a pipe: %m");
	vec_foreach(word, &command->words)
		vec_push(&argv, *word);
	vec_push(&argv, NULL);
	vec_foreach(variable, &command->variables)
		vec_push(&env, *variable);
	for (char **variable = environ; *variable; variable++)
		vec_push(&env, *variable);
	vec_push(&env, NULL);

	*process = (struct process){ .output = ends[0], .limit_s = limit_s };
	process->checked_ns = clock_now_ns();
	process->pid = fork();
	if (process->pid == 0)
		become(command, argv.items, env.items, ends[1]);
	if (process->pid < 0) {
		error_set(error, ERROR_FAILED, "cannot start a process: %m");
		close(ends[0]);
	}
	close(ends[1]);
	vec_free(&argv);
	vec_free(&env);
	return process->pid > 0;
}

/* What the program left behind goes too, while the session's number cannot have been reused. */
static void reap(struct process *process, int flags)
{
	siginfo_t info = { 0 };
	struct rusage usage;
	int status;

	if (waitid(P_PID, process->pid, &info, WEXITED | WNOWAIT | flags) || !info.si_pid)
		return;
	kill_followers(process);
	wait4(process->pid, &status, 0, &usage);
	process->pid = 0;
	process->status =
		WIFSIGNALED(status) ? CHILD_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
	process->used_s =
		MAX(process->used_s,
		    (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
			    (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

static void check(struct process *process)
{
	const uint64_t now_ns = clock_now_ns(), passed_ns = now_ns - process->checked_ns;
	const double before_s = process->used_s;

	if (!process->pid || passed_ns < CHECK_MS * NS_PER_MS)
		return;
	process->checked_ns = now_ns;

	/* One check's worth, since a longer gap means that the runner itself was stopped. */
	if (!update_usage(process) && process->used_s == before_s)
		process->idle_s += (double)CHECK_MS / MS_PER_S;
	if (process->limit_s && !process->kills &&
	    process->used_s - process->lap_start_s + process->idle_s > process->limit_s)
		process->has_timed_out = true;
	if (process->has_timed_out || process->kills || process_stop)
		process_kill(process);
	reap(process, WNOHANG);
}

/* Gives false at the end. A process that has left the session may hold the pipe open for ever. */
static bool fill(struct process *process)
{
	process->end_B -= process->start_B;
	memmove(process->buffer, process->buffer + process->start_B, process->end_B);
	process->start_B = 0;

	while (process->output >= 0) {
		check(process);

		struct pollfd event = { .fd = process->output, .events = POLLIN };
		int ready = poll(&event, 1, process->pid ? CHECK_MS : 0);

		if (ready < 0 || (!ready && process->pid))
			continue;

		ssize_t size_B = ready ? read(process->output, process->buffer + process->end_B,
					      sizeof(process->buffer) - 1 - process->end_B) :
					 0;

		if (size_B > 0) {
			process->end_B += size_B;
			return true;
		}
		close(process->output);
		process->output = -1;
	}
	while (process->pid)
		reap(process, 0);
	return false;
}

char *process_read_line(struct process *process)
{
	char *end;

	while (!(end = memchr(process->buffer + process->start_B, '\n',
			      process->end_B - process->start_B)) &&
	       process->end_B - process->start_B < sizeof(process->buffer) - 1 && fill(process))
		;
	if (process->start_B == process->end_B)
		return NULL;

	char *line = process->buffer + process->start_B;

	process->start_B = end ? (size_t)(end + 1 - process->buffer) : process->end_B;
	end = end ?: process->buffer + process->end_B;
	for (char *nul = line; (nul = memchr(nul, '\0', end - nul));)
		*nul = '?';
	*end = '\0';
	return line;
}

static void print_word(FILE *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		fprintf(out, " %s", word);
		return;
	}
	fputs(" '", out);
	for (; *word; word++)
		fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
	fputc('\'', out);
}

char *command_text(const struct command *command)
{
	char *text;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	fputs("env -C", out);
	print_word(out, command->folder);
	vec_foreach(word, &command->variables)
		print_word(out, *word);
	vec_foreach(word, &command->words)
		print_word(out, *word);
	fclose(out);
	return text;
}

void command_free(struct command *command)
{
	words_free(&command->words);
	words_free(&command->variables);
}

// SPDX-License-Identifier: MIT
/* Every user can read a program's arguments, so the browser is given a file that leads to the URL.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/thread.h"
#include "view/view.h"

#define OPENER "xdg-open"

/* The opener may last as long as the browser does. */
static void *await_opener(void *pid)
{
	int status;

	if (waitpid((pid_t)(intptr_t)pid, &status, 0) > 0 && status)
		fputs("agxkit: " OPENER " failed, so open the URL yourself\n", stderr);
	return NULL;
}

/* It gets a session of its own, so that the Ctrl-C which ends us does not end the browser. */
static bool start_opener(char *path, struct error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pthread_t thread;
	sigset_t none;
	pid_t pid;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
	posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO);

	int err = posix_spawnp(&pid, OPENER, &actions, &attributes,
			       (char *[]){ OPENER, path, NULL }, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	if (err)
		return error_set(error, ERROR_FAILED, OPENER ": %s", strerror(err));
	if (!thread_start_signals_blocked(&thread, await_opener, (void *)(intptr_t)pid))
		pthread_detach(thread);
	return true;
}

char *view_open_browser(const char *url, struct error *error)
{
	if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) {
		error_set(error, ERROR_UNSUPPORTED, "there is no display");
		return NULL;
	}

	const char *temporary = getenv("TMPDIR");
	char *folder =
		xasprintf("%s/agxkit-view-XXXXXX", temporary && *temporary ? temporary : "/tmp");

	if (!mkdtemp(folder)) {
		error_set(error, ERROR_FAILED, "%s: %m", folder);
		free(folder);
		return NULL;
	}

	char *path = xasprintf("%s/open.html", folder);
	char *page = xasprintf("<!doctype html>\n<title>agxkit</title>\n"
			       "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n",
			       url);

	if (!file_replace_private(path, page, strlen(page), error) || !start_opener(path, error)) {
		folder_remove(folder);
		free(folder);
		folder = NULL;
	}
	free(page);
	free(path);
	return folder;
}

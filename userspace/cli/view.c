// SPDX-License-Identifier: MIT
/* agxkit view: shows a capture in the browser. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/common/query_options.h"
#include "util/file.h"
#include "view/view.h"

#define LARGE_BLOCK_B (1 << 20)

struct arguments {
	const char *path, *other;
	struct query_settings settings;
	uint16_t port;
	bool no_open;
};

static void take_port(void *to, char *text)
{
	unsigned long port = strtoul(text, NULL, 10);

	if (!*text || text[strspn(text, "0123456789")] || port > UINT16_MAX)
		cli_usage_error("--port takes a number from 0 to 65535, not '%s'", text);
	*(uint16_t *)to = port;
}

static void parse(struct arguments *arguments, int argc, char **argv)
{
	const struct cli_option options[] = {
		{ "port", "N", "Listen on this port of 127.0.0.1 (default 0: any that is free)",
		  take_port, .to = &arguments->port },
		CLI_FLAG("no-open", &arguments->no_open, "Print the URL, but open no browser"),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.operands = "CAPTURE [OTHER]",
		.doc = "Serves a page that shows a capture, or compares two, until Ctrl-C. Whoever has the URL that it prints can read them.",
		.options = options,
		.shared = &cli_query_argp,
		.shared_input = &arguments->settings,
	};
	char **operands = cli_parse(&syntax, argc, argv);

	if (!operands[0] || (operands[1] && operands[2]))
		cli_usage_error("name one capture, or two to compare");
	arguments->path = operands[0];
	arguments->other = operands[1];
}

/* Under nohup a hang-up is ignored, and must stay so. */
static void block_endings(sigset_t *endings)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;

	sigemptyset(endings);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(endings, signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, endings, NULL);
}

static bool serve(const struct arguments *arguments, struct query_session *session,
		  struct error *error)
{
	sigset_t endings;
	int ending;

	block_endings(&endings);

	struct view_server *server = view_start(session, arguments->port, error);

	if (!server)
		return false;
	puts(view_url(server));
	fflush(stdout);

	char *folder = arguments->no_open ? NULL : view_open_browser(view_url(server), error);

	if (!arguments->no_open && !folder)
		fprintf(stderr, "agxkit: cannot start a browser: %s\n", error->text);
	fputs("agxkit: the page is at that URL until Ctrl-C\n", stderr);
	sigwait(&endings, &ending);
	if (folder)
		folder_remove(folder);
	free(folder);

	/* A second Ctrl-C need not wait for a query to notice the first. */
	pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
	view_stop(server);
	return true;
}

static enum cli_status view_main(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct error error;

	parse(&arguments, argc, argv);

	/* Each query has a new thread. By default, each thread's heap would keep a replay's memory.
	 */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_B);

	struct query_session *session =
		query_open(arguments.path, arguments.other, arguments.settings, &error);

	if (!session)
		return cli_report(&error);

	bool ok = serve(&arguments, session, &error);

	query_close(session);
	return ok ? CLI_PASS : cli_report(&error);
}

CLI_COMMAND("view", "see a capture and step through it, in the browser", view_main);

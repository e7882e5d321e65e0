// SPDX-License-Identifier: MIT
/* Runs a query for a request, until it is answered or whoever asked has gone. */
#include <errno.h>
#include <json.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/thread.h"
#include "view/private.h"

#define UNPROCESSABLE 422 /* its name depends on the library's version */

static const struct {
	const char *extension, *type;
} formats[] = {
	[QUERY_JSON] = { ".json", "application/json" },
	[QUERY_TEXT] = { ".txt", "text/plain; charset=utf-8" },
	[QUERY_PNG] = { ".png", "image/png" },
	[QUERY_RAW] = { ".bin", "application/octet-stream" },
};

struct call {
	struct view_server *server;
	VEC(struct query_parameter) parameters;
	struct query_request request;
	atomic_bool cancel;
	int ended; /* an eventfd */

	bool ok;
	struct query_answer answer;
	struct error error;
};

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind UNUSED,
				     const char *name, const char *value)
{
	struct call *call = context;

	vec_push(&call->parameters, (struct query_parameter){ name, value ?: "" });
	return MHD_YES;
}

static void note_progress(void *context, const char *what, double fraction)
{
	struct call *call = context;
	struct view_server *server = call->server;

	pthread_mutex_lock(&server->lock);
	server->progress.owner = call;
	snprintf(server->progress.what, sizeof(server->progress.what), "%s", what);
	server->progress.fraction = fraction;
	pthread_mutex_unlock(&server->lock);
}

static void *run(void *context)
{
	struct call *call = context;
	struct view_server *server = call->server;

	call->ok = query_run(server->session, &call->request, &call->answer, &call->error);
	pthread_mutex_lock(&server->lock);
	if (server->progress.owner == call)
		server->progress.owner = NULL;
	pthread_mutex_unlock(&server->lock);
	eventfd_write(call->ended, 1);
	return NULL;
}

/* A page hangs up on what it no longer needs, and view_stop() shuts every socket down. */
static bool run_while_connected(struct call *call, int socket)
{
	struct pollfd events[] = { { call->ended, POLLIN, 0 }, { socket, POLLRDHUP, 0 } };
	pthread_t thread;

	if (call->ended < 0 || (errno = thread_start_signals_blocked(&thread, run, call)))
		return error_set(&call->error, ERROR_FAILED, "cannot start a query: %m");
	while (poll(events, ARRAY_SIZE(events), -1) < 0 && errno == EINTR)
		continue;
	call->cancel = true;
	pthread_join(thread, NULL);
	return call->ok;
}

static unsigned status_for(const struct error *error)
{
	return error->kind == ERROR_INPUT       ? MHD_HTTP_BAD_REQUEST :
	       error->kind == ERROR_UNSUPPORTED ? UNPROCESSABLE :
						  MHD_HTTP_INTERNAL_SERVER_ERROR;
}

enum MHD_Result view_answer_query(struct view_server *server, struct MHD_Connection *connection,
				  const char *file)
{
	const char *extension = strchrnul(file, '.');
	enum query_format format = 0;

	while (strcmp(extension, formats[format].extension) != 0) {
		if (++format == ARRAY_SIZE(formats))
			return view_refuse(connection, MHD_HTTP_NOT_FOUND,
					   "A query's name ends in .json, .txt, .png or .bin.");
	}

	char *name = xasprintf("%.*s", (int)(extension - file), file);
	struct call call = { .server = server, .ended = eventfd(0, EFD_CLOEXEC) };
	int socket =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &call);
	call.request = (struct query_request){
		.name = name,
		.parameters = call.parameters.items,
		.parameter_count = call.parameters.count,
		.format = format,
		.cancel = &call.cancel,
		.progress = note_progress,
		.context = &call,
	};

	enum MHD_Result result =
		run_while_connected(&call, socket) ?
			view_reply(connection, MHD_HTTP_OK, formats[format].type, call.answer.bytes,
				   call.answer.size_B) :
			view_refuse(connection, status_for(&call.error), call.error.text);

	if (call.ended >= 0)
		close(call.ended);
	free(call.answer.bytes);
	vec_free(&call.parameters);
	free(name);
	return result;
}

enum MHD_Result view_answer_progress(struct view_server *server, struct MHD_Connection *connection)
{
	json_object *report = json_object_new_object();

	pthread_mutex_lock(&server->lock);
	if (server->progress.owner) {
		json_object_object_add(report, "what",
				       json_object_new_string(server->progress.what));
		json_object_object_add(report, "fraction",
				       json_object_new_double(server->progress.fraction));
	}
	pthread_mutex_unlock(&server->lock);

	const char *text = json_object_to_json_string(report);
	enum MHD_Result result =
		view_reply(connection, MHD_HTTP_OK, formats[QUERY_JSON].type, text, strlen(text));

	json_object_put(report);
	return result;
}

// SPDX-License-Identifier: MIT
/*
 * A capture may be private, and any local user or web page can connect to the loopback address.
 *
 * - Every path starts with a secret. A cookie would not do, since a browser sends it to every
 *   port of the host, and so to other users' servers.
 * - A page that points its own name at 127.0.0.1 is known by Host, and one that asks from
 *   elsewhere by Origin and Sec-Fetch-Site. Those hold even if the secret has got out.
 * - A capture is also untrusted. The policy lets the page run only our script, write no markup,
 *   and talk only to us.
 */
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "util/alloc.h"
#include "view/private.h"

#define MAX_CONNECTIONS 256
#define IDLE_S 60
#define PAGE "index.html"

static const struct asset {
	const char *name, *type, *bytes;
	size_t size_B;
} assets[] = {
#include "assets.inc"
};

static const char *const headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	  "require-trusted-types-for 'script'" },
	{ "Cache-Control", "no-store" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Referrer-Policy", "no-referrer" },
	{ "X-Content-Type-Options", "nosniff" },
};

enum MHD_Result view_reply(struct MHD_Connection *connection, unsigned status, const char *type,
			   const void *bytes, size_t size_B)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size_B, (void *)bytes, MHD_RESPMEM_MUST_COPY);
	bool ok = response && MHD_add_response_header(response, "Content-Type", type);

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		ok = ok && MHD_add_response_header(response, headers[i][0], headers[i][1]);
	ok = ok && MHD_queue_response(connection, status, response);
	if (response)
		MHD_destroy_response(response);
	return ok ? MHD_YES : MHD_NO;
}

enum MHD_Result view_refuse(struct MHD_Connection *connection, unsigned status, const char *text)
{
	return view_reply(connection, status, "text/plain; charset=utf-8", text, strlen(text));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *after(const char *text, const char *prefix)
{
	return text && !strncmp(text, prefix, strlen(prefix)) ? text + strlen(prefix) : NULL;
}

/* The port is free, since `ssh -L` may have changed it. */
static bool is_loopback(const char *host)
{
	const char *rest = after(host, "127.0.0.1") ?: after(host, "localhost");

	if (rest && *rest == ':')
		rest += 1 + strspn(rest + 1, "0123456789");
	return rest && !*rest;
}

/* The time that it takes does not tell how much of a guess was right. */
static const char *after_secret(const struct view_server *server, const char *path)
{
	size_t length = strlen(server->root);
	unsigned difference = 0;

	if (strlen(path) < length)
		return NULL;
	for (size_t i = 0; i < length; i++)
		difference |= path[i] ^ server->root[i];
	return difference ? NULL : path + length;
}

/* A link from elsewhere may lead to the page itself, which holds nothing of the capture. */
static bool is_from_elsewhere(struct MHD_Connection *connection, const char *file)
{
	const char *origin = header(connection, "Origin");
	const char *site = header(connection, "Sec-Fetch-Site");

	if (origin && strcmp(after(origin, "http://") ?: "", header(connection, "Host")) != 0)
		return true;
	return *file && site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
}

static enum MHD_Result route(struct view_server *server, struct MHD_Connection *connection,
			     const char *file)
{
	if (after(file, "api/"))
		return view_answer_query(server, connection, after(file, "api/"));
	if (!strcmp(file, "progress"))
		return view_answer_progress(server, connection);
	for (const struct asset *asset = assets; asset < assets + ARRAY_SIZE(assets); asset++) {
		if (!strcmp(asset->name, *file ? file : PAGE))
			return view_reply(connection, MHD_HTTP_OK, asset->type, asset->bytes,
					  asset->size_B);
	}
	return view_refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such file.");
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
			     const char *method, const char *version UNUSED,
			     const char *body UNUSED, size_t *body_B, void **state)
{
	struct view_server *server = context;
	const char *file = after_secret(server, path);

	if (!is_loopback(header(connection, "Host")))
		return view_refuse(connection, MHD_HTTP_FORBIDDEN,
				   "This server answers only to 127.0.0.1 and localhost.");
	if (!file)
		return view_refuse(
			connection, MHD_HTTP_FORBIDDEN,
			"Open the whole URL that `agxkit view` printed. Each run has a new one.");
	if (is_from_elsewhere(connection, file))
		return view_refuse(connection, MHD_HTTP_FORBIDDEN,
				   "This server answers only its own page.");
	if (strcmp(method, "GET") != 0)
		return view_refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET is served.");

	/* An answer to the first call, which has only the headers, would end the connection. */
	if (!*state || *body_B) {
		*state = server;
		*body_B = 0;
		return MHD_YES;
	}
	return route(server, connection, file);
}

static bool make_secret(struct view_server *server, struct error *error)
{
	uint64_t secret[SECRET_B / sizeof(uint64_t)];

	if (getentropy(secret, sizeof(secret)))
		return error_set(error, ERROR_FAILED, "cannot make a secret: %m");
	snprintf(server->root, sizeof(server->root), "/%016llx%016llx/",
		 (unsigned long long)secret[0], (unsigned long long)secret[1]);
	return true;
}

/* The library would not say why it cannot listen. */
static int listen_on(uint16_t *port, struct error *error)
{
	struct sockaddr_in address = { AF_INET, htons(*port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size_B = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&address, size_B) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, (struct sockaddr *)&address, &size_B)) {
		error_set(error, *port ? ERROR_INPUT : ERROR_FAILED,
			  "cannot listen on 127.0.0.1:%u: %m", *port);
		if (fd >= 0)
			close(fd);
		return -1;
	}
	*port = ntohs(address.sin_port);
	return fd;
}

struct view_server *view_start(struct query_session *session, uint16_t port, struct error *error)
{
	struct view_server *server = xcalloc(1, sizeof(*server));
	int fd = make_secret(server, error) ? listen_on(&port, error) : -1;

	server->session = session;
	pthread_mutex_init(&server->lock, NULL);
	if (fd >= 0) {
		server->daemon = MHD_start_daemon(
			MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL,
			serve, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
			MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_END);
		if (!server->daemon)
			error_set(error, ERROR_FAILED, "cannot start the server: %m");
	}
	if (!server->daemon) {
		free(server);
		return NULL;
	}
	server->url = xasprintf("http://127.0.0.1:%u%s", port, server->root);
	return server;
}

const char *view_url(const struct view_server *server)
{
	return server->url;
}

void view_stop(struct view_server *server)
{
	MHD_stop_daemon(server->daemon);
	free(server->url);
	free(server);
}

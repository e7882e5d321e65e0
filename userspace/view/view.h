/* SPDX-License-Identifier: MIT */
/* Serves the viewer's page, and a session's queries, to one user on the loopback address. */
#pragma once

#include "query/query.h"

struct view_server;

/* A port of 0 takes any that is free. The server's threads inherit the caller's signal mask. */
struct view_server *view_start(struct query_session *session, uint16_t port, struct error *error);

/* Whoever knows the URL can read the capture, so it must never be a program's argument. */
const char *view_url(const struct view_server *server);

/* Cancels the queries that are running. */
void view_stop(struct view_server *server);

/*
 * Has the desktop open the URL, by way of a file that only this user can read. Gives that file's
 * folder, which the caller removes once the browser has had time to read it.
 */
char *view_open_browser(const char *url, struct error *error);

/* SPDX-License-Identifier: MIT */
#pragma once

#include <microhttpd.h>
#include <pthread.h>

#include "view/view.h"

#define SECRET_B 16

struct view_server {
	struct query_session *session;
	struct MHD_Daemon *daemon;
	char root[sizeof("//") + 2 * SECRET_B]; /* "/SECRET/", with which every path starts */
	char *url;

	/* A session runs one query at a time, so there is one report. The lock covers it. */
	pthread_mutex_t lock;
	struct {
		const void *owner; /* the call that made it; NULL if none is running */
		char what[128];
		double fraction;
	} progress;
};

/* Sends a copy of the bytes, with the headers that confine the page. */
enum MHD_Result view_reply(struct MHD_Connection *connection, unsigned status, const char *type,
			   const void *bytes, size_t size_B);
enum MHD_Result view_refuse(struct MHD_Connection *connection, unsigned status, const char *text);

/* `file` is a query's name and a format's extension, as in "state.json". */
enum MHD_Result view_answer_query(struct view_server *server, struct MHD_Connection *connection,
				  const char *file);
enum MHD_Result view_answer_progress(struct view_server *server, struct MHD_Connection *connection);

/* SPDX-License-Identifier: MIT */
/*
 * Answers questions about a capture, by replaying it on the model with observers. `agxkit query`
 * and the page of `agxkit view` both show these answers, and work nothing out for themselves.
 * docs/query.md describes each query.
 *
 * replay/ indexes the file, and brings memory to any event. Each other file answers a few queries.
 */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "observers/rules.h"
#include "util/error.h"

/* Zero always means the default. */
struct query_settings {
	bool strict;
	rule_set waived;
	unsigned threads;
	unsigned timeout_ms; /* of each command; UINT32_MAX for none */
};

/* One capture, or two to compare. */
struct query_session;

/* Reads only the headers. `other` may be NULL, and a path of "-" is standard input. */
struct query_session *query_open(const char *path, const char *other,
				 struct query_settings settings, struct error *error);
void query_close(struct query_session *session);

enum query_format {
	QUERY_JSON,
	QUERY_TEXT,
	QUERY_PNG,
	QUERY_RAW,
};

struct query_parameter {
	const char *name, *value;
};

struct query_request {
	const char *name;
	const struct query_parameter *parameters; /* of two with one name, the last holds */
	size_t parameter_count;
	enum query_format format;

	/* Both optional. `progress` comes on the caller's thread; a negative fraction is unknown.
	 */
	const atomic_bool *cancel;
	void (*progress)(void *context, const char *what, double fraction);
	void *context;
};

/* The caller frees `bytes`. */
struct query_answer {
	void *bytes;
	size_t size_B;
	bool is_difference; /* `diff` found one */
};

/*
 * Any thread may call it, and calls on one session take turns. ERROR_INPUT means a wrong request,
 * ERROR_UNSUPPORTED that there is nothing to show, and ERROR_FAILED that the request was cancelled
 * or the system failed.
 */
bool query_run(struct query_session *session, const struct query_request *request,
	       struct query_answer *answer, struct error *error);

/* `answer` is NULL if there is nothing to show for the event, and `error` then says why. */
typedef bool query_each_fn(void *context, const char *event, const struct query_answer *answer,
			   struct error *error);

/* Runs the request for each draw or launch within its `event`, or else in the whole capture. */
bool query_run_each(struct query_session *session, const struct query_request *request,
		    query_each_fn *take, void *context, struct error *error);

/*
 * Passes over what is left of the files, to their checksums, so later queries see no more of them.
 * False unless they are whole, with ERROR_INPUT if one is damaged.
 */
bool query_finish(struct query_session *session, struct error *error);

bool query_exists(const char *name);

/* Lists the queries and their parameters. */
void query_print_help(FILE *out);

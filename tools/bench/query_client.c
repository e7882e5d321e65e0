// SPDX-License-Identifier: MIT
/*
 * Usage: query-client CAPTURE GROUP...
 *
 * Asks queries in one session, as the page does, and prints the processor seconds of each group. A
 * group is queries with ";" between them, and a query is its name and parameters with spaces
 * between them. `picture` gives a PNG.
 */
#include <time.h>

#include "query/query.h"
#include "util/alloc.h"

#define MAX_PARAMETERS 16

static double processor_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static bool ask(struct query_session *session, char *words, struct error *error)
{
	struct query_parameter parameters[MAX_PARAMETERS];
	struct query_request request = { strsep(&words, " "), .parameters = parameters };
	struct query_answer answer;

	while (words && request.parameter_count < MAX_PARAMETERS) {
		char *value = strsep(&words, " "), *name = strsep(&value, "=");

		parameters[request.parameter_count++] = (struct query_parameter){ name, value };
	}
	request.format = strcmp(request.name, "picture") ? QUERY_JSON : QUERY_PNG;

	bool ok = query_run(session, &request, &answer, error);

	free(answer.bytes);
	return ok;
}

int main(int argc, char **argv)
{
	struct error error = { .text = "no capture" };
	double start_s = 0;
	struct query_session *session =
		argc > 1 ? query_open(argv[1], NULL, (struct query_settings){ 0 }, &error) : NULL;
	bool ok = session;

	for (int i = 2; ok && i < argc; i++) {
		while (ok && argv[i])
			ok = ask(session, strsep(&argv[i], ";"), &error);
		printf("%f\n", processor_s() - start_s);
		start_s = processor_s();
	}
	if (!ok)
		fprintf(stderr, "query-client: %s\n", error.text);
	if (session)
		query_close(session);
	return !ok;
}

// SPDX-License-Identifier: MIT
/* The table of queries, and what all of them go through. */
#include "query/call.h"

#define MAX_CAPTURES 2
#define HELP_COLUMNS 60

struct query_session {
	pthread_mutex_t lock;
	struct open_capture captures[MAX_CAPTURES];
	unsigned capture_count;
};

#define PAGED " offset limit"
#define IMAGE "event image level layer sample when"
#define THREAD "event thread run"

static const struct query {
	const char *name;
	query_fn *answer;
	const char *parameters, *summary;
	unsigned formats; /* a bit for each besides JSON and text */
	enum place_kinds each;
} queries[] = {
	{ "summary", query_summary, "milliseconds", "the device, the notes and the first failure",
	  .each = 0 },
	{ "events", query_events, "event estimate" PAGED, "the submits, or an event's children",
	  .each = 0 },
	{ "event", query_event, "event estimate", "one event, with its fault and findings",
	  .each = PLACE_WORK },
	{ "search", query_search, "text from limit milliseconds", "the events that have some words",
	  .each = 0 },
	{ "state", query_state, "event" PAGED, "the words, uniforms and code in force",
	  .each = PLACE_WORK },
	{ "stream", query_stream, "event around" PAGED, "a command's control stream, as it ran",
	  .each = PLACE_COMMAND },
	{ "used", query_used, "event", "the descriptors, buffers and indices that were used",
	  .each = PLACE_WORK },
	{ "writer", query_writer, "event address when", "who last wrote a byte",
	  .each = PLACE_WORK },
	{ "mappings", query_mappings, "event" PAGED, "what is mapped", .each = 0 },
	{ "memory", query_memory, "event address type columns stride rows size when",
	  "a typed table, or raw bytes", BIT(QUERY_RAW), PLACE_WORK },
	{ "images", query_images, "event", "the attachments, heat maps and textures",
	  .each = PLACE_WORK },
	{ "picture", query_picture, IMAGE " channels min max flip difference compress",
	  "an image's layout, or its PNG or raw values", BIT(QUERY_PNG) | BIT(QUERY_RAW),
	  PLACE_DRAW },
	{ "texels", query_texels, IMAGE " x y width height", "an image's exact values",
	  .each = PLACE_DRAW },
	{ "vertices", query_vertices, "event" PAGED, "a draw's shaded vertices",
	  .each = PLACE_DRAW },
	{ "primitives", query_primitives, "event" PAGED " flip fit compress",
	  "a draw's primitives, or their wireframe as a PNG", BIT(QUERY_PNG), PLACE_DRAW },
	{ "pixel", query_pixel, "event x y layer sample", "each fragment of a pixel, and its fate",
	  .each = PLACE_RENDER },
	{ "shader", query_shader, THREAD, "a thread's code, lanes and uniforms",
	  .each = PLACE_WORK },
	{ "step", query_step, THREAD " step to breakpoints address as",
	  "the registers and accesses at one instruction", .each = PLACE_WORK },
	{ "trace", query_trace, THREAD " as" PAGED,
	  "the instructions that a thread's SIMD group ran", .each = PLACE_WORK },
	{ "diff", query_diff, "from tolerance", "the first event at which two captures differ",
	  .each = 0 },
};

static const struct query *find_query(const char *name)
{
	for (const struct query *query = queries; query < queries + ARRAY_SIZE(queries); query++) {
		if (!strcmp(query->name, name))
			return query;
	}
	return NULL;
}

bool query_exists(const char *name)
{
	return find_query(name);
}

void query_print_help(FILE *out)
{
	for (const struct query *query = queries; query < queries + ARRAY_SIZE(queries); query++) {
		fprintf(out, "  %-10s  %s", query->name, query->summary);
		for (const char *rest = query->parameters; *rest;) {
			const char *end = strlen(rest) > HELP_COLUMNS ?
						  memrchr(rest, ' ', HELP_COLUMNS) :
						  strchr(rest, '\0');

			fprintf(out, "\n%16s%.*s", "", (int)(end - rest), rest);
			rest = end + !!*end;
		}
		fputc('\n', out);
	}
}

struct query_session *query_open(const char *path, const char *other,
				 struct query_settings settings, struct error *error)
{
	struct query_session *session = xcalloc(1, sizeof(*session));
	const char *paths[MAX_CAPTURES] = { path, other };

	pthread_mutex_init(&session->lock, NULL);
	for (unsigned i = 0; i < MAX_CAPTURES && paths[i]; i++) {
		session->capture_count++;
		if (!replayer_open(&session->captures[i].replayer, paths[i], settings, error)) {
			query_close(session);
			return NULL;
		}
	}
	return session;
}

void query_close(struct query_session *session)
{
	for (unsigned i = 0; i < session->capture_count; i++) {
		for (unsigned kind = 0; kind < CACHE_KINDS; kind++)
			cache_replace(&session->captures[i], kind, NULL);
		replayer_close(&session->captures[i].replayer);
	}
	pthread_mutex_destroy(&session->lock);
	free(session);
}

bool query_finish(struct query_session *session, struct error *error)
{
	pthread_mutex_lock(&session->lock);
	*error = (struct error){ 0 };
	for (unsigned i = 0; i < session->capture_count && !error->kind; i++) {
		struct timeline *timeline = &session->captures[i].replayer.timeline;

		timeline_skip_rest(timeline);
		if (timeline->stop.kind)
			*error = timeline->stop;
		else if (timeline->is_cut_short || timeline->has_gaps)
			error_set(error, ERROR_FAILED, "%s %s", timeline->name,
				  timeline->is_cut_short ?
					  "was cut short" :
					  "lacks some of the program's work or memory");
	}
	pthread_mutex_unlock(&session->lock);
	return !error->kind;
}

static bool has_word(const char *words, const char *word)
{
	for (size_t length; (length = strcspn(words, " ")); words += length + !!words[length]) {
		if (length == strlen(word) && !strncmp(words, word, length))
			return true;
	}
	return false;
}

/* Checks the request, and gives its query or NULL. The session must be locked. */
static const struct query *begin_call(struct query_session *session,
				      const struct query_request *request, struct call *call,
				      struct error *error)
{
	const struct query *query = find_query(request->name);

	*error = (struct error){ 0 };
	*call = (struct call){ request, .error = error };
	if (!query) {
		call_refuse(call, "there is no query '%s'", request->name);
		return NULL;
	}
	for (size_t i = 0; i < request->parameter_count; i++) {
		const char *name = request->parameters[i].name;

		if (strcmp(name, "capture") != 0 && !has_word(query->parameters, name))
			call_refuse(call, "%s has no parameter '%s'; it takes: %s", query->name,
				    name, query->parameters);
	}
	if (request->format > QUERY_TEXT && !(query->formats & BIT(request->format)))
		call_refuse(call, "%s gives no %s", query->name,
			    request->format == QUERY_PNG ? "PNG" : "raw bytes");

	unsigned chosen = call_choice(call, "capture", session->capture_count > 1 ? "1|2" : "1");

	call->capture = &session->captures[chosen];
	call->other = session->capture_count > 1 ? &session->captures[!chosen] : NULL;
	call->replayer = &call->capture->replayer;
	for (unsigned i = 0; i < session->capture_count; i++)
		session->captures[i].replayer.request = request;
	return call_ok(call) ? query : NULL;
}

static void finish_answer(struct call *call)
{
	char *text = NULL;
	FILE *out = open_memstream(&text, &call->bytes.size_B);

	if (!out)
		out_of_memory();
	if (call->request->format == QUERY_TEXT)
		answer_print(out, call->json);
	else
		fprintf(out, "%s\n",
			json_object_to_json_string_ext(call->json, JSON_C_TO_STRING_NOSLASHESCAPE));
	if (fclose(out))
		out_of_memory();
	call->bytes.bytes = text;
}

bool query_run(struct query_session *session, const struct query_request *request,
	       struct query_answer *answer, struct error *error)
{
	struct call call;

	pthread_mutex_lock(&session->lock);

	const struct query *query = begin_call(session, request, &call, error);

	call.json = json_object_new_object();

	bool ok = query && query->answer(&call) && call_ok(&call);

	/* A buffer that could not be loaded looks unmapped. That must not be the answer. */
	for (unsigned i = 0; query && i < session->capture_count; i++) {
		struct replayer *replayer = &session->captures[i].replayer;

		if (!replayer_poll(replayer, error)) {
			replayer->memory.failure = 0;
			replayer->held_event.submit = 0;
			ok = false;
		}
	}
	pthread_mutex_unlock(&session->lock);

	if (ok && request->format <= QUERY_TEXT)
		finish_answer(&call);
	if (!ok)
		free(call.bytes.bytes);
	*answer = ok ? call.bytes : (struct query_answer){ 0 };
	json_object_put(call.json);
	return ok;
}

/* Moves to the next event that the query is for. Its submit becomes 0 if there is none. */
static bool find_next(struct query_session *session, const struct query_request *request,
		      struct event_id *id, struct error *error)
{
	struct place place;
	struct call call;

	pthread_mutex_lock(&session->lock);

	const struct query *query = begin_call(session, request, &call, error);
	struct event_id within = call_event(&call, "event");

	if (query && !query->each)
		call_refuse(&call, "%s is not about one draw or launch", query->name);
	while (query && call_ok(&call)) {
		if (!id->submit)
			*id = within.submit ? within : (struct event_id){ .submit = 1 };
		else if (!replayer_next(call.replayer, id, error))
			break;
		if (!id->submit || (within.submit && !event_id_is_within(*id, within))) {
			id->submit = 0;
			break;
		}
		if (replayer_locate(call.replayer, *id, &place, error) &&
		    place_kind(&place) & query->each)
			break;
	}
	pthread_mutex_unlock(&session->lock);
	return !error->kind;
}

bool query_run_each(struct query_session *session, const struct query_request *request,
		    query_each_fn *take, void *context, struct error *error)
{
	struct query_parameter *parameters =
		xcalloc(request->parameter_count + 1, sizeof(*parameters));
	struct query_request one = *request;
	struct event_id id = { 0 };
	char event[EVENT_TEXT_B];
	bool ok = true;

	for (size_t i = 0; i < request->parameter_count; i++)
		parameters[i] = request->parameters[i];
	parameters[one.parameter_count++] = (struct query_parameter){ "event", event };
	one.parameters = parameters;

	while (ok && (ok = find_next(session, request, &id, error)) && id.submit) {
		struct query_answer answer;

		event_id_format(id, event);
		if (query_run(session, &one, &answer, error))
			ok = take(context, event, &answer, error);
		else
			ok = error->kind == ERROR_UNSUPPORTED && take(context, event, NULL, error);
		free(answer.bytes);
	}
	free(parameters);
	return ok;
}

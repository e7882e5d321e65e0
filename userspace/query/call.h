/* SPDX-License-Identifier: MIT */
/* What a query's function is given, and the helpers that read its parameters and write its answer.
 */
#pragma once

#include <json.h>

#include "capture/picture.h"
#include "query/replay/replay.h"

/* The result of a run, kept for the next query about the same thing. It is its struct's first. */
struct cache {
	struct event_id event;
	void (*release)(struct cache *cache);
};

enum cache_kind {
	CACHE_USAGE,
	CACHE_HEAT,
	CACHE_GEOMETRY,
	CACHE_RECORDING,
	CACHE_KINDS,
};

struct open_capture {
	struct replayer replayer;
	struct cache *caches[CACHE_KINDS];
};

/* Gives the cache if it is of the event, and else NULL. */
void *cache_find(struct open_capture *capture, enum cache_kind kind, struct event_id event);

/* Frees the one that was there. The new one may be NULL. */
void cache_replace(struct open_capture *capture, enum cache_kind kind, struct cache *cache);

struct call {
	const struct query_request *request;
	struct open_capture *capture, *other; /* the second may be NULL */
	struct replayer *replayer;            /* of `capture` */
	struct error *error;                  /* its kind is ERROR_NONE at first */

	json_object *json;         /* to fill for JSON or text */
	struct query_answer bytes; /* to set for the other formats */
};

/* The same call, on the other capture. */
static inline struct call call_other(const struct call *call)
{
	return (struct call){ call->request,          call->other, call->capture,
			      &call->other->replayer, call->error, .json = call->json };
}

typedef bool query_fn(struct call *call);

query_fn query_summary, query_events, query_event, query_search;
query_fn query_state, query_stream, query_used, query_writer, query_mappings, query_memory;
query_fn query_images, query_picture, query_texels, query_vertices, query_primitives, query_pixel;
query_fn query_shader, query_step, query_trace, query_diff;

/*
 * Parameters. A wrong one sets the call's error, unless it has one, and gives a harmless value. So
 * a query reads them all, and then asks call_ok() or call_place().
 */
static inline bool call_ok(const struct call *call)
{
	return !call->error->kind;
}

bool call_refuse(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* NULL if it is absent. */
const char *call_text(const struct call *call, const char *name);
bool call_require(struct call *call, const char *name);
uint64_t call_number(struct call *call, const char *name, uint64_t fallback, uint64_t most);
double call_real(struct call *call, const char *name, double fallback);

/* The place of the value among `words`, which have "|" between them. The first is the default. */
unsigned call_choice(struct call *call, const char *name, const char *words);

enum moment call_moment(struct call *call);

/* Its submit is 0 if it is absent. */
struct event_id call_event(struct call *call, const char *name);

enum place_kinds {
	PLACE_SUBMIT = 1 << 0,
	PLACE_RENDER = 1 << 1,
	PLACE_COMPUTE = 1 << 2,
	PLACE_DRAW = 1 << 3,
	PLACE_LAUNCH = 1 << 4,

	PLACE_COMMAND = PLACE_RENDER | PLACE_COMPUTE,
	PLACE_WORK = PLACE_DRAW | PLACE_LAUNCH,
	PLACE_ANY = PLACE_SUBMIT | PLACE_COMMAND | PLACE_WORK,
};

enum place_kinds place_kind(const struct place *place);
const char *place_kind_name(const struct place *place);

/* Locates the parameter `event`, which must be of one of the kinds. */
bool call_place(struct call *call, enum place_kinds kinds, struct place *place);

#define PAGE_DEFAULT 200
#define PAGE_MOST 10000

/* The items of a long list that `offset` and `limit` choose. */
struct range {
	size_t first, end;
};

/* Also puts `total` and `offset` in the answer. */
struct range call_range(struct call *call, size_t total, size_t default_limit);

/* Sets the answer, and frees the picture's pixels. */
bool call_give_png(struct call *call, struct picture picture, bool flip);

/* Answers. Each adds a member to an object, or with a NULL key an item to a list. */
json_object *put_object(json_object *to, const char *key);
json_object *put_list(json_object *to, const char *key);
void put_null(json_object *to, const char *key);
void put_bool(json_object *to, const char *key, bool value);
void put_number(json_object *to, const char *key, uint64_t value);
void put_real(json_object *to, const char *key, double value);
void put_reals(json_object *to, const char *key, const double *values, unsigned count);
void put_address(json_object *to, const char *key, uint64_t address);
void put_bytes(json_object *to, const char *key, const void *bytes, size_t size_B);
void put_event(json_object *to, const char *key, struct event_id id);
void put_thread(json_object *to, const char *key, struct model_thread thread);

/* Whatever is not printable ASCII becomes "?". NULL adds nothing. */
void put_text(json_object *to, const char *key, const char *text);
void put_file_name(json_object *to, const char *key, const char *name); /* also keeps UTF-8 */
void put_format(json_object *to, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

/* A way to read some bits, such as "f32". */
struct value_type {
	char kind; /* x, u, i or f */
	unsigned size_B;
};

struct value_type call_value_type(struct call *call, const char *name, bool only_registers);
void put_typed(json_object *to, const char *key, struct value_type type, uint64_t bits);

#define EVENT_TEXT_B 40
const char *event_id_format(struct event_id id, char text[EVENT_TEXT_B]);

/* The text holds until the end of the enclosing block. */
#define event_text(id) event_id_format(id, (char[EVENT_TEXT_B]){ 0 })

/* Prints an answer for a person: values by name, and lists of objects as tables. */
void answer_print(FILE *out, json_object *answer);

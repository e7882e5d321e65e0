// SPDX-License-Identifier: MIT
/* A query's parameters, and its caches. */
#include "query/call.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

void *cache_find(struct open_capture *capture, enum cache_kind kind, struct event_id event)
{
	struct cache *cache = capture->caches[kind];

	return cache && !event_id_compare(cache->event, event) ? cache : NULL;
}

void cache_replace(struct open_capture *capture, enum cache_kind kind, struct cache *cache)
{
	struct cache *old = capture->caches[kind];

	if (old)
		old->release(old);
	free(old);
	capture->caches[kind] = cache;
}

bool call_refuse(struct call *call, const char *format, ...)
{
	char text[sizeof(call->error->text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return call_ok(call) && error_set(call->error, ERROR_INPUT, "%s", text);
}

const char *call_text(const struct call *call, const char *name)
{
	for (size_t i = call->request->parameter_count; i-- > 0;) {
		if (!strcmp(call->request->parameters[i].name, name))
			return call->request->parameters[i].value ?: "";
	}
	return NULL;
}

bool call_require(struct call *call, const char *name)
{
	return call_text(call, name) ||
	       call_refuse(call, "%s needs the parameter %s", call->request->name, name);
}

uint64_t call_number(struct call *call, const char *name, uint64_t fallback, uint64_t most)
{
	const char *text = call_text(call, name);
	char *end;

	if (!text)
		return fallback;
	errno = 0;

	uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (isdigit((unsigned char)*text) && !*end && !errno && value <= most)
		return value;
	call_refuse(call, "%s takes a number from 0 to %" PRIu64 ", not '%s'", name, most, text);
	return fallback;
}

double call_real(struct call *call, const char *name, double fallback)
{
	const char *text = call_text(call, name);
	char *end;

	if (!text)
		return fallback;

	double value = strtod(text, &end);

	if (*text && !*end && isfinite(value))
		return value;
	call_refuse(call, "%s takes a number, not '%s'", name, text);
	return fallback;
}

unsigned call_choice(struct call *call, const char *name, const char *words)
{
	const char *text = call_text(call, name);
	unsigned index = 0;

	for (const char *word = words; text && *word; index++) {
		size_t length = strcspn(word, "|");

		if (length == strlen(text) && !strncmp(word, text, length))
			return index;
		word += length + !!word[length];
	}
	if (text)
		call_refuse(call, "%s takes %s, not '%s'", name, words, text);
	return 0;
}

enum moment call_moment(struct call *call)
{
	return call_choice(call, "when", "after|before|recorded");
}

struct event_id call_event(struct call *call, const char *name)
{
	const char *text = call_text(call, name);
	uint32_t parts[3] = { 0 };
	char *end = (char *)text;

	for (unsigned i = 0; text && i < ARRAY_SIZE(parts) && isdigit((unsigned char)*end); i++) {
		uint64_t part = strtoull(end, &end, 10);

		if (!part || part > INT32_MAX)
			break;
		parts[i] = part;
		if (!*end)
			return (struct event_id){ parts[0], parts[1], parts[2] };
		if (*end++ != '.')
			break;
	}
	if (text)
		call_refuse(call, "%s takes SUBMIT[.COMMAND[.DRAW]], counting from 1, not '%s'",
			    name, text);
	return (struct event_id){ 0 };
}

enum place_kinds place_kind(const struct place *place)
{
	if (!place->command)
		return PLACE_SUBMIT;
	if (place->command->is_render)
		return place->work ? PLACE_DRAW : PLACE_RENDER;
	return place->work ? PLACE_LAUNCH : PLACE_COMPUTE;
}

static const char *const kind_names[] = { "submit", "render", "compute", "draw", "launch" };

const char *place_kind_name(const struct place *place)
{
	return kind_names[__builtin_ctz(place_kind(place))];
}

bool call_place(struct call *call, enum place_kinds kinds, struct place *place)
{
	struct event_id id = call_event(call, "event");
	char wanted[64] = "";

	if (!call_require(call, "event") || !call_ok(call) ||
	    !replayer_locate(call->replayer, id, place, call->error))
		return false;
	if (place_kind(place) & kinds)
		return true;
	foreach_bit(kind, kinds)
		sprintf(wanted + strlen(wanted), "%s%s", *wanted ? " or " : "", kind_names[kind]);
	return call_refuse(call, "%s takes a %s event, and %s is a %s event", call->request->name,
			   wanted, event_text(id), place_kind_name(place));
}

struct range call_range(struct call *call, size_t total, size_t default_limit)
{
	size_t offset = call_number(call, "offset", 0, UINT32_MAX);
	size_t limit = call_number(call, "limit", default_limit, PAGE_MOST);

	put_number(call->json, "total", total);
	put_number(call->json, "offset", offset);
	return (struct range){ MIN(offset, total), MIN(offset + limit, total) };
}

// SPDX-License-Identifier: MIT
/*
 * What the CPU does to the memory of a command in flight.
 *
 * - The bytes that it read are copied, and compared once it is seen to end. So a store of the same
 *   value, or of other bytes, is no race.
 * - The host pages that it wrote are protected in the client's mappings. The first touch of each is
 *   a race if it falls on a byte that was written.
 *
 * A client may also wait with no fence, by polling a word that the GPU sets. Honeykrisp does so for
 * events and queries, in cached memory. A touch there counts as seeing the command end.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/hazard/copies.h"
#include "shim/hazard/flight.h"
#include "shim/hazard/views.h"
#include "sim/rules.h"

/*
 * For one command. Each splits a mapping, of which a process may have only so many, so later ranges
 * of a buffer are protected as one, with what lies between them.
 */
#define MAX_RANGES 256

#define FRAMES_NAMED 3

/* Those whose protection has been lifted for one command, and may be needed for others. */
static VEC(struct buffer *) lifted;

static bool writes(const struct page_use *use)
{
	return BIT(use->layer->key.kind) & ACCESS_WRITES;
}

static unsigned copy_size_B(const struct page_use *use)
{
	unsigned lines = FOOTPRINT_LINES;

	while (lines && !use->layer->lines[lines - 1])
		lines--;
	return lines * FOOTPRINT_LINE_B - MIN(use->copied_B, lines * FOOTPRINT_LINE_B);
}

/* Another process's jobs may write to a shared buffer, and the driver writes timestamps. */
static bool has_other_writers(const struct buffer *buffer)
{
	return buffer->shared || buffer->has_stamps;
}

static void take_copy(struct page_use *use)
{
	if (use->copy || has_other_writers(use->buffer))
		return;
	use->copied_B = layer_next(use->layer, 0, MODEL_PAGE_B, true);
	use->copy = copy_take(use->layer->key.host + use->copied_B, copy_size_B(use));
}

static void protect_writes(const struct flight *flight, const struct buffer *only)
{
	unsigned step_B = MIN(getpagesize(), MODEL_PAGE_B), count = 0;
	struct buffer *buffer = NULL;
	uint64_t start_B = 0, end_B = 0;

	vec_foreach(use, &flight->uses) {
		if (!use->buffer || !use->buffer->was_mapped || !writes(use) ||
		    (only && use->buffer != only))
			continue;
		for (unsigned at_B = 0; at_B < MODEL_PAGE_B; at_B += step_B) {
			uint64_t offset_B = use->offset_B + at_B;

			if (layer_next(use->layer, at_B, at_B + step_B, true) == at_B + step_B)
				continue;
			if (use->buffer != buffer ||
			    ((offset_B < start_B || offset_B > end_B) && ++count < MAX_RANGES)) {
				if (buffer)
					views_protect(&buffer->views, start_B, end_B);
				buffer = use->buffer;
				start_B = end_B = offset_B;
			}
			start_B = MIN(start_B, offset_B);
			end_B = MAX(end_B, offset_B + step_B);
		}
	}
	if (buffer)
		views_protect(&buffer->views, start_B, end_B);
}

void cpu_watch(struct flight *flight, const struct buffer *only)
{
	if (!flight->is_watched || flight->is_seen)
		return;

	bool copies = sim_rule_is_on(RULE_OVERWRITTEN_IN_FLIGHT);

	vec_foreach(use, &flight->uses) {
		if (copies && use->buffer && use->buffer->was_mapped && !writes(use) &&
		    (!only || use->buffer == only))
			take_copy(use);
	}
	if (sim_rule_is_on(RULE_UNWAITED_ACCESS))
		protect_writes(flight, only);
}

void cpu_unwatch(struct flight *flight)
{
	vec_foreach(use, &flight->uses) {
		if (use->copy)
			copy_free(use->copy, copy_size_B(use));
		use->copy = NULL;
		if (use->buffer && writes(use) && views_lift(&use->buffer->views))
			vec_push(&lifted, use->buffer);
	}
}

void cpu_rewatch(void)
{
	struct flight *flight;

	for (; lifted.count; lifted.count--) {
		TAILQ_FOREACH(flight, &flights, link)
		cpu_watch(flight, lifted.items[lifted.count - 1]);
	}
}

static bool has_byte(const struct layer *layer, unsigned offset_B)
{
	return layer_next(layer, offset_B, offset_B + 1, true) == offset_B;
}

/* A write to an image may also change its compression's metadata, and the rest of its tile. */
static bool writes_image_in(const struct flight *flight, const struct buffer *buffer)
{
	foreach_layer(layer, flight->footprint)
	{
		if (BIT(layer->key.kind) & ACCESS_IMAGE_WRITES &&
		    (uintptr_t)layer->key.host - (uintptr_t)buffer->host < buffer->size_B)
			return true;
	}
	return false;
}

/* The bytes of a line that the command read, and that no later one has written. */
static uint64_t bytes_left_alone(const struct flight *flight, const struct layer *read,
				 unsigned line)
{
	uint64_t bytes = layer_line(read, line);

	while (bytes && (flight = TAILQ_NEXT(flight, link)))
		foreach_layer_of(layer, flight->footprint, read->key.host, ACCESS_WRITES) bytes &=
			~layer_line(layer, line);
	return bytes;
}

/* Gives the first byte that the command read, and that neither is the same nor a job's work. */
static unsigned find_change(const struct flight *flight, const struct page_use *use)
{
	const uint8_t *host = use->layer->key.host;
	unsigned end_B = use->copied_B + copy_size_B(use);

	if (!memcmp(use->copy, host + use->copied_B, end_B - use->copied_B))
		return MODEL_PAGE_B;

	for (unsigned line = use->copied_B / FOOTPRINT_LINE_B; line * FOOTPRINT_LINE_B < end_B;
	     line++) {
		foreach_bit(byte, bytes_left_alone(flight, use->layer, line)) {
			unsigned at_B = line * FOOTPRINT_LINE_B + byte;

			/* A running command may have just written it, but records that first. */
			if (host[at_B] == use->copy[at_B - use->copied_B] ||
			    !(bytes_left_alone(flight, use->layer, line) >> byte & 1))
				continue;
			for (const struct flight *later = flight;
			     (later = TAILQ_NEXT(later, link));) {
				if (later->footprint->is_partial ||
				    writes_image_in(later, use->buffer))
					return MODEL_PAGE_B;
			}
			return at_B;
		}
	}
	return MODEL_PAGE_B;
}

void cpu_check_reads(const struct flight *flight)
{
	vec_foreach(use, &flight->uses) {
		unsigned at_B = use->copy && use->buffer && !has_other_writers(use->buffer) ?
					find_change(flight, use) :
					MODEL_PAGE_B;

		if (at_B < MODEL_PAGE_B)
			return sim_breach(
				RULE_OVERWRITTEN_IN_FLIGHT,
				footprint_text(flight->footprint, use->layer, at_B),
				"the CPU changed the byte at %#" PRIx64
				" from 0x%02x to 0x%02x before any wait for a command that reads it",
				use->layer->address + at_B, use->copy[at_B - use->copied_B],
				use->layer->key.host[at_B]);
	}
}

/* The client's innermost frames, which follow ours and that of the signal's return. */
static void name_callers(char *text, size_t size_B)
{
	void *frames[8 + FRAMES_NAMED];
	int count = backtrace(frames, ARRAY_SIZE(frames)), first = 0;
	Dl_info ours, place;

	dladdr((void *)name_callers, &ours);
	while (first < count &&
	       (!dladdr(frames[first], &place) || place.dli_fbase != ours.dli_fbase))
		first++;
	while (first < count && dladdr(frames[first], &place) && place.dli_fbase == ours.dli_fbase)
		first++;
	first++;
	for (int i = first; i < MIN(count, first + FRAMES_NAMED) && dladdr(frames[i], &place); i++)
		snprintf(text + strlen(text), size_B - strlen(text), "%s%.40s+%#tx",
			 i == first ? ", at " : " < ", basename(place.dli_fname),
			 (char *)frames[i] - (char *)place.dli_fbase);
}

/* The commands that have set what may be a flag, in the host page of an offset. */
static struct command_set flag_setters(const struct buffer *buffer, uint64_t offset_B)
{
	unsigned step_B = MIN(getpagesize(), MODEL_PAGE_B);
	unsigned start_B = offset_B % MODEL_PAGE_B / step_B * step_B;
	const uint8_t *page = buffer->host + (offset_B - offset_B % MODEL_PAGE_B);
	struct command_set setters = { 0 };
	const struct flight *flight;

	TAILQ_FOREACH(flight, &flights, link)
	{
		foreach_layer_of(layer, flight->footprint, page,
				 BIT(ACCESS_FLAG) | BIT(ACCESS_ATOMIC))
		{
			if (layer_next(layer, start_B, start_B + step_B, true) < start_B + step_B)
				setters = command_set_union(
					command_set_union(setters, flight->order.after),
					command_set_of(flight->order.number));
		}
	}
	return setters;
}

void cpu_note_touch(struct buffer *buffer, uint64_t offset_B)
{
	unsigned at_B = offset_B % MODEL_PAGE_B;
	const struct flight *flight;

	flights_see(buffer->is_cached ? flag_setters(buffer, offset_B) : (struct command_set){ 0 },
		    true);
	TAILQ_FOREACH_REVERSE(flight, &flights, flights, link)
	{
		foreach_layer_of(layer, flight->footprint, buffer->host + (offset_B - at_B),
				 flight->is_watched && !flight->is_seen ? ACCESS_WRITES : 0)
		{
			char callers[160] = "";

			if (!has_byte(layer, at_B))
				continue;
			name_callers(callers, sizeof(callers));
			return sim_breach(RULE_UNWAITED_ACCESS,
					  footprint_text(flight->footprint, layer, at_B),
					  "the CPU touches %#" PRIx64
					  " before any wait for a command that writes it%s",
					  layer->address + at_B, callers);
		}
	}
}

// SPDX-License-Identifier: MIT
/*
 * The first event at which two captures differ, submit by submit.
 *
 * State is compared as the decoder prints it, in the order that it ran, and without addresses. A
 * render's attachments are compared at its end. If they differ, its draws are bisected, so a
 * difference that a later draw paints over is found only through its state.
 */
#include <math.h>

#include "query/image.h"
#include "query/lines.h"

#define BLOCKS_AT_ONCE 256
#define MAX_LINES 1000000

struct diff {
	struct call calls[2];
	struct place places[2];
	double tolerance;
	json_object *json;
	struct event_id state, picture; /* where each first differs, or zeros */
};

static bool locate(struct diff *diff, struct event_id id)
{
	for (unsigned i = 0; i < 2; i++) {
		if (!replayer_locate(diff->calls[i].replayer, id, &diff->places[i],
				     diff->calls->error))
			return false;
	}
	return true;
}

static json_object *begin_state(struct diff *diff, struct event_id id)
{
	json_object *json = put_object(diff->json, "state");

	diff->state = id;
	put_event(json, "event", id);
	return json;
}

static void differ_in_length(struct diff *diff, struct event_id id, const char *what,
			     bool is_in_first)
{
	json_object *json = begin_state(diff, id);

	put_format(json, "text", "only the %s capture has %s", is_in_first ? "first" : "second",
		   what);
	put_list(json, "fields");
}

/* One capture's lines, of a command's fields and then of its blocks, a few blocks at a time. */
struct reader {
	struct call *call;
	const struct place *place;
	struct lines lines;
	size_t next_line, next_block;
	size_t begun_blocks;
	uint32_t ended_works;
};

static void reader_open(struct reader *reader, struct call *call, const struct place *place)
{
	struct decode_request request = replayer_for_decoder(call->replayer, place);

	*reader = (struct reader){ call, .place = place };
	request.detail = DECODE_NO_STREAMS;
	request.max_lines = MAX_LINES;
	request.memory.gpu_wrote = NULL;
	lines_init(&reader->lines, &call->replayer->memory, request.usc_exec_base);
	decode_submit(&reader->lines.printer, &request);
}

static void reader_refill(struct reader *reader)
{
	const struct survey_command *command = reader->place->command;
	struct decode_request request = replayer_for_decoder(reader->call->replayer, reader->place);
	uint64_t addresses[BLOCKS_AT_ONCE];
	size_t count = 0;

	reader->begun_blocks = reader->next_block;
	while (count < BLOCKS_AT_ONCE && reader->next_block < command->blocks.count)
		addresses[count++] = command->blocks.items[reader->next_block++].address;
	request.max_lines = MAX_LINES;
	request.memory.gpu_wrote = NULL;
	lines_clear(&reader->lines);
	reader->next_line = 0;
	decode_blocks(&reader->lines.printer, &request,
		      command->is_render ? &command->payload.render : NULL, addresses, count);
}

/* NULL at the end. */
static const struct kept_line *reader_next(struct reader *reader)
{
	const struct survey_command *command = reader->place->command;

	while (reader->next_line == reader->lines.all.count) {
		if (reader->next_block == command->blocks.count)
			return NULL;
		reader_refill(reader);
	}

	const struct kept_line *line = &reader->lines.all.items[reader->next_line++];

	if (!line->depth && reader->begun_blocks < reader->next_block &&
	    line->address == command->blocks.items[reader->begun_blocks].address)
		reader->begun_blocks++;
	while (reader->ended_works < command->works.count &&
	       command->works.items[reader->ended_works].serial < reader->begun_blocks)
		reader->ended_works++;
	return line;
}

/* State belongs to the next draw or launch. */
static struct event_id reader_event(const struct reader *reader)
{
	struct event_id id = reader->place->id;

	if (reader->begun_blocks && reader->ended_works < reader->place->command->works.count)
		id.work = reader->ended_works + 1;
	return id;
}

static const struct kept_field *find_field(const struct lines *lines, const struct kept_line *line,
					   const char *name, size_t likeliest)
{
	for (size_t i = 0; i < line->field_count; i++) {
		const struct kept_field *field =
			&lines->fields
				 .items[line->first_field + (likeliest + i) % line->field_count];

		if (!strcmp(lines_text(lines, field->name), name))
			return field;
	}
	return NULL;
}

/* Counts the fields that differ or that only one line has, and names them in `names` if it is set.
 */
static unsigned compare_fields(const struct reader readers[2],
			       const struct kept_line *const pair[2], json_object *names)
{
	unsigned count = 0;

	for (unsigned side = 0; side < 2; side++) {
		const struct lines *ours = &readers[side].lines, *theirs = &readers[!side].lines;

		for (size_t i = 0; i < pair[side]->field_count; i++) {
			const struct kept_field *field =
				&ours->fields.items[pair[side]->first_field + i];
			const char *name = lines_text(ours, field->name);
			const struct kept_field *other = find_field(theirs, pair[!side], name, i);

			if (other && (side || (field->is_address && other->is_address) ||
				      !strcmp(lines_text(ours, field->value),
					      lines_text(theirs, other->value))))
				continue;
			count++;
			if (names)
				put_text(names, NULL, name);
		}
	}
	return count;
}

static bool have_one_name(const struct reader readers[2], const struct kept_line *const pair[2])
{
	return pair[0] && pair[1] &&
	       !strcmp(lines_text(&readers[0].lines, pair[0]->name),
		       lines_text(&readers[1].lines, pair[1]->name));
}

static void put_lines(struct diff *diff, const struct reader readers[2],
		      const struct kept_line *const pair[2])
{
	json_object *json = begin_state(diff, reader_event(&readers[!pair[0]]));

	if (have_one_name(readers, pair))
		put_format(json, "text", "%s differs", lines_text(&readers->lines, pair[0]->name));
	else
		put_text(json, "text", "the captures have different words or code here");

	json_object *names = put_list(json, "fields");

	if (have_one_name(readers, pair))
		compare_fields(readers, pair, names);
	for (unsigned side = 0; side < 2; side++) {
		if (pair[side])
			put_line(json, side ? "second" : "first", &readers[side].lines, pair[side]);
	}
}

static bool compare_state(struct diff *diff)
{
	const struct kept_line *pair[2];
	struct reader readers[2];
	bool ok = true;

	for (unsigned side = 0; side < 2; side++)
		reader_open(&readers[side], &diff->calls[side], &diff->places[side]);
	while (!diff->state.submit &&
	       (ok = replayer_poll(diff->calls->replayer, diff->calls->error))) {
		pair[0] = reader_next(&readers[0]);
		pair[1] = reader_next(&readers[1]);
		if (!pair[0] && !pair[1])
			break;
		if (!have_one_name(readers, pair) || compare_fields(readers, pair, NULL))
			put_lines(diff, readers, pair);
	}
	lines_free(&readers[0].lines);
	lines_free(&readers[1].lines);
	return ok;
}

struct mismatch {
	struct image_choice image;
	uint64_t pixels;
	unsigned x, y;
	double values[2][4];
};

static bool compare_planes(const struct diff *diff, struct plane planes[2], struct mismatch *found)
{
	/* A unorm value is a float here, so a whole step is not exactly 1. */
	double allowed =
		planes->is_integer || !diff->tolerance ? 0 : (diff->tolerance + 1e-3) / UINT8_MAX;

	for (unsigned y = 0; y < MIN(planes[0].height, planes[1].height); y++) {
		if (!plane_read(&planes[0], y, diff->calls->error) ||
		    !plane_read(&planes[1], y, diff->calls->error))
			return false;
		for (unsigned x = 0; x < MIN(planes[0].width, planes[1].width); x++) {
			const double *a = planes[0].row[x], *b = planes[1].row[x];
			bool differs = false;

			for (unsigned c = 0; c < 4; c++)
				differs |= !(value_distance(a[c], b[c]) <=
					     allowed * fmax(1, fabs(a[c])));
			if (!differs || found->pixels++)
				continue;
			found->x = x;
			found->y = y;
			memcpy(found->values[0], a, sizeof(found->values[0]));
			memcpy(found->values[1], b, sizeof(found->values[1]));
		}
	}
	return true;
}

/* Stops at the first layer and sample that differ. An image that cannot be read does not. */
static bool compare_image(struct diff *diff, const char *name, struct mismatch *found)
{
	struct image_choice *image = &found->image;
	struct error *error = diff->calls->error;
	unsigned layers = 1, samples = 1;

	*found = (struct mismatch){ .image = { name, .level = -1 } };
	for (unsigned i = 0; i < layers * samples && !found->pixels && !error->kind; i++) {
		struct plane planes[2] = { 0 };

		image->layer = i / samples;
		image->sample = i % samples;
		if (plane_open(&diff->calls[0], diff->places[0], *image, &planes[0]) &&
		    plane_open(&diff->calls[1], diff->places[1], *image, &planes[1]) &&
		    compare_planes(diff, planes, found)) {
			layers = MIN(planes[0].layers, planes[1].layers);
			samples = MIN(planes[0].samples, planes[1].samples);
		}
		plane_close(&planes[0]);
		plane_close(&planes[1]);
	}
	if (error->kind == ERROR_UNSUPPORTED)
		error->kind = ERROR_NONE;
	return !error->kind && replayer_poll(diff->calls->replayer, error);
}

static bool compare_images(struct diff *diff, struct event_id id, struct mismatch *found)
{
	struct render_image images[MAX_RENDER_IMAGES];
	unsigned count = render_images(diff->calls, diff->places, images);

	found->pixels = 0;
	if (!locate(diff, id))
		return false;
	for (unsigned i = 0; i < count && !found->pixels; i++) {
		if (!images[i].is_discarded && !compare_image(diff, images[i].name, found))
			return false;
	}
	return true;
}

static void put_mismatch(struct diff *diff, const struct mismatch *found)
{
	json_object *json = put_object(diff->json, "picture");

	put_event(json, "event", diff->picture);
	put_format(json, "text", "%s differs in %llu pixel%s, from %u,%u", found->image.name,
		   (unsigned long long)found->pixels, found->pixels == 1 ? "" : "s", found->x,
		   found->y);
	put_text(json, "image", found->image.name);
	put_number(json, "x", found->x);
	put_number(json, "y", found->y);
	put_number(json, "layer", found->image.layer);
	put_number(json, "sample", found->image.sample);
	put_number(json, "pixels", found->pixels);
	put_reals(json, "first", found->values[0], 4);
	put_reals(json, "second", found->values[1], 4);
}

static bool compare_pictures(struct diff *diff)
{
	uint32_t draws =
		MIN(diff->places[0].command->works.count, diff->places[1].command->works.count);
	struct event_id id = diff->places->id;
	struct mismatch found, earlier;

	if (!compare_images(diff, id, &found))
		return false;
	if (!found.pixels)
		return true;

	/* They are the same after draw `same`, and differ after `different` or the whole render. */
	diff->picture = id;
	for (uint32_t same = 0, different = draws + 1; different - same > 1;) {
		id.work = (same + different) / 2;
		if (!compare_images(diff, id, &earlier))
			return false;
		*(earlier.pixels ? &different : &same) = id.work;
		if (earlier.pixels) {
			found = earlier;
			diff->picture = id;
		}
	}
	put_mismatch(diff, &found);
	return true;
}

static bool compare_command(struct diff *diff, struct event_id id)
{
	if (!locate(diff, id))
		return false;
	for (unsigned side = 0; side < 2; side++) {
		if (!replayer_run(diff->calls[side].replayer, &diff->places[side],
				  (struct run){ .moment = MOMENT_AFTER }, diff->calls->error))
			return false;
	}
	if (!diff->state.submit && !compare_state(diff))
		return false;
	return diff->picture.submit || !diff->places[0].command->is_render ||
	       !diff->places[1].command->is_render || compare_pictures(diff);
}

static bool compare_submit(struct diff *diff, struct event_id id)
{
	if (!locate(diff, id))
		return false;

	size_t first = diff->places[0].submit->survey->commands.count;
	size_t second = diff->places[1].submit->survey->commands.count;

	for (id.command = 1; id.command <= MIN(first, second); id.command++) {
		if (!compare_command(diff, id))
			return false;
	}
	id.command = 0;
	if (first != second && !diff->state.submit)
		differ_in_length(diff, id, "a further command", first > second);
	return true;
}

bool query_diff(struct call *call)
{
	if (!call->other)
		return call_refuse(call, "diff needs a second capture");

	struct diff diff = { { *call, call_other(call) },
			     .tolerance = call_real(call, "tolerance", 0),
			     .json = call->json };
	struct event_id id = { .submit = call_event(call, "from").submit ?: 1 };

	if (diff.tolerance < 0)
		call_refuse(call, "tolerance cannot be negative");
	put_bool(call->json, "same", true);
	for (; call_ok(call) && !diff.state.submit && !diff.picture.submit; id.submit++) {
		size_t counts[2];

		for (unsigned side = 0; side < 2; side++) {
			if (!replayer_read(diff.calls[side].replayer, id.submit, 0, call->error))
				return false;

			const struct timeline *timeline = &diff.calls[side].replayer->timeline;

			/* What could not be read is not known to be the same, or to be absent. */
			counts[side] = timeline->submits.count;
			if (id.submit > counts[side] && timeline->stop.kind)
				return error_set(call->error, timeline->stop.kind, "%s",
						 timeline->stop.text);
		}
		if (id.submit > MAX(counts[0], counts[1]))
			return true;
		if (id.submit <= MIN(counts[0], counts[1]))
			compare_submit(&diff, id);
		else
			differ_in_length(&diff, id, "this submit", counts[0] > counts[1]);
	}

	bool is_picture_first =
		diff.picture.submit &&
		(!diff.state.submit || event_id_compare(diff.picture, diff.state) < 0);

	put_bool(call->json, "same", false);
	put_event(call->json, "event", is_picture_first ? diff.picture : diff.state);
	call->bytes.is_difference = true;
	return call_ok(call);
}

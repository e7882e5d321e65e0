// SPDX-License-Identifier: MIT
/* The decoded words of an event. The survey says which blocks ran, and the decoder prints them. */
#include "query/lines.h"
#include "query/usage.h"

/* A State block or a PPP update has at most so many kinds of record, each set by one block. */
#define MAX_RECORDS 32
#define MAX_BLOCKS (2 * MAX_RECORDS + 4)

#define MAX_STATE_LINES 200000

/*
 * The links that led to a draw or launch, the last block that set each record, and then its own.
 * Fills the array from its end, and gives the first.
 */
static uint64_t *find_blocks_in_force(const struct place *place, uint64_t addresses[MAX_BLOCKS])
{
	const struct survey_block *blocks = place->command->blocks.items;
	const struct stream_path *path = &place->work->path;
	const uint64_t links[] = { path->inner_link, path->call, path->outer_link };
	uint64_t *first = addresses + MAX_BLOCKS;
	uint32_t found[2] = { 0 };

	*--first = blocks[place->work->serial - 1].address;
	for (size_t i = place->work->serial - 1; i-- > 0;) {
		uint32_t *records = &found[blocks[i].type == BLOCK_STATE];

		if (blocks[i].records & ~*records)
			*--first = blocks[i].address;
		*records |= blocks[i].records;
	}
	for (unsigned i = 0; i < ARRAY_SIZE(links); i++) {
		if (links[i])
			*--first = links[i];
	}
	return first;
}

/* Whether a later block has a record of the same name. Records are the lines under a block. */
static bool is_replaced(const struct lines *lines, size_t index)
{
	const char *name = lines_text(lines, lines->all.items[index].name);
	bool is_later_block = false;

	for (size_t i = index + 1; i < lines->all.count && strcmp(name, "ppp_header") != 0; i++) {
		const struct kept_line *line = &lines->all.items[i];

		is_later_block |= line->depth == 0;
		if (is_later_block && line->depth == 1 &&
		    !strcmp(lines_text(lines, line->name), name))
			return true;
	}
	return false;
}

/* The decoder lists a program only once, perhaps under a word that is no longer in force. */
static void repeat_code(const struct lines *lines, size_t end, line_list *kept)
{
	struct kept_line again = lines->all.items[end];
	size_t first = 0;

	while (first < end && lines->all.items[first].address != again.address)
		first++;
	for (size_t i = first;
	     i < end && lines->all.items[i].depth == lines->all.items[first].depth; i++) {
		struct kept_line line = lines->all.items[i];

		line.depth = again.depth;
		vec_push(kept, line);
	}
}

static void drop_replaced(struct lines *lines)
{
	bool drops = false, is_past_pointer = false, drops_pointer = false;
	line_list kept = { 0 };

	for (size_t i = 0; i < lines->all.count; i++) {
		struct kept_line line = lines->all.items[i];
		const char *name = lines_text(lines, line.name);

		/* A vertex shader's USC words come after all its block's records. */
		if (line.depth == 0)
			drops = is_past_pointer = false;
		else if (line.depth == 1 && is_past_pointer && !strncmp(name, "usc", strlen("usc")))
			drops = drops_pointer;
		else if (line.depth == 1)
			drops = is_replaced(lines, i);
		if (line.depth == 1 && !strcmp(name, "usc_pointer")) {
			is_past_pointer = true;
			drops_pointer = drops;
		}
		if (!drops && !strcmp(name, "code_as_above"))
			repeat_code(lines, i, &kept);
		else if (!drops)
			vec_push(&kept, line);
	}
	vec_free(&lines->all);
	lines->all = kept;
}

bool query_state(struct call *call)
{
	struct place place;
	struct lines lines;

	if (!call_place(call, PLACE_ANY, &place) || !usage_run(call, &place))
		return false;

	struct decode_request request = replayer_for_decoder(call->replayer, &place);

	request.max_lines = MAX_STATE_LINES;
	request.detail = place.command ? DECODE_NO_STREAMS : DECODE_ONLY_WORDS;
	lines_init(&lines, &call->replayer->memory, request.usc_exec_base);
	if (place.work) {
		uint64_t addresses[MAX_BLOCKS], *first = find_blocks_in_force(&place, addresses);

		decode_blocks(&lines.printer, &request,
			      place.command->is_render ? &place.command->payload.render : NULL,
			      first, addresses + MAX_BLOCKS - first);
		drop_replaced(&lines);
	} else {
		decode_submit(&lines.printer, &request);
		vec_foreach(line, &lines.all)
			line->depth--;
	}

	struct range range = call_range(call, lines.all.count, PAGE_MOST);
	json_object *list = put_list(call->json, "lines");

	for (size_t i = range.first; i < range.end; i++)
		put_line(list, NULL, &lines, &lines.all.items[i]);
	lines_free(&lines);
	return true;
}

static struct range choose_blocks(struct call *call, const struct place *place)
{
	const struct survey_command *command = place->command;
	struct range range = call_range(call, command->blocks.count, PAGE_DEFAULT);
	size_t limit = call_number(call, "limit", PAGE_DEFAULT, PAGE_MOST) ?: 1;
	struct event_id around = call_event(call, "around");

	if (!around.submit)
		return range;
	if (!event_id_is_within(around, place->id) || around.work - 1 >= command->works.count) {
		call_refuse(call, "around takes a draw or launch of command %s",
			    event_text(place->id));
		return range;
	}
	range.first = (command->works.items[around.work - 1].serial - 1) / limit * limit;
	range.end = MIN(range.first + limit, command->blocks.count);
	put_number(call->json, "offset", range.first);
	return range;
}

bool query_stream(struct call *call)
{
	struct place place;
	struct lines lines;

	if (!call_place(call, PLACE_COMMAND, &place) || !usage_run(call, &place))
		return false;

	const struct survey_command *command = place.command;
	struct decode_request request = replayer_for_decoder(call->replayer, &place);
	struct range range = choose_blocks(call, &place);
	json_object *list = put_list(call->json, "lines");
	struct event_id id = place.id;

	request.detail = DECODE_ONLY_WORDS;
	lines_init(&lines, &call->replayer->memory, request.usc_exec_base);
	for (size_t i = 0; i < range.end; i++) {
		const struct survey_block *block = &command->blocks.items[i];
		bool is_work = block->type == BLOCK_LAUNCH || block->type == BLOCK_INDEX_LIST;

		id.work += is_work;
		if (i < range.first)
			continue;
		lines_clear(&lines);
		decode_blocks(&lines.printer, &request,
			      command->is_render ? &command->payload.render : NULL, &block->address,
			      1);
		vec_foreach(line, &lines.all) {
			line->depth += block->is_in_call;

			json_object *json = put_line(list, NULL, &lines, line);

			if (is_work && line == lines.all.items)
				put_event(json, "event", id);
		}
	}
	lines_free(&lines);
	return true;
}

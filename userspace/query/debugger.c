// SPDX-License-Identifier: MIT
/* The shader debugger's queries. All of them read one recording. */
#include <ctype.h>

#include "query/image.h"
#include "query/recording.h"
#include "query/usage.h"

#define MAX_BREAKPOINTS 256

static size_t step_count(const struct recording *recording)
{
	return recording->steps.count - 1;
}

/* A person reads a mask in hexadecimal. */
static void put_mask(const struct call *call, json_object *json, const char *key, uint32_t mask)
{
	if (call->request->format == QUERY_TEXT)
		put_format(json, key, "0x%08x", mask);
	else
		put_number(json, key, mask);
}

static void put_code_line(const void *node, VISIT visit, void *list)
{
	const struct code_line *line = *(const struct code_line *const *)node;

	if (visit != postorder && visit != leaf)
		return;

	json_object *json = put_object(list, NULL);

	put_address(json, "pc", line->pc);
	put_number(json, "runs", line->runs);
	put_text(json, "text", line->text);
	if (line->target)
		put_address(json, "target", line->target);
}

bool query_shader(struct call *call)
{
	static const char *const ends[] = { "fault", "stopped", "truncated" };
	struct place place;
	const struct recording *recording = recording_find(call, &place);
	json_object *json = call->json;

	if (!recording)
		return false;

	const struct survey_problem *fault = place_fault(&place);

	put_thread(json, "thread", recording->thread);
	put_number(json, "run", recording->run);
	put_number(json, "lane", recording->lane);
	put_number(json, "steps", step_count(recording));
	put_text(json, "end", ends[recording->end]);
	if (fault && recording->end != END_STOPPED)
		put_text(json, "fault", model_fault_text(&fault->fault));

	json_object *lanes = put_list(json, "lanes");

	foreach_lane(i) {
		if (recording->present >> i & 1)
			put_thread(lanes, NULL, recording->threads[i]);
		else
			put_null(lanes, NULL);
	}
	put_mask(call, json, "helpers", recording->helpers);

	json_object *uniforms = put_list(json, "uniforms");

	for (unsigned i = 0; i < recording->uniform_count; i++)
		put_mask(call, uniforms, NULL, recording->uniforms[i]);
	twalk_r(recording->code, put_code_line, put_list(json, "code"));
	return true;
}

/* Where a run through the steps stops. With neither kind, at any step that the thread takes. */
struct stops {
	uint64_t breakpoints[MAX_BREAKPOINTS];
	unsigned breakpoint_count;
	bool has_address;
	uint64_t address;
};

static void read_stops(struct call *call, struct stops *stops)
{
	const char *text = call_text(call, "breakpoints") ?: "";

	stops->has_address = call_text(call, "address");
	stops->address = call_number(call, "address", 0, UINT64_MAX);
	stops->breakpoint_count = 0;
	for (char *end = (char *)text; *end; end += *end == ',') {
		if (!isdigit((unsigned char)*end) || stops->breakpoint_count == MAX_BREAKPOINTS) {
			call_refuse(
				call,
				"breakpoints takes up to %d addresses with commas between, not '%s'",
				MAX_BREAKPOINTS, text);
			return;
		}
		stops->breakpoints[stops->breakpoint_count++] =
			strtoull(end, &end, strncasecmp(end, "0x", 2) ? 10 : 16);
	}
}

static bool stops_at(const struct recording *recording, const struct step *step,
		     const struct stops *stops)
{
	unsigned lane = recording->lane;

	if (!(step->active >> lane & 1))
		return false;
	for (unsigned i = 0; i < stops->breakpoint_count; i++) {
		if (stops->breakpoints[i] == step->line->pc)
			return true;
	}
	for (size_t i = step->first_access; stops->has_address && i < step[1].first_access; i++) {
		const struct kept_access *kept = &recording->accesses.items[i];

		if (kept->access.lanes >> lane & 1 &&
		    stops->address - kept->addresses[lane] < kept->access.size_B)
			return true;
	}
	return !stops->breakpoint_count && !stops->has_address;
}

static size_t choose_step(struct call *call, const struct recording *recording)
{
	size_t last = step_count(recording), at = call_number(call, "step", 0, last);
	unsigned to = call_choice(call, "to", "here|next|previous");
	struct stops stops;

	read_stops(call, &stops);

	/* A search from the start includes it. */
	if (to == 1 && !at && (stops.has_address || !call_text(call, "step")) &&
	    stops_at(recording, recording->steps.items, &stops))
		return 0;
	while (to && (to == 1 ? at < last : at > 0)) {
		at += to == 1 ? 1 : -1;
		if (at < last && stops_at(recording, &recording->steps.items[at], &stops))
			break;
	}
	return at;
}

static bool has_register(const struct register_set *set, unsigned number)
{
	return set->words[number / 32] >> number % 32 * 2 & 3;
}

static void put_register_set(json_object *json, const char *key, const struct register_set *set)
{
	json_object *list = put_list(json, key);

	for (unsigned r = 0; set && r < REGISTERS; r++) {
		if (has_register(set, r))
			put_number(list, NULL, r);
	}
}

/* As text, a row for each lane, and a column for each register or half of one. */
static void put_lane_table(struct call *call, const struct recording *recording,
			   const struct step *step, const uint32_t (*registers)[LANES])
{
	struct value_type type = call_value_type(call, "as", true);
	json_object *rows = put_list(call->json, "lanes");

	foreach_bit(lane, recording->present) {
		json_object *row = put_object(rows, NULL);

		put_format(row, "lane", "%u%s", (unsigned)lane, lane == recording->lane ? "*" : "");
		put_thread(row, "thread", recording->threads[lane]);
		put_bool(row, "active", step->active >> lane & 1);
		for (unsigned half = 0; half < 2 * recording->register_count;
		     half += type.size_B / 2) {
			uint32_t bits = registers[half / 2][lane] >> half % 2 * 16;
			char name[16];

			sprintf(name, "r%u%s", half / 2,
				type.size_B == 4 ? "" :
				half % 2         ? "h" :
						   "l");
			put_typed(row, name, type, bits & BIT_MASK(8 * type.size_B));
		}
	}
}

static void put_registers(struct call *call, const struct recording *recording,
			  const struct step *step)
{
	uint32_t registers[REGISTERS][LANES];

	memcpy(registers, recording->first_registers, sizeof(registers));
	for (size_t i = 0; i < step->first_change; i++) {
		const struct register_change *change = &recording->changes.items[i];

		memcpy(registers[change->number], change->lanes, sizeof(change->lanes));
	}
	if (call->request->format == QUERY_TEXT) {
		put_lane_table(call, recording, step, registers);
		return;
	}

	json_object *list = put_list(call->json, "registers");

	for (unsigned r = 0; r < recording->register_count; r++) {
		json_object *lanes = put_list(list, NULL);

		foreach_lane(i)
			put_number(lanes, NULL, registers[r][i]);
	}
}

static void put_access(json_object *json, const struct kept_access *kept)
{
	static const char *const spaces[] = { "device", "workgroup", "stack" };

	put_text(json, "space", spaces[kept->access.space]);
	put_text(json, "kind", access_name(kept->access.reads, kept->access.writes));
	put_number(json, "size", kept->access.size_B);

	json_object *addresses = put_list(json, "addresses");

	foreach_lane(i) {
		if (kept->access.lanes >> i & 1)
			put_address(addresses, NULL, kept->addresses[i]);
		else
			put_null(addresses, NULL);
	}
}

static void put_texel(json_object *json, const struct recording *recording,
		      const struct kept_texel *texel)
{
	double value[4];

	for (unsigned c = 0; c < 4; c++)
		value[c] = channel_value(texel->type, texel->bits[c]);
	put_number(json, "lane", texel->lane);
	put_number(json, "level", texel->level);
	put_number(json, "layer", texel->layer);
	put_number(json, "x", texel->x);
	put_number(json, "y", texel->y);
	put_number(json, "sample", texel->sample);
	put_address(json, "address", texel->address);
	put_reals(json, "value", value, 4);
	put_image_name(json, "image", recording->descriptors.items[texel->descriptor].packed,
		       false);
}

bool query_step(struct call *call)
{
	struct place place;
	const struct recording *recording = recording_find(call, &place);
	json_object *json = call->json;

	if (!recording)
		return false;

	size_t at = choose_step(call, recording);
	const struct step *step = &recording->steps.items[at];
	const struct code_line *line = step->line;

	put_number(json, "step", at);
	put_number(json, "steps", step_count(recording));
	if (line) {
		put_address(json, "pc", line->pc);
		put_text(json, "text", line->text);
	}
	put_mask(call, json, "active", step->active);
	put_register_set(json, "reads", line ? &line->reads : NULL);
	put_register_set(json, "writes", line ? &line->writes : NULL);

	json_object *changed = put_list(json, "changed");

	for (size_t i = at ? step[-1].first_change : 0; i < step->first_change; i++)
		put_number(changed, NULL, recording->changes.items[i].number);
	put_registers(call, recording, step);
	if (line && step->first_access < step[1].first_access)
		put_access(put_object(json, "access"),
			   &recording->accesses.items[step->first_access]);
	if (!line || step->first_texel == step[1].first_texel)
		return true;

	json_object *texels = put_list(json, "texels");

	foreach_lane(lane) {
		for (size_t i = step->first_texel; i < step[1].first_texel; i++) {
			if (recording->texels.items[i].lane == lane)
				put_texel(put_object(texels, NULL), recording,
					  &recording->texels.items[i]);
		}
	}
	return true;
}

/* A half that is written alone is shown alone, as a 16-bit value of the same kind. */
static void put_results(json_object *json, const struct recording *recording,
			const struct step *step, const uint32_t values[REGISTERS],
			struct value_type type)
{
	json_object *results = put_object(json, "results");
	const struct register_set *writes = &step->line->writes;

	for (unsigned r = 0; step->active >> recording->lane & 1 && r < REGISTERS; r++) {
		unsigned halves = writes->words[r / 32] >> r % 32 * 2 & 3;
		char name[16];

		if (halves == 3 && type.size_B == 4) {
			sprintf(name, "r%u", r);
			put_typed(results, name, type, values[r]);
			continue;
		}
		foreach_bit(half, halves) {
			sprintf(name, "r%u%c", r, "lh"[half]);
			put_typed(results, name, (struct value_type){ type.kind, 2 },
				  (uint16_t)(values[r] >> 16 * half));
		}
	}
}

/* What the thread itself touched: its address, or the first texel that it read. */
static void put_touched(json_object *json, const struct recording *recording,
			const struct step *step)
{
	for (size_t i = step->first_texel; i < step[1].first_texel; i++) {
		const struct kept_texel *texel = &recording->texels.items[i];

		if (texel->lane == recording->lane) {
			put_address(json, "address", texel->address);
			put_number(json, "level", texel->level);
			return;
		}
	}
	for (size_t i = step->first_access; i < step[1].first_access; i++) {
		const struct kept_access *kept = &recording->accesses.items[i];

		if (kept->access.space == SPACE_DEVICE && kept->access.lanes >> recording->lane & 1)
			put_address(json, "address", kept->addresses[recording->lane]);
	}
}

bool query_trace(struct call *call)
{
	struct place place;
	const struct recording *recording = recording_find(call, &place);
	struct value_type type = call_value_type(call, "as", true);
	uint32_t values[REGISTERS];

	if (!recording)
		return false;

	struct range range = call_range(call, step_count(recording), PAGE_DEFAULT);
	json_object *list = put_list(call->json, "steps");

	for (unsigned r = 0; r < REGISTERS; r++)
		values[r] = recording->first_registers[r][recording->lane];
	for (size_t at = 0; at < range.end; at++) {
		const struct step *step = &recording->steps.items[at];

		for (size_t i = step->first_change; i < step[1].first_change; i++)
			values[recording->changes.items[i].number] =
				recording->changes.items[i].lanes[recording->lane];
		if (at < range.first)
			continue;

		json_object *json = put_object(list, NULL);

		put_number(json, "step", at);
		put_address(json, "pc", step->line->pc);
		put_mask(call, json, "active", step->active);
		put_text(json, "text", step->line->text);
		put_results(json, recording, step, values, type);
		put_touched(json, recording, step);
	}
	return true;
}

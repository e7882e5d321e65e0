// SPDX-License-Identifier: MIT
/* The tree of submits, commands, draws and launches. */
#include <inttypes.h>

#include "query/call.h"
#include "shared/vagx_chip.h"
#include "util/clock.h"

#define LABEL_B 160
#define MAX_PROBLEMS 200
#define MAX_NOTES 1000
#define MAX_SEARCH_B 256

static uint64_t read_deadline(struct call *call)
{
	uint64_t milliseconds = call_number(call, "milliseconds", 0, UINT32_MAX);

	return call_text(call, "milliseconds") ? clock_now_ns() + milliseconds * NS_PER_MS : 0;
}

bool query_summary(struct call *call)
{
	const struct timeline *timeline = &call->replayer->timeline;
	uint64_t deadline_ns = read_deadline(call);
	json_object *json = call->json;

	if (!call_ok(call) || !replayer_read(call->replayer, UINT64_MAX, deadline_ns, call->error))
		return false;

	put_file_name(json, "name", timeline->name);
	put_number(json, "captures", call->other ? 2 : 1);
	put_bool(json, "complete", timeline->is_complete);
	put_real(json, "fraction", (float)timeline->fraction);
	put_number(json, "submits", timeline->submits.count);
	if (timeline->has_device) {
		const struct vagx_chip *chip = vagx_chip_find(&timeline->device.params);

		put_text(json, "device", capture_backend_name(timeline->device.backend));
		put_text(json, "chip", chip ? chip->gpu : "unknown");
	}
	put_bool(json, "core_dump", timeline->flags & CAPTURE_CORE_DUMP);
	put_bool(json, "cut_short", timeline->is_cut_short);
	put_bool(json, "gaps", timeline->has_gaps);
	put_text(json, "damage", timeline->stop.kind ? timeline->stop.text : NULL);
	if (timeline->first_failure)
		put_event(json, "first_failure",
			  (struct event_id){ .submit = timeline->first_failure });

	json_object *notes = put_list(json, "notes");

	for (size_t i = 0; i < MIN(timeline->notes.count, MAX_NOTES); i++)
		put_text(notes, NULL, timeline->notes.items[i]);
	return true;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Gives the number of commands. */
static size_t label_submit(const struct timeline_submit *submit, char label[LABEL_B])
{
	struct survey survey = survey_list_commands(submit);
	size_t count = survey.commands.count, renders = 0;
	int length = 0;

	vec_foreach(command, &survey.commands)
		renders += command->is_render;
	if (renders < count || !count)
		length = sprintf(label, "%zu compute%s", count - renders, renders ? ", " : "");
	if (renders)
		sprintf(label + length, "%zu render%s", renders, plural(renders));
	vec_free(&survey.commands);
	return count;
}

static size_t label_command(const struct survey_command *command, char label[LABEL_B])
{
	const struct drm_asahi_cmd_render *render = &command->payload.render;
	size_t count = command->works.count;

	if (!command->is_render) {
		sprintf(label, "%zu launch%s", count, count == 1 ? "" : "es");
		return count;
	}

	int length = sprintf(label, "%ux%u", render->width_px, render->height_px);

	if (render->layers != 1)
		length += sprintf(label + length, ", %u layers", render->layers);
	if (render->samples != 1)
		length += sprintf(label + length, ", %u samples", render->samples);
	sprintf(label + length, ", %zu draw%s", count, plural(count));
	return count;
}

static void label_draw(const struct survey_work *work, char label[LABEL_B])
{
	int length = sprintf(label, "%s, %u %s", g13_primitive_name(work->draw.primitive),
			     work->draw.count, work->draw.index_B ? "indices" : "vertices");

	if (work->draw.instances != 1)
		length += sprintf(label + length, ", %u instances", work->draw.instances);
	if (work->draw.is_rasterised)
		length += sprintf(label + length, ", %s", g13_pass_type_name(work->draw.pass_type));
	if (work->path.call)
		sprintf(label + length, ", in a call");
}

static void label_launch(const struct survey_work *work, char label[LABEL_B])
{
	struct g13_cdm_size grid = work->launch.grid, local = work->launch.local;

	sprintf(label, "%ux%ux%u %s of %ux%ux%u%s", grid.x, grid.y, grid.z,
		work->launch.counts_groups ? "groups" : "threads, in groups", local.x, local.y,
		local.z, work->path.call ? ", in a call" : "");
}

static const char *submit_status(const struct timeline_submit *submit)
{
	switch (submit->result.outcome) {
	case CAPTURE_REFUSED:
		return "refused";
	case CAPTURE_UNFINISHED:
		return "unfinished";
	default:
		return submit->result.error ? errno_name(submit->result.error) :
		       submit->result.outcome == CAPTURE_OVERLAPPED ? "overlapped" :
								      "ok";
	}
}

struct node {
	char label[LABEL_B];
	size_t children;
	uint64_t address;
	struct event_totals totals;
};

/* The place of a submit need not have a survey. */
static struct node describe(const struct place *place)
{
	const struct survey_command *command = place->command;
	struct node node = { 0 };

	if (place->work) {
		(command->is_render ? label_draw : label_launch)(place->work, node.label);
		node.address = command->blocks.items[place->work->serial - 1].address;
		node.totals = place->work->totals;
	} else if (command) {
		node.children = label_command(command, node.label);
		node.address = command->is_render ? command->payload.render.vdm_ctrl_stream_base :
						    command->payload.compute.cdm_ctrl_stream_base;
		node.totals = command->totals;
	} else {
		node.children = label_submit(place->submit, node.label);
		node.totals = place->submit->totals;
		node.totals.failed |= submit_failed(place->submit);
		node.totals.findings += place->submit->race_notes;
	}
	return node;
}

static void put_node(json_object *json, const struct place *place)
{
	struct node node = describe(place);

	put_event(json, "id", place->id);
	put_text(json, "kind", place_kind_name(place));
	put_text(json, "label", node.label);
	if (!place->work)
		put_number(json, "children", node.children);
	if (place->command)
		put_address(json, "address", node.address);
	if (place->command ? place->command->totals.estimated_ns : node.totals.estimated_ns)
		put_number(json, "estimated_ns", node.totals.estimated_ns);
	put_bool(json, "failed", node.totals.failed);
	put_number(json, "findings", node.totals.findings);
	if (place->command)
		return;
	put_bool(json, "replayed", place->submit->is_surveyed);
	put_text(json, "process", place->submit->process);
	put_text(json, "status", submit_status(place->submit));
}

static bool estimate_if_wanted(struct call *call, const struct place *place)
{
	bool is_wanted = call_number(call, "estimate", 1, 1);

	return call_ok(call) &&
	       (!is_wanted || survey_estimate(call->replayer, place->submit, call->error));
}

static bool list_submits(struct call *call)
{
	const struct timeline *timeline = &call->replayer->timeline;
	uint64_t wanted = call_number(call, "offset", 0, UINT32_MAX) +
			  call_number(call, "limit", PAGE_DEFAULT, PAGE_MOST);
	bool replays = call_number(call, "estimate", 0, 1);

	if (!call_ok(call) || !replayer_read(call->replayer, wanted, 0, call->error))
		return false;

	struct range range = call_range(call, timeline->submits.count, PAGE_DEFAULT);

	put_bool(call->json, "complete", timeline->is_complete);

	json_object *events = put_list(call->json, "events");

	for (size_t i = range.first; i < range.end; i++) {
		struct place place = { { .submit = i + 1 }, .submit = timeline->submits.items[i] };

		if (replays && !(replayer_locate(call->replayer, place.id, &place, call->error) &&
				 estimate_if_wanted(call, &place)))
			return false;
		put_node(put_object(events, NULL), &place);
	}
	return true;
}

bool query_events(struct call *call)
{
	struct place parent, child;

	if (!call_text(call, "event"))
		return list_submits(call);
	if (!call_place(call, PLACE_SUBMIT | PLACE_COMMAND, &parent) ||
	    !estimate_if_wanted(call, &parent))
		return false;

	struct range range = call_range(call, describe(&parent).children, PAGE_DEFAULT);
	json_object *events = put_list(call->json, "events");

	for (size_t i = range.first; i < range.end; i++) {
		struct event_id id = parent.id;

		*(parent.command ? &id.work : &id.command) = i + 1;
		if (!replayer_locate(call->replayer, id, &child, call->error))
			return false;
		put_node(put_object(events, NULL), &child);
	}
	return true;
}

static void put_problem(json_object *json, const struct survey_problem *problem)
{
	const struct model_fault *fault = &problem->fault;

	put_text(json, "kind", fault->rule ? "finding" : "fault");
	put_text(json, "name", model_fault_name(fault));
	put_text(json, "text", model_fault_text(fault));
	put_event(json, "event", problem->event);
	if (fault->rule)
		put_number(json, "count", problem->count);
	if (fault->has_thread)
		put_thread(json, "thread", fault->thread);
	if (fault->has_pc)
		put_address(json, "pc", fault->pc);
	if (fault->has_address)
		put_address(json, "address", fault->address);
	put_text(json, "advice", problem->advice);
}

static void put_note(json_object *problems, const struct place *place, const char *text)
{
	json_object *json = put_object(problems, NULL);

	put_text(json, "kind", "note");
	put_text(json, "name", "recording");
	put_text(json, "text", text);
	put_event(json, "event", place->id);
}

bool query_event(struct call *call)
{
	struct place place;

	if (!call_place(call, PLACE_ANY, &place) || !estimate_if_wanted(call, &place))
		return false;
	put_node(call->json, &place);
	if (place.command && place.command->is_render) {
		const struct drm_asahi_cmd_render *render = &place.command->payload.render;

		put_number(call->json, "width", render->width_px);
		put_number(call->json, "height", render->height_px);
		put_number(call->json, "layers", render->layers);
		put_number(call->json, "samples", render->samples);
	}

	const struct timeline_submit *submit = place.submit;
	json_object *problems = put_list(call->json, "problems");

	for (unsigned findings = 0; findings < 2; findings++) {
		vec_foreach(problem, &submit->survey->problems) {
			if (!!problem->fault.rule == findings &&
			    event_id_is_within(problem->event, place.id) &&
			    json_object_array_length(problems) < MAX_PROBLEMS)
				put_problem(put_object(problems, NULL), problem);
		}
	}
	if (place.command)
		return true;
	if (submit_failed(submit) && !submit->survey->problems.count)
		put_note(
			problems, &place,
			"it failed or did not end when it was recorded, but the model ran it to its end");
	for (size_t i = 0; i < MIN(submit->note_count, MAX_PROBLEMS); i++)
		put_note(problems, &place,
			 call->replayer->timeline.notes.items[submit->first_note + i]);
	return true;
}

static bool has_word(const struct timeline *timeline, const struct place *place,
		     const struct node *node, const char *word)
{
	const struct timeline_submit *submit = place->submit;
	char text[LABEL_B + 64];

	snprintf(text, sizeof(text), "%s %s %#" PRIx64, place_kind_name(place), node->label,
		 node->address);
	if (strcasestr(text, word))
		return true;
	vec_foreach(problem, &submit->survey->problems) {
		if (!event_id_compare(problem->event, place->id) &&
		    (!strcasecmp(problem->fault.rule ? "finding" : "fault", word) ||
		     strcasestr(model_fault_text(&problem->fault), word)))
			return true;
	}
	for (size_t i = 0; !place->command && i < submit->note_count; i++) {
		if (strcasestr(timeline->notes.items[submit->first_note + i], word))
			return true;
	}
	return !place->command &&
	       (strcasestr(submit->process ?: "", word) || strcasestr(submit_status(submit), word));
}

static bool matches(const struct timeline *timeline, const struct place *place, const char *text)
{
	struct node node = describe(place);
	char words[MAX_SEARCH_B], *rest;

	snprintf(words, sizeof(words), "%s", text);
	for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		if (!has_word(timeline, place, &node, word))
			return false;
	}
	return true;
}

bool query_search(struct call *call)
{
	const struct timeline *timeline = &call->replayer->timeline;
	size_t limit = call_number(call, "limit", PAGE_DEFAULT, PAGE_MOST);
	struct event_id id = call_event(call, "from");
	uint64_t deadline_ns = read_deadline(call);
	const char *text = call_text(call, "text");
	json_object *events = put_list(call->json, "events");
	struct place place;

	if (call_require(call, "text") && strlen(text) >= MAX_SEARCH_B)
		call_refuse(call, "text takes at most %d characters", MAX_SEARCH_B - 1);
	if (!call_ok(call) || !replayer_read(call->replayer, 1, 0, call->error))
		return false;

	id.submit = id.submit ?: !!timeline->submits.count;
	while (id.submit && json_object_array_length(events) < limit) {
		if (!replayer_locate(call->replayer, id, &place, call->error))
			return false;
		if (matches(timeline, &place, text))
			put_node(put_object(events, NULL), &place);
		if (!replayer_next(call->replayer, &id, call->error))
			return false;
		if (deadline_ns && clock_now_ns() >= deadline_ns)
			break;
	}
	if (id.submit)
		put_event(call->json, "next", id);
	return true;
}

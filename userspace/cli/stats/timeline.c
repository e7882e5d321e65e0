// SPDX-License-Identifier: MIT
/*
 * What --timeline writes: the Trace Event Format, which Perfetto opens. Commands follow one another
 * with no gap. Dispatches and draws overlap on a chip, and here each has its share of the time.
 */
#include <inttypes.h>

#include "cli/common/json_report.h"
#include "cli/stats/run.h"

#define SUBMIT_TRACK STATS_STAGES

static json_object *add_event(json_object *events, const char *phase, const char *name,
			      unsigned track)
{
	json_object *event = json_object_new_object();

	cli_json_add_text(event, "ph", phase);
	cli_json_add_text(event, "name", name);
	cli_json_add_number(event, "pid", 1);
	cli_json_add_number(event, "tid", track + 1);
	json_object_object_add(event, "args", json_object_new_object());
	json_object_array_add(events, event);
	return event;
}

static void add_name(json_object *events, const char *kind, unsigned track, const char *name)
{
	cli_json_add_text(json_object_object_get(add_event(events, "M", kind, track), "args"),
			  "name", name);
}

/*
 * Perfetto drops a slice that overlaps its neighbour or outlasts its parent by a nanosecond, and
 * some versions truncate when they multiply by 1,000. The last digit keeps that product whole.
 */
static json_object *microseconds(uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64 "001", ns / 1000, ns % 1000);
	return json_object_new_double_s(ns / 1e3, text);
}

/* Gives its arguments. */
static json_object *add_slice(json_object *events, const char *name, unsigned track,
			      uint64_t start_ns, uint64_t length_ns)
{
	json_object *event = add_event(events, "X", name, track);

	json_object_object_add(event, "ts", microseconds(start_ns));
	json_object_object_add(event, "dur", microseconds(length_ns));
	return json_object_object_get(event, "args");
}

static void add_phase(json_object *events, const struct stats_entry *command,
		      enum model_stage stage, uint64_t start_ns)
{
	const struct cost_phase *phase = &command->head->phases[stage];
	uint64_t now_ns = start_ns + phase->estimated_ns;

	cli_json_add_text(
		add_slice(events, stats_stage_name(stage), stage, start_ns, phase->estimated_ns),
		"bound", cost_bound_name(phase->bound));

	/* The fixed costs come first. */
	stats_foreach_work(work, command)
		now_ns -= work->cost.stage == stage ? work->cost.estimated_ns : 0;
	stats_foreach_work(work, command) {
		if (work->cost.stage != stage || !work->cost.estimated_ns)
			continue;

		json_object *args = add_slice(events, stats_shader_name(work->cost.shader).text,
					      stage, now_ns, work->cost.estimated_ns);
		char address[24];

		snprintf(address, sizeof(address), "%#" PRIx64, work->counts.stream_address);
		cli_json_add_text(args, "bound", cost_bound_name(work->cost.bound));
		cli_json_add_text(args, "stream_address", address);
		cli_json_add_number(args, "simd_groups", work->counts.simd_groups);
		cli_json_add_number(args, "instructions", work->counts.instructions);
		cli_json_add_number(args, "registers", work->counts.registers);
		now_ns += work->cost.estimated_ns;
	}
}

json_object *stats_timeline(const struct stats_run *run)
{
	json_object *top = json_object_new_object(), *events = json_object_new_array();
	char *title = xasprintf("Estimated time on %s (median error %d%%)", run->chip ?: "no chip",
				COST_MEDIAN_ERROR_PERCENT);
	uint64_t now_ns = 0, submit_start_ns = 0;

	/* It comes first, since cli/common/output.c knows the file by it. */
	json_object_object_add(top, "traceEvents", events);
	cli_json_add_text(top, "displayTimeUnit", "ns");
	add_name(events, "process_name", 0, title);
	free(title);
	for (unsigned stage = 0; stage < STATS_STAGES; stage++)
		add_name(events, "thread_name", stage, stats_stage_name(stage));
	add_name(events, "thread_name", SUBMIT_TRACK, "submits");

	vec_foreach(command, &run->commands) {
		char name[32];

		for (unsigned stage = 0; stage < STATS_STAGES; stage++) {
			if (command->head->phases[stage].estimated_ns)
				add_phase(events, command, stage, now_ns);
			now_ns += command->head->phases[stage].estimated_ns;
		}
		if (command + 1 < run->commands.items + run->commands.count &&
		    command[1].submit == command->submit)
			continue;
		snprintf(name, sizeof(name), "submit %zu", command->submit);
		add_slice(events, name, SUBMIT_TRACK, submit_start_ns, now_ns - submit_start_ns);
		submit_start_ns = now_ns;
	}
	return top;
}

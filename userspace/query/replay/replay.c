// SPDX-License-Identifier: MIT
#include "query/replay/replay.h"

#include <errno.h>

#include "model/worker.h"
#include "observers/rules.h"
#include "shared/vagx_chip.h"
#include "sim/settings.h"
#include "util/clock.h"

bool replayer_open(struct replayer *replayer, const char *path, struct query_settings settings,
		   struct error *error)
{
	struct sim_settings jit = { 0 };

	*replayer = (struct replayer){ .settings = settings,
				       .model = model_create(settings.threads),
				       .checker = checker_create() };
	sim_settings_read_jit(&jit);
	model_use_compiler(replayer->model, jit.compiler, jit.jit);

	/* Without that rule, a cycle's blocks would be listed until there was no room. */
	checker_set_rules(replayer->checker, (rules_of_level(settings.strict) & ~settings.waived) |
						     RULE_BIT(RULE_LINK_CYCLE));
	return timeline_open(&replayer->timeline, path, error) &&
	       submit_memory_open(&replayer->memory, &replayer->timeline, error);
}

void replayer_close(struct replayer *replayer)
{
	surveys_free(replayer);
	submit_memory_close(&replayer->memory);
	timeline_close(&replayer->timeline);
	model_destroy(replayer->model);
	observer_destroy(replayer->checker);
}

static void report_progress(const struct replayer *replayer, const char *what, double fraction)
{
	const struct query_request *request = replayer->request;

	if (request->progress)
		request->progress(request->context, what, fraction);
}

bool replayer_poll(const struct replayer *replayer, struct error *error)
{
	const atomic_bool *cancel = replayer->request->cancel;

	if (cancel && *cancel)
		return error_set(error, ERROR_FAILED, "the query was cancelled");
	return !replayer->memory.failure ||
	       error_set(error, ERROR_FAILED, "%s: cannot load a buffer: %s",
			 replayer->timeline.name, strerror(replayer->memory.failure));
}

bool replayer_read(struct replayer *replayer, uint64_t submits, uint64_t deadline_ns,
		   struct error *error)
{
	struct timeline *timeline = &replayer->timeline;

	/* A submit's notes follow it, so it is whole only once the next has come. */
	while (!timeline->is_complete && timeline->submits.count <= submits) {
		size_t before = timeline->submits.count;

		timeline_read(timeline);
		if (!replayer_poll(replayer, error))
			return false;
		if (timeline->submits.count != before)
			report_progress(replayer, "reading the capture",
					timeline->file_B ? timeline->fraction : -1);
		if (deadline_ns && clock_now_ns() >= deadline_ns)
			break;
	}
	return true;
}

bool replayer_locate(struct replayer *replayer, struct event_id id, struct place *place,
		     struct error *error)
{
	const struct timeline *timeline = &replayer->timeline;

	if (!replayer_read(replayer, id.submit, 0, error))
		return false;
	if (id.submit > timeline->submits.count && timeline->stop.kind)
		return error_set(error, timeline->stop.kind, "%s", timeline->stop.text);
	if (id.submit > timeline->submits.count)
		return error_set(error, ERROR_INPUT, "%s has no submit %u: the last is %zu%s",
				 timeline->name, id.submit, timeline->submits.count,
				 timeline->is_cut_short ? ", and the capture is cut short" : "");

	*place = (struct place){ id, .submit = timeline->submits.items[id.submit - 1] };
	if (!place->submit->survey && !survey_submit(replayer, place->submit, error))
		return false;

	const struct survey *survey = place->submit->survey;

	if (id.command > survey->commands.count)
		return error_set(error, ERROR_INPUT, "submit %u has no command %u: the last is %zu",
				 id.submit, id.command, survey->commands.count);
	if (!id.command)
		return true;

	place->command = &survey->commands.items[id.command - 1];
	if (id.work > place->command->works.count)
		return error_set(error, ERROR_INPUT, "command %u.%u has no %s %u: the last is %zu",
				 id.submit, id.command,
				 place->command->is_render ? "draw" : "launch", id.work,
				 place->command->works.count);
	place->work = id.work ? &place->command->works.items[id.work - 1] : NULL;
	return true;
}

bool replayer_next(struct replayer *replayer, struct event_id *id, struct error *error)
{
	struct place place = { 0 };

	if (!replayer_locate(replayer, *id, &place, error))
		return false;
	if (place.command && id->work < place.command->works.count)
		id->work++;
	else if (id->command < place.submit->survey->commands.count)
		*id = (struct event_id){ id->submit, id->command + 1, 0 };
	else
		*id = (struct event_id){ .submit = id->submit < replayer->timeline.submits.count ?
							   id->submit + 1 :
							   0 };
	return true;
}

void replayer_stop(struct worker *worker)
{
	worker_fault(worker, MODEL_FAULT_CANCELLED, "the query has its answer");
}

void replayer_keep_order(struct worker *worker)
{
	worker->model->in_order = true;
}

/*
 * In a submit that fails, work runs in order, so that the same thread faults each time. If it never
 * ended, its first long loop is taken for the cause, or each query would wait for the timeout.
 */
static void watch_failure(struct observer *observer UNUSED, const struct event *event)
{
	if (event->kind == EVENT_JOB_BEGIN)
		replayer_keep_order(event->worker);
	else
		worker_fault(event->worker, MODEL_FAULT_TIMEOUT,
			     "a loop has gone round %d times, in a submit that never ended",
			     LONG_LOOP_TRIPS);
}

void replayer_reset(struct replayer *replayer, const struct timeline_submit *submit, uint32_t time)
{
	replayer->held_event.submit = 0;
	submit_memory_reset(&replayer->memory, submit, time);
	vagx_fill_params(&replayer->chip, submit->chip, submit->soft_faults);
}

void replayer_hold_submit(struct replayer *replayer, const struct timeline_submit *submit)
{
	replayer->held_event = (struct event_id){ .submit = submit->number };
	replayer->held_run = (struct run){ .moment = MOMENT_AFTER };
}

bool replayer_run_job(struct replayer *replayer, const struct timeline_submit *submit,
		      struct model_job job, struct model_fault *fault, struct error *error)
{
	const struct query_settings *settings = &replayer->settings;
	bool has_hung =
		submit->result.error == ETIMEDOUT || submit->result.outcome == CAPTURE_UNFINISHED;
	struct observer watcher = { .notify = watch_failure };
	char what[32];

	if (submit_failed(submit) || submit->totals.failed)
		watcher.events |= BIT(EVENT_JOB_BEGIN);
	if (has_hung && !settings->timeout_ms)
		watcher.events |= BIT(EVENT_LONG_LOOP);

	job.usc_exec_base = submit->usc_exec_base;
	job.memory = submit_memory_for_model(&replayer->memory);
	job.chip = &replayer->chip;
	job.soft_faults = submit->soft_faults;
	job.repeatable = true;
	job.plain_bodies = !(replayer->timeline.flags & CAPTURE_MODEL_ENCODES);
	job.cancel = replayer->request->cancel;
	job.timeout_ms = settings->timeout_ms ?: SIM_DEFAULT_TIMEOUT_MS;
	job.timeout_ms *= settings->timeout_ms != SIM_NO_TIMEOUT;
	job.observers[MODEL_MAX_OBSERVERS - 1] = &watcher;

	snprintf(what, sizeof(what), "replaying submit %u", submit->number);
	report_progress(replayer, what, -1);
	model_run(replayer->model, &job, fault);
	return replayer_poll(replayer, error);
}

static void store_depth(struct drm_asahi_cmd_render *render)
{
	struct g13_zls_control zls;

	(void)g13_zls_control_unpack(&render->zls_ctrl, &zls);
	zls.depth_store |= !!render->depth.base;
	zls.stencil_store |= !!render->stencil.base;
	g13_zls_control_pack(&render->zls_ctrl, zls);
}

/* Sets `stopped` if an observer has ended the run. */
static bool run_command(struct replayer *replayer, const struct place *place, struct run run,
			unsigned number, bool *stopped, struct error *error)
{
	const struct survey_command *command = &place->submit->survey->commands.items[number - 1];
	union vagx_payload payload = command->payload;
	bool is_last = number == place->id.command;
	struct model_job job = {
		.render = command->is_render ? &payload.render : NULL,
		.compute = command->is_render ? NULL : &payload.compute,
		.observers = { is_last || run.observes_all ? run.observer : NULL },
	};
	struct model_fault fault;

	/* Only the checker, which is not here, ends a stream that is a cycle. */
	if (command->stopped_in_stream && command->blocks.count)
		job.max_blocks = command->blocks.count + 1;
	if (is_last && place->work)
		job.max_blocks = place->work->serial - (run.moment == MOMENT_BEFORE);
	if (is_last && run.moment == MOMENT_BEFORE && (!place->work || !job.max_blocks))
		return true;
	if (is_last && run.stores_depth)
		store_depth(&payload.render);

	if (!replayer_run_job(replayer, place->submit, job, &fault, error))
		return false;
	*stopped = fault.kind == MODEL_FAULT_CANCELLED;
	return true;
}

bool replayer_run(struct replayer *replayer, const struct place *place, struct run run,
		  struct error *error)
{
	const struct timeline_submit *submit = place->submit;
	size_t commands = place->id.command ?: submit->survey->commands.count;
	bool is_recorded = run.moment == MOMENT_RECORDED, stopped = false;

	if (!run.observer && !event_id_compare(place->id, replayer->held_event) &&
	    run.moment == replayer->held_run.moment &&
	    run.stores_depth == replayer->held_run.stores_depth)
		return true;
	if (is_recorded || submit->result.outcome == CAPTURE_REFUSED ||
	    (run.moment == MOMENT_BEFORE && !place->command))
		commands = 0;

	replayer_reset(replayer, submit, TIME_BEFORE(submit->number) + is_recorded);
	for (unsigned number = 1; number <= commands && !stopped; number++) {
		if (!run_command(replayer, place, run, number, &stopped, error))
			return false;
	}
	if (!stopped) {
		replayer->held_event = place->id;
		replayer->held_run = run;
	}
	return true;
}

struct decode_request replayer_for_decoder(struct replayer *replayer, const struct place *place)
{
	const struct timeline_submit *submit = place->submit;
	const struct survey_command *command = place->command;

	return (struct decode_request){
		.commands = submit->commands + (command ? command->start_B : 0),
		.size_B = command ? command->end_B - command->start_B : submit->commands_B,
		.usc_exec_base = submit->usc_exec_base,
		.memory = submit_memory_for_decoder(&replayer->memory),
		.chip = &replayer->chip,
	};
}

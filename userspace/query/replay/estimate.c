// SPDX-License-Identifier: MIT
/*
 * Adds estimated times to a survey. The cost model follows every instruction, which is slow, so it
 * has a run of its own, and whoever can do without the times need not wait for it.
 */
#include "observers/cost.h"
#include "query/replay/replay.h"

static void take_report(void *context, const struct cost_command *report)
{
	struct survey_command *command = *(struct survey_command **)context;

	command->totals.estimated_ns = report->estimated_ns;
	for (const struct cost_work *part = report->works;
	     part < report->works + report->work_count; part++) {
		uint32_t work = survey_find_work(command, part->serial);

		if (work)
			command->works.items[work - 1].totals.estimated_ns += part->estimated_ns;
	}
}

static void forget_times(struct survey *survey)
{
	vec_foreach(command, &survey->commands) {
		command->totals.estimated_ns = 0;
		vec_foreach(work, &command->works)
			work->totals.estimated_ns = 0;
	}
}

bool survey_estimate(struct replayer *replayer, struct timeline_submit *submit, struct error *error)
{
	struct survey *survey = submit->survey;

	if (survey->is_estimated || submit->totals.failed ||
	    submit->result.outcome == CAPTURE_REFUSED)
		return true;
	replayer_reset(replayer, submit, TIME_BEFORE(submit->number));

	const struct cost_figures figures = cost_figures_for(&replayer->chip, NULL);
	struct survey_command *command = NULL;
	struct observer *cost = cost_create(&figures, take_report, &command);
	struct model_fault fault = { 0 };
	uint64_t total_ns = 0;
	bool ok = true;

	for (size_t i = 0; ok && !fault.kind && i < survey->commands.count; i++) {
		command = &survey->commands.items[i];

		struct model_job job = {
			.render = command->is_render ? &command->payload.render : NULL,
			.compute = command->is_render ? NULL : &command->payload.compute,
			.observers = { cost },
		};

		ok = replayer_run_job(replayer, submit, job, &fault, error);
		total_ns += command->totals.estimated_ns;
	}
	observer_destroy(cost);
	survey->is_estimated = ok;

	/* This slower run may time out where the survey did not. A part of the time would mislead.
	 */
	if (!ok || fault.kind) {
		forget_times(survey);
		return ok;
	}
	submit->totals.estimated_ns = total_ns;
	replayer_hold_submit(replayer, submit);
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * Lists a submit's events by running it. A walk through memory would not do: a kernel may write a
 * stream, and a later one overwrite it.
 */
#include "model/raster/render.h"
#include "observers/rules.h"
#include "query/replay/replay.h"

#define MAX_SURVEY_MIB 256
#define KEPT_SURVEYS_B (64 << 20)

struct surveyor {
	struct observer observer;
	struct stream_reader reader; /* never faults, and gives no event */
	struct replayer *replayer;
	struct survey *survey;
	struct survey_command *command;
	struct event_id id; /* of that command */
};

struct survey survey_list_commands(const struct timeline_submit *submit)
{
	struct survey survey = { 0 };
	struct uapi_command command;

	for (size_t at_B = 0, start_B = 0;
	     survey.commands.count < VAGX_MAX_COMMANDS &&
	     uapi_command_next(submit->commands, submit->commands_B, &at_B, &command);) {
		if (!command.type)
			continue;

		struct survey_command *added = vec_push(
			&survey.commands,
			(struct survey_command){ command.header.cmd_type == DRM_ASAHI_CMD_RENDER,
						 .start_B = start_B, .end_B = at_B });

		memcpy(&added->payload, &command.work, sizeof(added->payload));
		start_B = at_B;
	}
	return survey;
}

static bool read_quietly(struct stream_reader *reader, const struct stream_record *record, void *to)
{
	struct surveyor *surveyor = (void *)((char *)reader - offsetof(struct surveyor, reader));

	return submit_memory_read(&surveyor->replayer->memory, record->address, to,
				  record->size_B) == record->size_B;
}

/* `stream` is a copy, which reads the rest of the block before the model does. */
static void describe_work(struct survey_work *work, struct stream *stream)
{
	if (stream->block == BLOCK_LAUNCH) {
		cdm_take_grid(stream, &work->launch.grid, &work->launch.local);
		work->launch.counts_groups = stream->launch.mode == G13_CDM_MODE_INDIRECT_GLOBAL;
		return;
	}

	struct vdm_index_list list = vdm_take_index_list(&stream->cursor, &stream->index_list);
	uint64_t index_B = stream->index_list.has_buffer ? BIT(stream->index_list.index_size) : 0;

	work->draw.count = list.count;
	work->draw.start = list.start;
	work->draw.instances = list.instances;
	work->draw.indices = (list.buffer + list.first_index * index_B) & -index_B;
	work->draw.index_B = index_B;
	work->draw.primitive = stream->index_list.primitive;
}

static void add_block(struct surveyor *surveyor, struct worker *worker, struct stream stream)
{
	const struct model_site *site = &worker->site;
	struct survey_command *command = surveyor->command;

	if (surveyor->survey->size_B >> 20 >= MAX_SURVEY_MIB)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a submit whose list of events needs over %d MiB", MAX_SURVEY_MIB);
	surveyor->survey->size_B += sizeof(struct survey_block);
	vec_push(&command->blocks,
		 (struct survey_block){ site->address, stream.block == BLOCK_STATE ? site->word : 0,
					stream.block, .is_in_call = site->path.call });
	if (stream.block != BLOCK_LAUNCH && stream.block != BLOCK_INDEX_LIST)
		return;

	surveyor->survey->size_B += sizeof(struct survey_work);
	stream.cursor.reader = &surveyor->reader;
	describe_work(
		vec_push(&command->works, (struct survey_work){ site->serial, .path = site->path }),
		&stream);
}

static void notify(struct observer *observer, const struct event *event)
{
	struct surveyor *surveyor = (struct surveyor *)observer;
	struct survey_command *command = surveyor->command;

	if (event->kind == EVENT_BLOCK) {
		add_block(surveyor, event->worker, *event->stream);
	} else if (event->kind == EVENT_FAULT) {
		command->stopped_in_stream = !event->worker->model->is_drawing_tiles;
	} else if (event->kind == EVENT_WORD && event->word.layout == &g13_ppp_header_layout) {
		uint32_t *records = &command->blocks.items[command->blocks.count - 1].records;

		memcpy(records, event->word.packed, sizeof(*records));
		*records &= ~g13_word(ppp_header, 0, .viewport_count = MAX_VIEWPORTS);
	} else if (event->kind == EVENT_DRAW && event->draw->ppp) {
		struct survey_work *work = &command->works.items[command->works.count - 1];

		work->draw.is_rasterised = true;
		work->draw.pass_type = event->draw->ppp->control.pass_type;
	}
}

static int compare_serial(const void *serial, const void *work)
{
	return COMPARE(*(const uint64_t *)serial, ((const struct survey_work *)work)->serial);
}

uint32_t survey_find_work(const struct survey_command *command, uint64_t serial)
{
	const struct survey_work *works = command->works.items;
	const struct survey_work *found = works ? bsearch(&serial, works, command->works.count,
							  sizeof(*works), compare_serial) :
						  NULL;

	return found ? found - works + 1 : 0;
}

static void add_problem(struct surveyor *surveyor, const struct model_fault *fault, uint64_t count,
			const char *advice)
{
	struct survey_command *command = surveyor->command;
	uint32_t work = survey_find_work(command, fault->site.serial);
	struct survey_problem problem = { surveyor->id, count, advice, *fault };
	struct event_totals *totals[] = { &command->totals,
					  work ? &command->works.items[work - 1].totals : NULL };

	problem.event.work = work;
	vec_push(&surveyor->survey->problems, problem);
	surveyor->survey->size_B += sizeof(problem);
	for (unsigned i = 0; i < ARRAY_SIZE(totals) && totals[i]; i++) {
		totals[i]->failed |= !fault->rule;
		totals[i]->findings += !!fault->rule;
	}
}

static bool survey_command(struct surveyor *surveyor, const struct timeline_submit *submit,
			   struct error *error)
{
	struct replayer *replayer = surveyor->replayer;
	const struct survey_command *command = surveyor->command;
	struct model_job job = {
		.render = command->is_render ? &command->payload.render : NULL,
		.compute = command->is_render ? NULL : &command->payload.compute,
		.observers = { &surveyor->observer, replayer->checker },
	};
	struct model_fault fault;

	if (!replayer_run_job(replayer, submit, job, &fault, error))
		return false;
	if (fault.kind && fault.kind != MODEL_FAULT_RULE)
		add_problem(surveyor, &fault, 1, NULL);
	for (unsigned id = 0; id < RULE_COUNT; id++) {
		const struct model_fault *first;
		uint64_t count = checker_breaches(replayer->checker, id, &first);

		if (count)
			add_problem(surveyor, first, count, rules[id].mend);
	}
	return true;
}

static void survey_free(struct replayer *replayer, struct timeline_submit *submit)
{
	struct survey *survey = submit->survey;

	if (!survey)
		return;
	replayer->surveys_B -= survey->size_B;
	vec_foreach(command, &survey->commands) {
		vec_free(&command->blocks);
		vec_free(&command->works);
	}
	vec_free(&survey->commands);
	vec_free(&survey->problems);
	free(survey);
	submit->survey = NULL;
}

void surveys_free(struct replayer *replayer)
{
	vec_foreach(submit, &replayer->timeline.submits)
		survey_free(replayer, *submit);
}

static bool survey_once(struct replayer *replayer, struct timeline_submit *submit,
			struct error *error)
{
	struct survey *survey = submit->survey = xcalloc(1, sizeof(*survey));
	struct surveyor surveyor = {
		{ BIT(EVENT_BLOCK) | BIT(EVENT_WORD) | BIT(EVENT_DRAW) | BIT(EVENT_FAULT), notify,
		  NULL },
		{ .read = read_quietly },
		replayer,
		survey,
		.id = { .submit = submit->number },
	};
	struct event_totals totals = { .estimated_ns = submit->totals.estimated_ns };
	bool ok = true;

	*survey = survey_list_commands(submit);
	survey->size_B = survey->commands.capacity * sizeof(struct survey_command);
	replayer_reset(replayer, submit, TIME_BEFORE(submit->number));
	vec_foreach(command, &survey->commands) {
		surveyor.command = command;
		surveyor.id.command++;
		if (ok && submit->result.outcome != CAPTURE_REFUSED)
			ok = survey_command(&surveyor, submit, error);
		totals.failed |= command->totals.failed;
		totals.findings += command->totals.findings;
	}

	replayer->surveys_B += survey->size_B;
	if (!ok) {
		survey_free(replayer, submit);
		return false;
	}
	submit->totals = totals;
	submit->is_surveyed = true;
	replayer_hold_submit(replayer, submit);
	return true;
}

bool survey_submit(struct replayer *replayer, struct timeline_submit *submit, struct error *error)
{
	bool is_in_order = submit_failed(submit) || submit->totals.failed;

	if (replayer->surveys_B > KEPT_SURVEYS_B)
		surveys_free(replayer);
	if (!survey_once(replayer, submit, error))
		return false;
	if (is_in_order || !submit->totals.failed)
		return true;

	/* Later runs will be in order, and must meet the fault that is listed. */
	survey_free(replayer, submit);
	return survey_once(replayer, submit, error);
}

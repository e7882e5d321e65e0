// SPDX-License-Identifier: MIT
#include "query/recording.h"

#include "model/texture/image.h"
#include "observers/thread.h"

#define MAX_STEPS 250000
#define MAX_RECORDING_B (96 << 20)

#define STEP_EVENTS                                                                                \
	(BIT(EVENT_INSTRUCTION) | BIT(EVENT_INSTRUCTION_END) | BIT(EVENT_ACCESS) |                 \
	 BIT(EVENT_DESCRIPTOR) | BIT(EVENT_TEXELS) | BIT(EVENT_WAVE_END))

struct recorder {
	struct observer observer;
	struct recording *recording;
	uint64_t serial;

	enum {
		CHOOSE_FIRST,  /* thread */
		CHOOSE_RUN,    /* `skipped` of the thread's come before it */
		CHOOSE_FAULTY, /* the thread's last, in which it may be a helper */
	} choice;
	struct model_thread thread;
	unsigned skipped, runs;

	const struct wave *_Atomic wave; /* the one being recorded */
	uint32_t registers[REGISTERS][LANES];
	uint32_t active;
};

static int compare_lines(const void *a, const void *b)
{
	return COMPARE(((const struct code_line *)a)->pc, ((const struct code_line *)b)->pc);
}

static struct code_line *line_of(struct recording *recording, const struct insn *insn)
{
	struct code_line key;

	key.pc = insn->pc;

	struct code_line *line = tree_find(&recording->code, &key, compare_lines);

	if (line)
		return line;
	key = (struct code_line){ insn->pc,     insn->target ? insn->target->pc : 0, 0, insn->reads,
				  insn->writes, .text = "(no instruction)" };
	if (insn->size_B)
		isa_print(&insn->isa, key.text);
	recording->register_count =
		MAX(recording->register_count, MIN(DIV_ROUND_UP(insn->register_end, 2), REGISTERS));
	return tree_intern(&recording->code, &key, sizeof(key), compare_lines);
}

static void forget_steps(struct recording *recording)
{
	tdestroy(recording->code, free);
	recording->code = NULL;
	vec_free(&recording->steps);
	vec_free(&recording->changes);
	vec_free(&recording->accesses);
	vec_free(&recording->descriptors);
	vec_free(&recording->texels);
}

static void begin(struct recorder *recorder, const struct wave *wave, unsigned lane)
{
	struct recording *recording = recorder->recording;
	const struct shader *shader = wave->shader;
	const struct program *program = wave->preshaded ? shader->preshader : shader->program;

	forget_steps(recording);
	recording->thread = wave_thread(wave, lane);
	recording->lane = lane;
	recording->present = wave->present;
	recording->helpers = thread_helper_lanes(wave);
	recording->end = END_FAULT;
	foreach_bit(i, wave->present)
		recording->threads[i] = wave_thread(wave, i);

	recording->register_count = wave->vertices ? 7 : 1; /* r5 and r6 start with the IDs */
	for (size_t i = 0; program && i < program->insn_count && program->insns[i].size_B; i++) {
		if (program->insns[i].isa.op != ISA_OP_TRAP)
			line_of(recording, &program->insns[i]);
	}

	memcpy(recording->uniforms, shader->uniforms, sizeof(recording->uniforms));
	recording->uniform_count = ARRAY_SIZE(recording->uniforms);
	while (recording->uniform_count && !recording->uniforms[recording->uniform_count - 1])
		recording->uniform_count--;
	memcpy(recording->first_registers, wave->registers, sizeof(recording->first_registers));
	memcpy(recorder->registers, wave->registers, sizeof(recorder->registers));
	recorder->active = wave->active;
	recorder->wave = wave;
}

/*
 * No lock is needed. A pixel's waves are all on the worker that has its tile, a compute thread has
 * one wave, and any other choice is made with the work in order.
 */
static void consider(struct recorder *recorder, const struct wave *wave)
{
	struct recording *recording = recorder->recording;
	uint32_t helpers = thread_helper_lanes(wave), lanes = wave->present & ~helpers;
	int lane;

	if (recorder->choice == CHOOSE_FIRST) {
		if (!recorder->wave && lanes && !wave->helper && !wave->preshaded)
			begin(recorder, wave, __builtin_ctz(lanes));
		return;
	}
	while ((lane = thread_find_lane(wave, recorder->thread, lanes)) != NO_LANE) {
		lanes &= ~BIT(lane);
		if (recorder->runs++ == recorder->skipped || recorder->choice == CHOOSE_FAULTY) {
			begin(recorder, wave, lane);
			recording->run = recorder->runs - 1;
		}
	}
	if (recorder->choice == CHOOSE_FAULTY && recorder->wave != wave &&
	    (lane = thread_find_lane(wave, recorder->thread, helpers)) != NO_LANE)
		begin(recorder, wave, lane);
}

static void add_step(struct recorder *recorder, const struct code_line *line)
{
	struct recording *recording = recorder->recording;

	vec_push(&recording->steps,
		 (struct step){ line, recorder->active, recording->changes.count,
				recording->accesses.count, recording->texels.count });
}

static void take_instruction(struct recorder *recorder, struct worker *worker)
{
	struct recording *recording = recorder->recording;

	if (recording->steps.count == MAX_STEPS ||
	    recording->changes.count * sizeof(struct register_change) +
			    recording->accesses.count * sizeof(struct kept_access) +
			    recording->texels.count * sizeof(struct kept_texel) >
		    MAX_RECORDING_B) {
		recording->end = END_TRUNCATED;
		replayer_stop(worker);
	}

	struct code_line *line = line_of(recording, worker->insn);

	line->runs++;
	add_step(recorder, line);
}

static void take_changes(struct recorder *recorder, const struct wave *wave)
{
	struct recording *recording = recorder->recording;

	recorder->active = wave->active & wave->present;
	for (unsigned r = 0; r < recording->register_count; r++) {
		struct register_change change;

		if (!memcmp(recorder->registers[r], wave->registers[r], sizeof(change.lanes)))
			continue;
		change.number = r;
		memcpy(change.lanes, wave->registers[r], sizeof(change.lanes));
		memcpy(recorder->registers[r], change.lanes, sizeof(change.lanes));
		vec_push(&recording->changes, change);
	}
}

static void take_access(struct recording *recording, const struct memory_access *access)
{
	struct kept_access kept = { .access = *access };

	foreach_bit(i, access->lanes)
		kept.addresses[i] = access->addresses ? access->addresses[i] : access->offsets_B[i];
	vec_push(&recording->accesses, kept);
}

static void take_descriptor(struct recording *recording, const void *packed)
{
	__auto_type list = &recording->descriptors;
	struct kept_descriptor kept;

	memcpy(kept.packed, packed, sizeof(kept));
	if (!list->count || memcmp(&list->items[list->count - 1], &kept, sizeof(kept)) != 0)
		vec_push(list, kept);
}

static void take_texels(struct recording *recording, const struct texel_reads *reads)
{
	const struct lane_positions *at = reads->at;
	const lane_bits *bits = reads->values->u;

	foreach_bit(i, recording->descriptors.count ? reads->lanes : 0)
		vec_push(&recording->texels,
			 (struct kept_texel){ recording->descriptors.count - 1,
					      at->x[i],
					      at->y[i],
					      at->layer[i],
					      i,
					      reads->level,
					      at->sample[i],
					      reads->image->format.type,
					      reads->addresses[i],
					      { bits[0][i], bits[1][i], bits[2][i], bits[3][i] } });
}

static void take_step_event(struct recorder *recorder, const struct event *event)
{
	switch (event->kind) {
	case EVENT_INSTRUCTION:
		return take_instruction(recorder, event->worker);
	case EVENT_INSTRUCTION_END:
		return take_changes(recorder, event->wave);
	case EVENT_ACCESS:
		return take_access(recorder->recording, event->access);
	case EVENT_DESCRIPTOR:
		return take_descriptor(recorder->recording, event->descriptor.packed);
	case EVENT_TEXELS:
		return take_texels(recorder->recording, event->texels);
	default:
		recorder->recording->end = END_STOPPED;
		if (recorder->choice != CHOOSE_FAULTY)
			replayer_stop(event->worker);
		recorder->wave = NULL;
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct recorder *recorder = (struct recorder *)observer;
	struct worker *worker = event->worker;

	if (event->kind == EVENT_JOB_BEGIN) {
		if (recorder->choice == CHOOSE_FIRST ||
		    recorder->thread.stage == MODEL_STAGE_VERTEX)
			replayer_keep_order(worker);
	} else if (event->kind == EVENT_WAVE_RUN) {
		if (!event->wave->instructions && worker->site.serial == recorder->serial)
			consider(recorder, event->wave);
		worker_set_observed(worker, STEP_EVENTS, event->wave == recorder->wave);
	} else if (worker->wave && worker->wave == recorder->wave) {
		take_step_event(recorder, event);
	}
}

static void release(struct cache *cache)
{
	forget_steps((struct recording *)cache);
	free(((struct recording *)cache)->choice);
}

const struct survey_problem *place_fault(const struct place *place)
{
	vec_foreach(problem, &place->submit->survey->problems) {
		if (!problem->fault.rule && problem->event.command == place->id.command)
			return problem;
	}
	return NULL;
}

static void choose(struct call *call, const struct place *place, struct recorder *recorder)
{
	const struct survey_problem *fault = place_fault(place);
	struct model_thread *thread = &recorder->thread;
	const char *text = call_text(call, "thread");

	recorder->choice = text ? CHOOSE_RUN : CHOOSE_FIRST;
	recorder->skipped = call_number(call, "run", 0, UINT32_MAX);
	if (text && !thread_parse(text, thread))
		call_refuse(call, "thread takes " THREAD_SYNTAX ", not '%s'", text);
	if (call_text(call, "run"))
		call_require(call, "thread");
	else if (fault && fault->fault.has_thread && !event_id_compare(fault->event, place->id) &&
		 (!text || thread_is_same(*thread, fault->fault.thread))) {
		recorder->choice = CHOOSE_FAULTY;
		*thread = fault->fault.thread;
	}
}

static bool explain_absence(struct call *call, const struct place *place,
			    const struct recorder *recorder)
{
	const char *thread = thread_text(recorder->thread);

	if (recorder->choice == CHOOSE_FIRST)
		return error_set(call->error, ERROR_UNSUPPORTED, "event %s runs no thread%s",
				 event_text(place->id), place->work ? "" : " outside its children");
	if (recorder->runs)
		return error_set(call->error, ERROR_UNSUPPORTED,
				 "%s has no run %u in event %s: the last is %u", thread,
				 recorder->skipped, event_text(place->id), recorder->runs - 1);
	return error_set(call->error, ERROR_UNSUPPORTED, "%s never runs in event %s", thread,
			 event_text(place->id));
}

static bool record(struct call *call, const struct place *place, struct recording *recording)
{
	struct recorder recorder = {
		{ BIT(EVENT_JOB_BEGIN) | BIT(EVENT_WAVE_RUN) | STEP_EVENTS, notify, NULL },
		recording,
		.serial = place_serial(place),
	};

	choose(call, place, &recorder);
	if (!call_ok(call) ||
	    !replayer_run(call->replayer, place, (struct run){ .observer = &recorder.observer },
			  call->error))
		return false;
	if (!recording->steps.count)
		return explain_absence(call, place, &recorder);
	add_step(&recorder, NULL);
	return true;
}

const struct recording *recording_find(struct call *call, struct place *place)
{
	if (!call_place(call, PLACE_COMMAND | PLACE_WORK, place))
		return NULL;

	struct recording *recording = cache_find(call->capture, CACHE_RECORDING, place->id);
	char *choice =
		xasprintf("%s %s", call_text(call, "thread") ?: "?", call_text(call, "run") ?: "?");

	if (recording && !strcmp(recording->choice, choice)) {
		free(choice);
		return recording;
	}
	recording = xcalloc(1, sizeof(*recording));
	recording->cache.release = release;
	recording->choice = choice;
	cache_replace(call->capture, CACHE_RECORDING, &recording->cache);
	if (!record(call, place, recording))
		return NULL;
	recording->cache.event = place->id;
	return recording;
}

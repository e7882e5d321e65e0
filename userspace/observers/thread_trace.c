// SPDX-License-Identifier: MIT
/* Prints some threads' instructions, with the values that they read and write. */
#include <inttypes.h>

#include "model/core/wave.h"
#include "observers/observers.h"
#include "observers/thread.h"

struct step {
	int lane; /* the thread's in the running wave, or NO_LANE */

	/* From before the instruction. No FILE stays open over it: a fault would leak it. */
	bool was_active;
	uint16_t depth;
	char line[1024];
};

struct trace {
	struct observer observer;
	struct traced_threads traced;
	observer_text_fn *report;
	void *context;
	struct step *steps; /* for each worker, one for each thread */
	atomic_uint matches;
};

static void announce(const struct trace *trace, struct worker *worker, int lane)
{
	struct model_fault place = { .detail = "a thread starts" };

	worker->lane = lane;
	worker_locate(worker, &place);
	worker->lane = NO_LANE;
	trace->report(trace->context,
		      model_fault_format(&place, "trace", (char[MODEL_FAULT_TEXT_B]){ 0 }));
}

static void print_registers(FILE *out, const struct wave *wave, const struct register_set *set,
			    unsigned lane)
{
	for (unsigned half = 0; half < ISA_REGISTERS; half += 2) {
		unsigned halves = set->words[half / 64] >> half % 64 & 3;
		uint32_t value = halves ? wave->registers[half / 2][lane] : 0;

		if (halves == 3)
			fprintf(out, " r%u=0x%x", half / 2, value);
		else if (halves)
			fprintf(out, " r%u%c=0x%x", half / 2, "lh"[halves - 1],
				halves == 1 ? value & UINT16_MAX : value >> 16);
	}
}

static void print_uniform(FILE *out, const struct wave *wave, const struct isa_operand *operand)
{
	unsigned half = operand->value;
	uint64_t value = 0;

	memcpy(&value, &wave->shader->uniforms[half], sizeof(uint16_t) << operand->size);
	fprintf(out, " %su%u%s=0x%" PRIx64, operand->size == ISA_64 ? "d" : "", half / 2,
		operand->size != ISA_16 ? "" :
		half % 2                ? "h" :
					  "l",
		value);
}

static FILE *open_line(struct step *step, const char *mode)
{
	FILE *out = fmemopen(step->line, sizeof(step->line), mode);

	if (!out)
		out_of_memory();
	return out;
}

static void begin_step(const struct trace *trace, struct step *step, const struct wave *wave,
		       const struct insn *insn)
{
	FILE *out = open_line(step, "w");
	char text[ISA_MAX_TEXT];

	fputs("trace: ", out);
	if (trace->traced.count > 1)
		fprintf(out, "%s  ", thread_text(wave_thread(wave, step->lane)));
	fprintf(out, "%#" PRIx64 "  %-48s #", insn->pc, isa_print(&insn->isa, text));
	print_registers(out, wave, &insn->reads, step->lane);
	for (unsigned i = 0; i < ISA_MAX_SOURCES; i++)
		if (insn->isa.src[i].file == ISA_UNIFORM)
			print_uniform(out, wave, &insn->isa.src[i]);
	fclose(out);
	step->was_active = wave->active & BIT(step->lane);
	step->depth = wave->registers[0][step->lane];
}

static void end_step(const struct trace *trace, struct step *step, const struct wave *wave,
		     const struct insn *insn)
{
	bool is_active = wave->active & BIT(step->lane);
	struct register_set writes = insn->writes;

	if (!step->was_active && !is_active)
		return;

	FILE *out = open_line(step, "a");

	writes.words[0] |=
		step->depth != (uint16_t)wave->registers[0][step->lane]; /* by a branch */
	if (memcmp(&writes, &(struct register_set){ 0 }, sizeof(writes)) != 0)
		fputs(" ->", out);
	print_registers(out, wave, &writes, step->lane);
	if (step->was_active != is_active && insn->isa.op != ISA_OP_STOP)
		fputs(is_active ? " (active again)" : " (masked off)", out);
	fclose(out);
	trace->report(trace->context, step->line);
}

static void follow(struct trace *trace, unsigned index, const struct event *event)
{
	struct step *step = &trace->steps[event->worker->index * trace->traced.count + index];
	const struct wave *wave = event->wave;

	if (event->kind == EVENT_WAVE_RUN)
		step->lane = thread_find_lane(wave, trace->traced.threads[index],
					      ~thread_helper_lanes(wave));
	if (step->lane == NO_LANE)
		return;
	if (event->kind == EVENT_INSTRUCTION) {
		begin_step(trace, step, wave, event->worker->insn);
	} else if (event->kind == EVENT_INSTRUCTION_END) {
		end_step(trace, step, wave, event->worker->insn);
	} else if (!wave->instructions) {
		trace->matches |= BIT(index);
		announce(trace, event->worker, step->lane);
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct trace *trace = (struct trace *)observer;

	for (unsigned i = 0; i < trace->traced.count; i++)
		follow(trace, i, event);
}

static void release(struct observer *observer)
{
	free(((struct trace *)observer)->steps);
}

struct observer *thread_trace_create(const struct traced_threads *traced, observer_text_fn *report,
				     void *context)
{
	uint64_t events = BIT(EVENT_WAVE_RUN) | BIT(EVENT_INSTRUCTION) | BIT(EVENT_INSTRUCTION_END);

	if (!traced->count)
		return NULL;
	return observer_new(
		struct trace, { events, notify, release }, *traced, report, context,
		.steps = xcalloc((size_t)MODEL_MAX_WORKERS * traced->count, sizeof(struct step)));
}

uint32_t thread_trace_matches(const struct observer *trace)
{
	return ((const struct trace *)trace)->matches;
}

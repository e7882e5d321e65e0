// SPDX-License-Identifier: MIT
/* Prints one thread's instructions, with the values that they read and write. */
#include <inttypes.h>

#include "model/raster/fragment.h"
#include "observers/observers.h"

struct step {
	int lane; /* the thread's in the running wave, or NO_LANE */

	/* From before the instruction. No FILE stays open over it: a fault would leak it. */
	bool was_active;
	uint16_t depth;
	char line[1024];
};

struct trace {
	struct observer observer;
	struct model_thread thread;
	observer_text_fn *report;
	void *context;
	struct step steps[MODEL_MAX_WORKERS];
};

/* A helper lane only stands at the pixel, so it is not the pixel's thread. */
static int find_lane(const struct trace *trace, const struct wave *wave)
{
	foreach_bit(lane, wave->present) {
		struct model_thread thread = wave_thread(wave, lane);

		if (!memcmp(&thread, &trace->thread, sizeof(thread)) &&
		    (!wave->quads || wave->quads->coverage[lane]))
			return lane;
	}
	return NO_LANE;
}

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

static void begin_step(struct step *step, const struct wave *wave, const struct insn *insn)
{
	FILE *out = open_line(step, "w");
	char text[ISA_MAX_TEXT];

	fprintf(out, "trace: %#" PRIx64 "  %-48s #", insn->pc, isa_print(&insn->isa, text));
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

static void notify(struct observer *observer, const struct event *event)
{
	struct trace *trace = (struct trace *)observer;
	struct step *step = &trace->steps[event->worker->index];

	if (event->kind == EVENT_WAVE_RUN)
		step->lane = find_lane(trace, event->wave);
	if (step->lane == NO_LANE)
		return;
	if (event->kind == EVENT_INSTRUCTION)
		begin_step(step, event->wave, event->worker->insn);
	else if (event->kind == EVENT_INSTRUCTION_END)
		end_step(trace, step, event->wave, event->worker->insn);
	else if (!event->wave->instructions)
		announce(trace, event->worker, step->lane);
}

struct observer *thread_trace_create(struct model_trace thread, observer_text_fn *report,
				     void *context)
{
	uint32_t events = BIT(EVENT_WAVE_RUN) | BIT(EVENT_INSTRUCTION) | BIT(EVENT_INSTRUCTION_END);

	if (!thread.enable)
		return NULL;
	return observer_new(struct trace, { events, notify, NULL },
			    { thread.stage, { thread.id[0], thread.id[1], thread.id[2] } }, report,
			    .context = context);
}

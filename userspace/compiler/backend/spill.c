/* SPDX-License-Identifier: MIT */
/* Keeps the least used of the long-lived registers in scratch, loading them at each use. */
#include "compiler/backend/mir.h"
#include "util/tree.h"

#define HALF_B 2

struct candidate {
	uint32_t vreg;
	double gain; /* time live for each access */
};

static int compare_gain(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return x->gain != y->gain ? (x->gain > y->gain ? -1 : 1) : (int)(x->vreg - y->vreg);
}

/* The count of live halves at each time, as a segment tree whose root is node 1. */
struct pressure {
	struct segment {
		unsigned own;     /* live all through it, but not all through its parent */
		unsigned highest; /* of that and what its children add */
	} * nodes;
	uint32_t times; /* a power of two */
};

static unsigned add_range(struct segment *nodes, uint32_t node, struct mir_range covered,
			  struct mir_range range, int change)
{
	struct segment *segment = &nodes[node];
	uint32_t middle = (covered.start + covered.end) / 2;
	unsigned early = 0, late = 0;

	if (range.start <= covered.start && covered.end <= range.end) {
		segment->own += change;
		return segment->highest += change;
	}
	if (range.start < middle)
		early = add_range(nodes, 2 * node, (struct mir_range){ covered.start, middle },
				  range, change);
	if (range.end > middle)
		late = add_range(nodes, 2 * node + 1, (struct mir_range){ middle, covered.end },
				 range, change);
	segment->highest = segment->own + MAX(nodes[2 * node].highest, nodes[2 * node + 1].highest);
	return segment->own + MAX(early, late);
}

/* Adds a register to the count at each time that it is live. Gives the highest that it met. */
static unsigned add_pressure(struct pressure *pressure, const struct mir_vreg *vreg, int change)
{
	unsigned highest = 0;

	for (unsigned half = 0; half < vreg->halves; half++) {
		vec_foreach(range, &vreg->live[half]) {
			unsigned met =
				add_range(pressure->nodes, 1,
					  (struct mir_range){ 0, pressure->times }, *range, change);

			highest = MAX(highest, met);
		}
	}
	return highest;
}

static struct candidate *rank(struct mir_program *program)
{
	struct candidate *all = xcalloc(program->vregs.count, sizeof(*all));

	vec_foreach(instr, &program->code) {
		for (unsigned i = 0; i < MIR_OPERANDS; i++)
			all[instr->refs[i].vreg].gain++;
	}
	for (uint32_t i = 0; i < program->vregs.count; i++) {
		const struct mir_vreg *vreg = &program->vregs.items[i];
		double time = 0;

		for (unsigned half = 0; half < vreg->halves; half++) {
			vec_foreach(range, &vreg->live[half])
				time += range->end - range->start;
		}
		all[i] = (struct candidate){ i, time / (all[i].gain + 1) };
	}
	qsort(all, program->vregs.count, sizeof(*all), compare_gain);
	return all;
}

/* The start or the end of the life of a register that goes to scratch. */
struct event {
	uint32_t time, vreg;
	bool starts;
};

typedef VEC(struct event) events;

static void add_events(events *list, const struct mir_program *program, uint32_t index)
{
	const struct mir_vreg *vreg = &program->vregs.items[index];
	struct mir_range life = { UINT32_MAX, 0 };

	for (unsigned half = 0; half < vreg->halves; half++) {
		vec_foreach(range, &vreg->live[half])
			life = (struct mir_range){ MIN(life.start, range->start),
						   MAX(life.end, range->end) };
	}
	vec_push(list, (struct event){ life.start, index, true });
	vec_push(list, (struct event){ life.end, index, false });
}

static events choose(struct mir_program *program, unsigned limit)
{
	struct pressure pressure = { .times = BIT(64 - __builtin_clzll(2 * program->code.count)) };
	struct candidate *all = rank(program);
	events chosen = {};

	pressure.nodes = xcalloc(2 * pressure.times, sizeof(*pressure.nodes));
	vec_foreach(vreg, &program->vregs)
		add_pressure(&pressure, vreg, 1);
	for (uint32_t i = 0; i < program->vregs.count && pressure.nodes[1].highest > limit; i++) {
		const struct mir_vreg *vreg = &program->vregs.items[all[i].vreg];

		if (vreg->fixed || vreg->temporary || add_pressure(&pressure, vreg, 0) <= limit)
			continue;
		add_pressure(&pressure, vreg, -1);
		add_events(&chosen, program, all[i].vreg);
	}
	free(all);
	free(pressure.nodes);
	return chosen;
}

static int compare_events(const void *a, const void *b)
{
	const struct event *x = a, *y = b;

	return COMPARE(x->time, y->time)             ?:
		       COMPARE(x->starts, y->starts) ?:
						       COMPARE(x->vreg, y->vreg);
}

/*
 * Sets ends_B[vreg] to the end of the scratch memory of each chosen register. They take turns, so
 * that the stack grows with what is live at once, and not with the length of the shader.
 */
static void place(struct mir_program *program, events *chosen, uint32_t *ends_B)
{
	VEC(uint32_t) vacant[MIR_MAX_HALVES / 2] = {}; /* by size */

	qsort(chosen->items, chosen->count, sizeof(*chosen->items), compare_events);
	vec_foreach(event, chosen) {
		unsigned words = DIV_ROUND_UP(program->vregs.items[event->vreg].halves, 2);
		__auto_type list = &vacant[words - 1];

		if (!event->starts)
			vec_push(list, ends_B[event->vreg]);
		else if (list->count)
			ends_B[event->vreg] = list->items[--list->count];
		else
			ends_B[event->vreg] = program->binary->scratch_size_B +=
				words * sizeof(uint32_t);
	}
	for (unsigned i = 0; i < ARRAY_SIZE(vacant); i++)
		vec_free(&vacant[i]);
}

/* Gives operand `i` a short-lived register, and returns the load or store that goes with it. */
static struct mir_instr redirect(struct mir_program *program, struct mir_instr *instr, unsigned i,
				 uint32_t end_B)
{
	struct isa_operand *operand = mir_operand_at(instr, i);
	unsigned halves = program->vregs.items[instr->refs[i].vreg].halves;
	enum isa_size size = MIN(operand->size, ISA_32);
	unsigned comps = instr->refs[i].halves >> size;
	struct mir_operand operands[MIR_OPERANDS] = {}, *data = &operands[!i];

	*data = mir_new_vreg(program, size, comps);
	data[1].isa = isa_imm(end_B - ALIGN_UP(halves * HALF_B, sizeof(uint32_t)) +
			      operand->value * HALF_B);
	program->vregs.items[data->ref.vreg].temporary = true;
	instr->refs[i] = data->ref;
	operand->value = 0;
	*(i ? &program->binary->stats.fills : &program->binary->stats.spills) += 1;
	return mir_make(
		MIR_EFFECT,
		(struct isa_instr){ .op = i ? ISA_OP_STACK_LOAD : ISA_OP_STACK_STORE,
				    .format = size == ISA_32 ? ISA_FORMAT_I32 : ISA_FORMAT_I16,
				    .mask = BIT_MASK(comps) },
		operands);
}

bool mir_spill(struct mir_program *program, unsigned halves)
{
	mir_find_live_ranges(program);

	events chosen = choose(program, halves);

	if (!chosen.count)
		return false;

	uint32_t *ends_B = xcalloc(program->vregs.count, sizeof(*ends_B));
	mir_list code = mir_list_for(program->code.count);

	place(program, &chosen, ends_B);
	vec_free(&chosen);
	vec_foreach(instr, &program->code) {
		uint32_t result_end_B = ends_B[instr->refs[0].vreg];

		for (unsigned i = 1; i < MIR_OPERANDS; i++) {
			if (ends_B[instr->refs[i].vreg])
				vec_push(&code,
					 redirect(program, instr, i, ends_B[instr->refs[i].vreg]));
		}
		if (!result_end_B) {
			vec_push(&code, *instr);
		} else {
			/* Even an undefined value, so that no fill reads unwritten stack. */
			struct mir_instr store = redirect(program, instr, 0, result_end_B);

			vec_push(&code, *instr);
			vec_push(&code, store);
		}
	}
	vec_free(&program->code);
	program->code = code;
	free(ends_B);
	return true;
}

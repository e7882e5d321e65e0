/* SPDX-License-Identifier: MIT */
/* Keeps the least used of the long-lived registers in scratch, loading them at each use. */
#include "compiler/backend/mir.h"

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

/* Adds a register to the count of live halves at each time. Gives the highest that it met. */
static unsigned add_pressure(unsigned *pressure, const struct mir_vreg *vreg, int change)
{
	unsigned highest = 0;

	for (unsigned half = 0; half < vreg->halves; half++) {
		vec_foreach(range, &vreg->live[half]) {
			for (uint32_t time = range->start; time < range->end; time++)
				highest = MAX(highest, pressure[time] += change);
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

/* Sets ends_B[vreg] to the end of the scratch memory of each register that it chooses. */
static bool choose(struct mir_program *program, unsigned limit, uint32_t *ends_B)
{
	unsigned *pressure = xcalloc(2 * program->code.count, sizeof(*pressure));
	unsigned *scratch_B = &program->binary->scratch_size_B, before_B = *scratch_B;
	struct candidate *all = rank(program);

	vec_foreach(vreg, &program->vregs)
		add_pressure(pressure, vreg, 1);
	for (uint32_t i = 0; i < program->vregs.count; i++) {
		const struct mir_vreg *vreg = &program->vregs.items[all[i].vreg];

		if (vreg->fixed || vreg->temporary || add_pressure(pressure, vreg, 0) <= limit)
			continue;
		add_pressure(pressure, vreg, -1);
		*scratch_B += ALIGN_UP(vreg->halves * HALF_B, sizeof(uint32_t));
		ends_B[all[i].vreg] = *scratch_B;
	}
	free(all);
	free(pressure);
	return *scratch_B != before_B;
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
	uint32_t *ends_B = xcalloc(program->vregs.count, sizeof(*ends_B));
	mir_list code = {};

	mir_find_live_ranges(program);

	bool any = choose(program, halves, ends_B);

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
	return any;
}

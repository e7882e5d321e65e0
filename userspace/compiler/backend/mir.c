/* SPDX-License-Identifier: MIT */
#include "compiler/backend/mir.h"

struct mir_operand mir_new_vreg(struct mir_program *program, enum isa_size size, unsigned comps)
{
	if (!program->vregs.count)
		vec_push(&program->vregs, (struct mir_vreg){});
	vec_push(&program->vregs, (struct mir_vreg){ .halves = comps << size });
	return (struct mir_operand){ isa_reg(0, size),
				     { program->vregs.count - 1, comps << size } };
}

struct mir_instr mir_make(enum mir_kind kind, struct isa_instr isa,
			  const struct mir_operand operands[MIR_OPERANDS])
{
	struct mir_instr instr = { .isa = isa, .kind = kind };

	for (unsigned i = 0; i < MIR_OPERANDS; i++) {
		*mir_operand_at(&instr, i) = operands[i].isa;
		instr.refs[i] = operands[i].ref;
	}
	return instr;
}

mir_list mir_list_for(size_t count)
{
	mir_list list = {};

	vec_reserve(&list, 2 * count);
	return list;
}

void mir_program_free(struct mir_program *program)
{
	vec_foreach(vreg, &program->vregs) {
		for (unsigned i = 0; i < vreg->halves; i++)
			vec_free(&vreg->live[i]);
	}
	vec_free(&program->vregs);
	vec_free(&program->code);
}

/* Selection emits every value, even one that its users have all folded in. */
void mir_drop_unused(struct mir_program *program)
{
	uint32_t *uses = xcalloc(program->vregs.count + 1, sizeof(*uses));
	struct mir_instr *first = program->code.items, *kept = first + program->code.count;

	vec_foreach(instr, &program->code) {
		for (unsigned i = 1; i < MIR_OPERANDS; i++)
			uses[instr->refs[i].vreg]++;
	}
	for (struct mir_instr *instr = kept; instr-- > first;) {
		if (instr->kind == MIR_EFFECT || !instr->refs[0].vreg ||
		    uses[instr->refs[0].vreg]) {
			*--kept = *instr;
			continue;
		}
		for (unsigned i = 1; i < MIR_OPERANDS; i++)
			uses[instr->refs[i].vreg]--;
	}
	program->code.count -= kept - first;
	memmove(first, kept, program->code.count * sizeof(*first));
	free(uses);
}

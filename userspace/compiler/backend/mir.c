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

bool mir_is_pinned(const struct mir_program *program, const struct mir_instr *instr)
{
	return instr->kind >= MIR_IF || instr->isa.op == ISA_OP_STOP ||
	       (instr->kind == MIR_DEFINE && program->vregs.items[instr->refs[0].vreg].fixed);
}

/* A vertex's outputs may be written in any order. A destination with no virtual register is r0h. */
bool mir_changes_state(const struct mir_instr *instr)
{
	return (instr->kind == MIR_EFFECT && instr->isa.op != ISA_OP_ST_VAR) ||
	       instr->kind == MIR_FENCE ||
	       (instr->isa.dest.file == ISA_REG && !instr->refs[0].vreg);
}

bool mir_is_load(const struct mir_instr *instr)
{
	enum isa_op op = instr->isa.op;

	return op == ISA_OP_DEVICE_LOAD || op == ISA_OP_STACK_LOAD || op == ISA_OP_TEXTURE_SAMPLE ||
	       op == ISA_OP_TEXTURE_LOAD;
}

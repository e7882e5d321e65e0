/* SPDX-License-Identifier: MIT */
/* Replaces a phi that is only ever given one value, besides itself. */
#include "compiler/passes.h"

struct inputs {
	ir_value only;
	bool several, undefined;
};

static void add_input(struct inputs *inputs, ir_value phi, ir_value value)
{
	while (value->replacement)
		value = value->replacement;
	if (value == phi)
		return;
	if (value->op == IR_UNDEF)
		inputs->undefined = true;
	else if (!inputs->only)
		inputs->only = value;
	else if (value != inputs->only &&
		 !(ir_is_const(value) && ir_is_imm(inputs->only, value->imm)))
		inputs->several = true;
}

/* In order, so that one round takes a whole chain of phis that each wait for the one before. */
static bool replace_trivial(struct ir_shader *shader)
{
	/* A list of SET_PHIs that starts at each phi */
	ir_value *next_setter = xcalloc(ir_number(shader) + 1, sizeof(*next_setter));
	VEC(ir_value) phis = {};
	bool changed = false;

	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI) {
			next_setter[instr->index] = next_setter[instr->target->index];
			next_setter[instr->target->index] = instr;
		}
		if (instr->op == IR_PHI)
			vec_push(&phis, instr);
	}
	vec_foreach(phi, &phis) {
		struct ir_instr *instr = *phi, *setter = instr;
		struct ir_builder b = { .shader = shader, .before = instr };
		struct inputs inputs = {};

		while (!inputs.several && (setter = next_setter[setter->index]))
			add_input(&inputs, instr, setter->src[0]);
		if (inputs.several)
			continue;

		ir_value only = inputs.only;

		if (!only)
			only = ir_undef(&b, instr->bits);
		else if (ir_is_const(only))
			only = ir_const(&b, only->bits, only->imm);
		else if (inputs.undefined && (only->parent || only->index > instr->index))
			continue; /* it might not be defined on every path */
		instr->replacement = only;
		ir_remove(instr);
		for (setter = instr; (setter = next_setter[setter->index]);)
			ir_remove(setter);
		changed = true;
	}
	if (changed)
		ir_resolve(shader);
	vec_free(&phis);
	free(next_setter);
	return changed;
}

bool opt_phis(struct ir_shader *shader)
{
	enum {
		MAX_ROUNDS = 8
	};
	unsigned rounds = 0;

	while (rounds < MAX_ROUNDS && replace_trivial(shader))
		rounds++;
	return rounds;
}

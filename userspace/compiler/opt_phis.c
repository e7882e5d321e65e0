/* SPDX-License-Identifier: MIT */
/* Replaces a phi that is only ever given one value, besides itself. */
#include "compiler/passes.h"

struct inputs {
	ir_value only;
	bool several, undefined;
};

static void add_input(struct inputs *inputs, ir_value phi, ir_value value)
{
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

static bool replace_trivial(struct ir_shader *shader)
{
	struct inputs *all = xcalloc(ir_number(shader) + 1, sizeof(*all));
	VEC(ir_value) phis = {};
	bool changed = false;

	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI)
			add_input(&all[instr->target->index], instr->target, instr->src[0]);
		if (instr->op == IR_PHI)
			vec_push(&phis, instr);
	}
	vec_foreach(phi, &phis) {
		struct ir_instr *instr = *phi;

		if (all[instr->index].several)
			continue;

		struct ir_builder b = { .shader = shader, .before = instr };
		const struct inputs *inputs = &all[instr->index];
		ir_value only = inputs->only;

		while (only && only->replacement)
			only = only->replacement;
		if (!only || only == instr)
			only = ir_undef(&b, instr->bits);
		else if (ir_is_const(only))
			only = ir_const(&b, only->bits, only->imm);
		else if (inputs->undefined && (only->parent || only->index > instr->index))
			continue; /* it might not be defined on every path */
		instr->replacement = only;
		ir_remove(instr);
		changed = true;
	}
	vec_free(&phis);
	free(all);
	if (!changed)
		return false;
	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI && instr->target->replacement)
			ir_remove(instr);
	}
	ir_resolve(shader);
	return true;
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

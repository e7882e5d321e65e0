/* SPDX-License-Identifier: MIT */
/* Drops every instruction that no effect depends on. */
#include "compiler/passes.h"

struct node {
	bool live;
	struct ir_instr *next_setter; /* a list that starts at each phi */
};

typedef VEC(struct ir_instr *) worklist;

static void mark(struct node *nodes, worklist *work, struct ir_instr *instr)
{
	if (!nodes[instr->index].live) {
		nodes[instr->index].live = true;
		vec_push(work, instr);
	}
}

bool opt_dead_code(struct ir_shader *shader)
{
	uint32_t dead = ir_number(shader);
	struct node *nodes = xcalloc(dead + 1, sizeof(*nodes));
	worklist work = {};

	ir_foreach(instr, shader) {
		if (instr->op == IR_SET_PHI) {
			nodes[instr->index].next_setter = nodes[instr->target->index].next_setter;
			nodes[instr->target->index].next_setter = instr;
		} else if (ir_has_effect(instr)) {
			mark(nodes, &work, instr);
		}
	}
	for (; work.count; dead--) {
		struct ir_instr *instr = work.items[--work.count];

		ir_foreach_source(src, instr)
			mark(nodes, &work, *src);
		if (nodes[instr->index].next_setter)
			mark(nodes, &work, nodes[instr->index].next_setter);
	}

	bool changed = dead;

	for (struct ir_instr *instr = shader->list.next; dead; instr = instr->next) {
		if (!nodes[instr->index].live) {
			ir_remove(instr);
			dead--;
		}
	}
	vec_free(&work);
	free(nodes);
	return changed;
}

/* SPDX-License-Identifier: MIT */
/* Turns a short IF that only computes values into selects. */
#include "compiler/passes.h"

/* An IF runs both sides when lanes differ, and costs three instructions of its own. */
#define MAX_COST 8

static struct ir_instr *find_setter(struct ir_instr *first, struct ir_instr *stop, ir_value phi)
{
	for (; first != stop; first = first->next) {
		if (first->op == IR_SET_PHI && first->target == phi)
			return first;
	}
	return NULL;
}

static bool can_flatten(struct ir_instr *instr)
{
	struct ir_instr *middle = instr->otherwise;
	int cost = 0, unpaired = 0;

	for (struct ir_instr *it = instr->next; it != instr->end && cost <= MAX_COST;
	     it = it->next) {
		if (it->op == IR_SET_PHI && it->index < middle->index) {
			unpaired++;
			cost++;
		} else if (it->op == IR_SET_PHI) {
			unpaired--;
		} else if (it != middle) {
			/* A load may be what the condition guards. */
			if (!(ir_ops[it->op].flags & IR_PURE) ||
			    (ir_ops[it->op].flags & IR_API && (it->src[0] || it->src[1])))
				return false;
			cost += it->op != IR_CONST && it->op != IR_UNDEF && it->op != IR_FNEG;
		}
	}
	if (cost > MAX_COST || unpaired)
		return false;

	/* Only here, where the branches are known to hold no further constructs to search. */
	for (struct ir_instr *it = instr->next; it != middle; it = it->next) {
		if (it->op == IR_SET_PHI && !find_setter(middle, instr->end, it->target))
			return false;
	}
	return true;
}

static void flatten(struct ir_shader *shader, struct ir_instr *instr)
{
	struct ir_instr *middle = instr->otherwise;

	for (struct ir_instr *it = instr->next; it != middle; it = it->next) {
		if (it->op != IR_SET_PHI)
			continue;

		struct ir_instr *other = find_setter(middle, instr->end, it->target);
		struct ir_builder b = { .shader = shader, .before = other };

		other->src[0] = ir_select(&b, instr->src[0], it->src[0], other->src[0]);
		ir_remove(it);
	}
	ir_remove(instr->end);
	ir_remove(middle);
	ir_remove(instr);
}

bool opt_flatten(struct ir_shader *shader)
{
	bool changed = false;

	ir_number(shader);
	ir_foreach(instr, shader) {
		if (instr->op == IR_END && instr->target->otherwise && can_flatten(instr->target)) {
			flatten(shader, instr->target);
			changed = true;
		}
	}
	return changed;
}

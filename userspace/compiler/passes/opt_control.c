/* SPDX-License-Identifier: MIT */
/* Simplifies control flow: constant conditions, unreachable code, needless breaks and nesting. */
#include "compiler/passes.h"

/* Removes from `first` up to `stop`. A removed phi is marked as its own replacement. */
static void remove_range(struct ir_instr *first, struct ir_instr *stop)
{
	for (struct ir_instr *instr = first; instr != stop; instr = instr->next) {
		ir_remove(instr);
		if (instr->op == IR_PHI)
			instr->replacement = instr;
	}
}

static bool fold_conditions(struct ir_shader *shader)
{
	bool changed = false;

	for (struct ir_instr *instr = shader->list.next; instr != &shader->list;
	     instr = instr->next) {
		if (instr->op != IR_IF ||
		    (!ir_is_const(instr->src[0]) && instr->src[0]->op != IR_UNDEF))
			continue;

		struct ir_instr *middle = instr->otherwise, *end = instr->end;

		if (instr->src[0]->imm)
			remove_range(middle ?: end, end);
		else
			remove_range(instr->next, middle ? middle->next : end);
		ir_remove(end);
		ir_remove(instr);
		changed = true;
	}
	return changed;
}

static struct ir_instr *branch_end(struct ir_shader *shader, const struct ir_instr *inside)
{
	struct ir_instr *around = inside->parent;

	if (!around)
		return &shader->list;
	return around->otherwise && inside->index < around->otherwise->index ? around->otherwise :
									       around->end;
}

static bool remove_unreachable(struct ir_shader *shader)
{
	bool *left = xcalloc(shader->list.index + 1, sizeof(bool));
	bool reachable = true, changed = false;

	for (struct ir_instr *instr = shader->list.next; instr != &shader->list;
	     instr = instr->next) {
		struct ir_instr *to = instr->target;

		if (instr->op == IR_BREAK || instr->op == IR_ELSE) {
			left[to->index] |= reachable;
			reachable = instr->op == IR_ELSE;
		} else if (instr->op == IR_END) {
			reachable = left[to->index] || (reachable && to->op != IR_LOOP) ||
				    (to->op == IR_IF && !to->otherwise);
		}
		if (!reachable) {
			struct ir_instr *stop = branch_end(shader, instr);

			changed |= instr->next != stop;
			remove_range(instr->next, stop);
		}
	}
	free(left);
	return changed;
}

/* Two places with one landing have the same effect: nothing is run on the way to it. */
struct landing {
	struct ir_instr *after;     /* of a construct: the first thing that is run after it */
	struct ir_instr *innermost; /* of a landing: the open loop or block that leads to it */
	struct ir_instr *shadowed;  /* of a loop or block: the next one out that does */
};

/* The landing of `from`. Those of all the constructs that end from there on must be known. */
static struct ir_instr *landing_of(const struct landing *all, struct ir_instr *from)
{
	bool leaves = from->op == IR_BREAK || from->op == IR_ELSE ||
		      (from->op == IR_END && from->target->op != IR_LOOP);

	return leaves ? all[from->target->index].after : from;
}

/* Aims each break at the innermost construct that has the same effect, or drops it. */
static bool shorten_breaks(struct ir_shader *shader)
{
	/* The head of the list is a landing too. */
	struct landing *all = xcalloc(shader->list.index + 1, sizeof(*all));
	bool changed = false;

	ir_foreach_reverse(instr, shader) {
		struct ir_instr *to = instr->target;

		if (instr->op == IR_END) {
			struct ir_instr *after = landing_of(all, instr->next);

			all[to->index].after = after;
			all[to->index].shadowed = all[after->index].innermost;
			if (to->op != IR_IF)
				all[after->index].innermost = to;
		} else if (ir_is_construct(instr)) {
			all[all[instr->index].after->index].innermost = all[instr->index].shadowed;
		} else if (instr->op == IR_BREAK) {
			struct ir_instr *after = landing_of(all, instr);
			bool needless = landing_of(all, instr->next) == after;

			if (needless)
				ir_remove(instr);
			instr->target = all[after->index].innermost;
			changed |= needless || instr->target != to;
		}
	}
	free(all);
	return changed;
}

static void swap_branches(struct ir_shader *shader, struct ir_instr *instr)
{
	struct ir_builder b = { .shader = shader, .before = instr };
	struct ir_instr *first = instr->next, *middle = instr->otherwise;

	instr->src[0] = ir_inot(&b, instr->src[0]);
	if (middle->next != instr->end)
		ir_move_range_before(first, middle->next, instr->end->prev);
	if (first != middle)
		ir_move_before(first, middle);
	else
		ir_move_before(instr->end, middle);
}

static bool simplify_if(struct ir_shader *shader, struct ir_instr *instr)
{
	struct ir_instr *middle = instr->otherwise, *end = instr->end;

	if (instr->next == end || (instr->next == middle && middle->next == end)) {
		remove_range(instr, end->next);
		return true;
	}
	if (!middle)
		return false;

	bool then_breaks = middle->prev->op == IR_BREAK, else_breaks = end->prev->op == IR_BREAK;
	bool else_shorter = end->index - middle->index < middle->index - instr->index;

	if (instr->next == middle || (else_breaks && (!then_breaks || else_shorter)))
		swap_branches(shader, instr);
	if (middle->next != end && middle->prev->op != IR_BREAK)
		return false;

	/* The other branch is empty, or is all that can follow. */
	ir_move_before(middle, end);
	ir_remove(middle);
	return true;
}

static bool unnest(struct ir_shader *shader)
{
	bool *is_target = xcalloc(shader->list.index + 1, sizeof(bool));
	VEC(struct ir_instr *) constructs = {};
	bool changed = false;

	ir_foreach(instr, shader) {
		if (instr->op == IR_BREAK)
			is_target[instr->target->index] = true;
		if (instr->op == IR_END)
			vec_push(&constructs, instr->target);
	}
	vec_foreach(it, &constructs) {
		struct ir_instr *instr = *it;

		if (instr->op == IR_IF) {
			changed |= simplify_if(shader, instr);
		} else if (instr->op == IR_BLOCK && !is_target[instr->index]) {
			ir_remove(instr->end);
			ir_remove(instr);
			changed = true;
		}
	}
	vec_free(&constructs);
	free(is_target);
	return changed;
}

static bool has_constructs(const struct ir_shader *shader)
{
	ir_foreach(instr, shader) {
		if (ir_is_construct(instr))
			return true;
	}
	return false;
}

bool opt_control(struct ir_shader *shader)
{
	ir_number(shader);
	if (!has_constructs(shader))
		return false;

	bool changed = fold_conditions(shader);

	if (changed)
		ir_number(shader);
	changed |= remove_unreachable(shader);
	if (changed) {
		ir_foreach(instr, shader) {
			if (instr->op == IR_SET_PHI && instr->target->replacement)
				ir_remove(instr);
		}
	}
	changed |= shorten_breaks(shader);
	if (changed)
		ir_number(shader);
	changed |= unnest(shader);
	return changed;
}

/* SPDX-License-Identifier: MIT */
/*
 * Delays arithmetic until its first use, and into the branch that holds all its uses, wherever
 * that keeps no more registers live than before.
 */
#include "compiler/passes.h"

struct node {
	struct ir_instr *first_user, *last_user; /* as the instructions that they now precede */
	uint32_t live_until;
	struct ir_instr *front; /* the earliest of those that were moved before this one */
};

static bool contains(const struct ir_instr *construct, const struct ir_instr *instr)
{
	return !construct ||
	       (construct->index < instr->index && instr->index < construct->end->index);
}

static bool same_branch(const struct ir_instr *construct, const struct ir_instr *a,
			const struct ir_instr *b)
{
	const struct ir_instr *middle = construct ? construct->otherwise : NULL;

	return contains(construct, b) &&
	       (!middle || (a->index < middle->index) == (b->index < middle->index));
}

/* A value that a loop uses lives to the end of that loop. */
static uint32_t needed_until(const struct ir_instr *value, const struct ir_instr *user)
{
	uint32_t until = user->index;

	for (const struct ir_instr *c = user->parent; !contains(c, value); c = c->parent) {
		if (c->op == IR_LOOP)
			until = c->end->index;
	}
	return until;
}

static void extend_sources(struct node *nodes, const struct ir_instr *instr,
			   const struct ir_instr *position)
{
	ir_foreach_source(src, instr) {
		uint32_t *until = &nodes[(*src)->index].live_until;

		*until = MAX(*until, needed_until(*src, position));
	}
}

static bool is_free(const struct ir_instr *value)
{
	return value->op == IR_CONST || value->op == IR_UNIFORM_REG || value->op == IR_UNDEF;
}

/* The bits that moving an instruction stops, less those that it starts, keeping live. */
static int gain(const struct node *nodes, const struct ir_instr *instr, const struct ir_instr *to)
{
	int bits = MAX(instr->bits, 16) * instr->comps;

	ir_foreach_source(src, instr) {
		if (!is_free(*src) && nodes[(*src)->index].live_until < needed_until(*src, to))
			bits -= MAX((*src)->bits, 16);
	}
	return bits;
}

static struct ir_instr *find_place(const struct node *nodes, struct ir_instr *instr)
{
	const struct node *node = &nodes[instr->index];
	struct ir_instr *place = node->first_user;

	if (!place || !same_branch(instr->parent, instr, node->last_user))
		return NULL;
	while (!same_branch(place->parent, place, node->last_user))
		place = place->parent;
	for (struct ir_instr *c = place->parent; c != instr->parent; c = c->parent) {
		if (c->op == IR_LOOP)
			place = c;
	}
	return gain(nodes, instr, place) >= 0 ? place : NULL;
}

bool opt_sink(struct ir_shader *shader)
{
	struct node *nodes = xcalloc(ir_number(shader) + 1, sizeof(*nodes));
	bool changed = false;

	ir_foreach(instr, shader) {
		extend_sources(nodes, instr, instr);
		nodes[instr->index].front = instr;
	}
	ir_foreach_reverse(instr, shader) {
		bool movable = ir_is_pure(instr) && !is_free(instr) &&
			       instr->op != IR_LOAD_GLOBAL && instr->op != IR_LOAD_VARYING;
		struct ir_instr *place = movable ? find_place(nodes, instr) : NULL;

		if (place) {
			changed |= instr->next != nodes[place->index].front;
			ir_move_before(nodes[place->index].front, instr);
			nodes[place->index].front = instr;
			extend_sources(nodes, instr, place);
		}
		place = place ?: instr;
		ir_foreach_source(src, instr) {
			struct node *node = &nodes[(*src)->index];

			if (!node->first_user || place->index < node->first_user->index)
				node->first_user = place;
			if (!node->last_user || place->index > node->last_user->index)
				node->last_user = place;
		}
	}
	free(nodes);
	return changed;
}

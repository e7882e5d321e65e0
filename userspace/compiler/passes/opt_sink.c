/* SPDX-License-Identifier: MIT */
/*
 * Delays arithmetic until its first use, and into the branch that holds all its uses, wherever
 * that keeps no more registers live than before.
 */
#include "compiler/nesting.h"
#include "compiler/passes.h"

struct node {
	struct ir_instr *first_user, *last_user; /* as the instructions that they now precede */
	uint32_t live_until;
	struct ir_instr *front; /* the earliest of those that were moved before this one */
};

struct state {
	struct node *nodes; /* by instruction index */
	struct ir_nesting *constructs, *loops;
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
static uint32_t needed_until(const struct state *s, const struct ir_instr *value,
			     const struct ir_instr *user)
{
	const struct ir_instr *loop = ir_outermost_apart(s->loops, user, value);

	return (loop ? loop->end : user)->index;
}

static void extend_sources(struct state *s, const struct ir_instr *instr,
			   const struct ir_instr *position)
{
	ir_foreach_source(src, instr) {
		uint32_t *until = &s->nodes[(*src)->index].live_until;

		*until = MAX(*until, needed_until(s, *src, position));
	}
}

static bool is_free(const struct ir_instr *value)
{
	return value->op == IR_CONST || value->op == IR_UNIFORM_REG || value->op == IR_UNDEF;
}

/* The bits that moving an instruction stops, less those that it starts, keeping live. */
static int gain(const struct state *s, const struct ir_instr *instr, const struct ir_instr *to)
{
	int bits = MAX(instr->bits, 16) * instr->comps;

	ir_foreach_source(src, instr) {
		if (!is_free(*src) &&
		    s->nodes[(*src)->index].live_until < needed_until(s, *src, to))
			bits -= MAX((*src)->bits, 16);
	}
	return bits;
}

static struct ir_instr *find_place(const struct state *s, struct ir_instr *instr)
{
	const struct node *node = &s->nodes[instr->index];
	struct ir_instr *place = node->first_user;

	if (!place || !same_branch(instr->parent, instr, node->last_user))
		return NULL;
	place = ir_outermost_apart(s->constructs, place, node->last_user) ?: place;
	if (!same_branch(place->parent, place, node->last_user))
		place = place->parent;
	place = ir_outermost_apart(s->loops, place, instr) ?: place;
	return gain(s, instr, place) >= 0 ? place : NULL;
}

bool opt_sink(struct ir_shader *shader)
{
	uint32_t count = ir_number(shader);
	struct node *nodes = xcalloc(count + 1, sizeof(*nodes));
	struct state s = { nodes, ir_nesting_create(shader, count, false),
			   ir_nesting_create(shader, count, true) };
	bool changed = false;

	ir_foreach(instr, shader) {
		extend_sources(&s, instr, instr);
		nodes[instr->index].front = instr;
	}
	ir_foreach_reverse(instr, shader) {
		bool movable = ir_is_pure(instr) && !is_free(instr) &&
			       instr->op != IR_LOAD_GLOBAL && instr->op != IR_LOAD_VARYING;
		struct ir_instr *place = movable ? find_place(&s, instr) : NULL;

		if (place) {
			changed |= instr->next != nodes[place->index].front;
			ir_move_before(nodes[place->index].front, instr);
			nodes[place->index].front = instr;
			extend_sources(&s, instr, place);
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
	free(s.loops);
	free(s.constructs);
	free(nodes);
	return changed;
}

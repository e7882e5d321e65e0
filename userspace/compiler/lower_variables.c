/* SPDX-License-Identifier: MIT */
/*
 * Turns variables into SSA values. Wherever paths meet, each variable that the construct stores
 * gets a phi, with one SET_PHI on every edge. opt_phis and opt_dead_code drop the needless ones.
 */
#include "compiler/passes.h"

struct merge {
	uint32_t variable;
	ir_value on_entry, header_phi, exit_phi;
};

struct construct {
	VEC(struct merge) merges;
	bool entered, left; /* whether any path gets there */
};

struct state {
	struct ir_shader *shader;
	struct construct *constructs; /* by instruction index */
	ir_value *current;            /* by variable; NULL until stored */
	uint8_t *bits;
	bool reachable;
};

static void find_stores(struct state *s)
{
	struct ir_instr **last = xcalloc(s->shader->variable_count, sizeof(*last));
	size_t merges = 0;

	ir_foreach(instr, s->shader) {
		if (instr->op != IR_STORE_VAR)
			continue;

		/* A construct that was open at the previous store already lists the variable. */
		const struct ir_instr *previous = last[instr->base];

		/* Past the limit, their phis alone will make the shader too large. */
		for (struct ir_instr *c = instr->parent;
		     c && (!previous || previous->index < c->index) && merges++ <= IR_MAX_ALLOCATED;
		     c = c->parent)
			vec_push(&s->constructs[c->index].merges,
				 (struct merge){ .variable = instr->base });
		last[instr->base] = instr;
		s->bits[instr->base] = instr->src[0]->bits;
	}
	free(last);
}

static void add_edge(struct state *s, struct ir_instr *before, struct ir_instr *to, bool header)
{
	struct ir_builder b = { .shader = s->shader, .before = before };
	struct construct *construct = &s->constructs[to->index];

	if (!s->reachable)
		return;
	construct->left |= !header;
	vec_foreach(merge, &construct->merges) {
		ir_value phi = header ? merge->header_phi : merge->exit_phi;
		ir_value value = s->current[merge->variable] ?: ir_undef(&b, phi->bits);

		ir_emit(&b, IR_SET_PHI, .src = { value }, .target = phi);
	}
}

static ir_value phi_after(struct state *s, struct ir_instr *position, uint32_t variable)
{
	struct ir_builder b = { .shader = s->shader, .before = position->next };

	return ir_emit(&b, IR_PHI, .bits = s->bits[variable]);
}

static void enter(struct state *s, struct ir_instr *instr)
{
	struct construct *construct = &s->constructs[instr->index];

	construct->entered = s->reachable;
	vec_foreach(merge, &construct->merges) {
		merge->on_entry = s->current[merge->variable];
		merge->exit_phi = phi_after(s, instr->end, merge->variable);
		if (instr->op == IR_LOOP)
			merge->header_phi = phi_after(s, instr, merge->variable);
	}
	if (instr->op == IR_LOOP) {
		add_edge(s, instr, instr, true);
		vec_foreach(merge, &construct->merges)
			s->current[merge->variable] = merge->header_phi;
	}
}

static void enter_else(struct state *s, struct ir_instr *instr)
{
	struct construct *construct = &s->constructs[instr->target->index];

	add_edge(s, instr, instr->target, false);
	vec_foreach(merge, &construct->merges)
		s->current[merge->variable] = merge->on_entry;
	s->reachable = construct->entered;
}

static void leave(struct state *s, struct ir_instr *end)
{
	struct ir_instr *opener = end->target;
	struct construct *construct = &s->constructs[opener->index];
	struct ir_builder b = { .shader = s->shader, .before = end };

	if (opener->op == IR_IF && !opener->otherwise) {
		if (construct->merges.count)
			enter_else(s, ir_emit(&b, IR_ELSE, .target = opener));
		construct->left = construct->entered;
	}
	add_edge(s, end, opener, opener->op == IR_LOOP);
	vec_foreach(merge, &construct->merges)
		s->current[merge->variable] = merge->exit_phi;
	s->reachable = construct->left;
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	struct state *s = data;

	switch (instr->op) {
	case IR_LOAD_VAR:
		return s->current[instr->base] ?: ir_undef(b, instr->bits);
	case IR_STORE_VAR:
		s->current[instr->base] = instr->src[0];
		return IR_REMOVE;
	case IR_IF:
	case IR_LOOP:
	case IR_BLOCK:
		enter(s, instr);
		break;
	case IR_ELSE:
		enter_else(s, instr);
		break;
	case IR_BREAK:
		add_edge(s, instr, instr->target, false);
		s->reachable = false;
		break;
	case IR_END:
		leave(s, instr);
		break;
	default:
		break;
	}
	return NULL;
}

bool lower_variables(struct ir_shader *shader)
{
	if (!shader->variable_count)
		return false;

	uint32_t count = ir_number(shader);
	struct state s = {
		.shader = shader,
		.constructs = xcalloc(count + 1, sizeof(*s.constructs)),
		.current = xcalloc(shader->variable_count, sizeof(*s.current)),
		.bits = xcalloc(shader->variable_count, 1),
		.reachable = true,
	};

	find_stores(&s);
	ir_lower(shader, lower, &s);
	shader->variable_count = 0;
	for (uint32_t i = 0; i < count; i++)
		vec_free(&s.constructs[i].merges);
	free(s.constructs);
	free(s.current);
	free(s.bits);
	return true;
}

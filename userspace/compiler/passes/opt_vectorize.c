/* SPDX-License-Identifier: MIT */
/*
 * Joins scalar loads, or stores, of neighbouring addresses or varyings. Loads move up to the first
 * of their group and stores down to the last, never past control flow or an access that might
 * overlap. Coherent accesses keep their order, so they join only their neighbours in the code.
 */
#include "compiler/compiler.h"
#include "compiler/passes.h"

#define MAX_TERMS 6
#define MAX_LOOK_BACK 8
#define WINDOW 64

/* An address as a sum of multiples of values, plus a constant. */
struct access {
	struct ir_instr *instr;
	struct term {
		ir_value value;
		int64_t factor;
	} terms[MAX_TERMS];
	unsigned term_count;
	uint64_t offset_B;
};

struct window {
	struct access accesses[WINDOW];
	unsigned count;
};

struct state {
	struct ir_shader *shader;
	struct window constants, loads, stores;
	bool changed;
};

/* This sees through the extension of 32 bits: two neighbours are never 4 GiB apart. */
static bool add_terms(struct access *access, ir_value value, uint64_t factor, unsigned depth)
{
	/* Constants cost no depth, or neighbours would be cut into different terms. */
	for (; ir_is_op_imm(value, IR_IADD); value = value->src[0])
		access->offset_B += factor * sign_extend(value->src[1]->imm, value->bits);
	if (ir_is_const(value)) {
		access->offset_B += factor * sign_extend(value->imm, value->bits);
		return true;
	}
	if (depth && value->op == IR_IADD)
		return add_terms(access, value->src[0], factor, depth - 1) &&
		       add_terms(access, value->src[1], factor, depth - 1);
	if (depth && ir_is_op_imm(value, IR_IMUL))
		return add_terms(access, value->src[0],
				 factor * sign_extend(value->src[1]->imm, value->bits), depth - 1);
	if (depth && ir_is_extension(value) && value->src[0]->bits == 32)
		return add_terms(access, value->src[0], factor, depth - 1);
	if (access->term_count == MAX_TERMS)
		return false;
	access->terms[access->term_count++] = (struct term){ value, factor };
	return true;
}

/* Looks as far back as there is room for terms. At depth 0 there is only one. */
static void find_terms(struct access *access, ir_value address)
{
	const struct access blank = *access;

	for (unsigned depth = MAX_LOOK_BACK; !add_terms(access, address, 1, depth); depth--)
		*access = blank;
}

static unsigned width(const struct access *access)
{
	return access->instr->bits ?: access->instr->src[1]->bits;
}

static bool related(const struct access *a, const struct access *b)
{
	return a->instr->op == b->instr->op && a->instr->flags == b->instr->flags &&
	       a->instr->mode == b->instr->mode && width(a) == width(b) &&
	       !memcmp(a->terms, b->terms, sizeof(a->terms));
}

static struct access *find(struct window *window, const struct access *like, uint64_t offset_B)
{
	for (struct access *it = window->accesses; it < window->accesses + window->count; it++) {
		if (it->instr && it->offset_B == offset_B && related(it, like))
			return it;
	}
	return NULL;
}

static void join(struct state *s, struct access **run, unsigned count)
{
	bool store = !run[0]->instr->bits;
	const struct access *anchor = run[0];
	ir_value comps[IR_MAX_COMPS];

	for (unsigned i = 0; i < count; i++) {
		comps[i] = run[i]->instr->src[1];
		if (store ? run[i] > anchor : run[i] < anchor)
			anchor = run[i];
	}

	struct ir_builder b = { .shader = s->shader, .before = anchor->instr };
	struct ir_instr model = *anchor->instr;

	model.base = run[0]->instr->base;
	if (store)
		model.src[0] = run[0]->instr->src[0];
	else if (model.src[0])
		model.src[0] = ir_iadd_imm(&b, model.src[0], run[0]->offset_B - anchor->offset_B);
	if (store)
		model.src[1] = ir_vec(&b, comps, count);
	else
		model.comps = count;

	ir_value whole = ir_insert(&b, &model);

	for (unsigned i = 0; i < count && !store; i++)
		run[i]->instr->replacement = ir_extract(&b, whole, i);
	for (unsigned i = 0; i < count; i++)
		ir_remove(run[i]->instr);
	s->changed = true;
}

static void flush(struct state *s, struct window *window)
{
	for (struct access *it = window->accesses; it < window->accesses + window->count; it++) {
		while (it->instr) {
			struct access *run[IR_MAX_COMPS] = { it }, *other;
			unsigned size_B = width(it) / 8, count = 1;

			while ((other = find(window, it, run[0]->offset_B - size_B)))
				run[0] = other;
			while (count < IR_MAX_COMPS &&
			       (other = find(window, it, run[0]->offset_B + count * size_B)))
				run[count++] = other;
			if (count > 1)
				join(s, run, count);
			while (count--)
				run[count]->instr = NULL;
		}
	}
	window->count = 0;
}

static bool may_not_pass(const struct window *window, const struct access *access)
{
	const struct access *last = &window->accesses[window->count - 1];

	return (access->instr->flags | last->instr->flags) & IR_COHERENT &&
	       !(related(last, access) && access->offset_B == last->offset_B + width(last) / 8);
}

static void add(struct state *s, struct window *window, struct ir_instr *instr)
{
	struct access access = { .instr = instr,
				 .offset_B = (uint64_t)instr->base * instr->bits / 8 };
	bool store = window == &s->stores;
	bool usable = instr->format == IR_FORMAT_AUTO &&
		      (store ? instr->src[1] : instr)->comps == 1 && width(&access) >= 8;

	if (usable && instr->src[0])
		find_terms(&access, instr->src[0]);
	if (window->count == WINDOW || (window->count && may_not_pass(window, &access)) ||
	    (store && window->count &&
	     (!usable || !related(window->accesses, &access) ||
	      find(window, &access, access.offset_B))))
		flush(s, window);
	if (usable)
		window->accesses[window->count++] = access;
}

bool opt_vectorize(struct ir_shader *shader)
{
	struct state *s = xcalloc(1, sizeof(*s));

	s->shader = shader;
	ir_foreach(instr, shader) {
		bool load = instr->op == IR_LOAD_GLOBAL || instr->op == IR_LOAD_LOCAL;
		bool varying = instr->op == IR_LOAD_VARYING && instr->mode != IR_INTERP_FLAT &&
			       instr->base != COMPILER_VARYING_W;

		if (varying || (load && ir_is_pure(instr))) {
			add(s, &s->constants, instr);
		} else if (load) {
			flush(s, &s->stores);
			add(s, &s->loads, instr);
		} else if (instr->op == IR_STORE_GLOBAL || instr->op == IR_STORE_LOCAL) {
			flush(s, &s->loads);
			add(s, &s->stores, instr);
		} else if (ir_has_effect(instr) && instr->op != IR_STORE_VARYING) {
			flush(s, &s->constants);
			flush(s, &s->loads);
			flush(s, &s->stores);
		}
	}
	flush(s, &s->constants);
	flush(s, &s->loads);
	flush(s, &s->stores);
	ir_resolve(shader);

	bool changed = s->changed;

	free(s);
	return changed;
}

/* SPDX-License-Identifier: MIT */
/*
 * Unrolls each small innermost loop that constants make end within a few turns. The turns are
 * copied in front of the loop, which stays, so the code is right whatever the count: folding then
 * finds that the last copy always leaves. Values pass between the copies in variables.
 */
#include "compiler/passes.h"

#define MAX_TURNS 33     /* the last of which may be only the test that leaves */
#define MAX_COST 1024    /* of all the copies of one loop */
#define MAX_SHADER 16384 /* unrolling takes no shader past this many instructions */

/* An array that is indexed at run time may become a select for each of this many elements. */
#define INDEXING_COST 64

struct plan {
	struct ir_instr *loop;
	unsigned turns;
};

struct node {
	struct ir_instr *loop; /* the one around it, if that is to be unrolled */
	uint32_t last_use;
	struct ir_variable input;  /* stands for a phi's; of no bits until it is needed */
	struct ir_variable result; /* for the uses after the loop */

	/* While turns are counted: its value, and a phi's next one. */
	struct number {
		bool known;
		uint64_t imm;
	} now, next;
	bool has_entry;
};

static struct number number_of(const struct node *nodes, const struct ir_instr *value)
{
	if (value->op == IR_PRIVATE)
		return (struct number){ true, 0 };
	return ir_is_const(value) ? (struct number){ true, value->imm } : nodes[value->index].now;
}

static void survey(struct ir_shader *shader, struct node *nodes)
{
	ir_foreach(instr, shader) {
		ir_foreach_source(src, instr)
			nodes[(*src)->index].last_use = instr->index;
		if (instr->op != IR_SET_PHI || instr->index > instr->target->index)
			continue;

		struct node *phi = &nodes[instr->target->index];

		phi->next = phi->has_entry ? (struct number){} : number_of(nodes, instr->src[0]);
		phi->has_entry = true;
	}
}

/* The cost of one turn, or 0 if it cannot be unrolled. */
static unsigned cost_of(const struct node *nodes, const struct ir_instr *loop)
{
	unsigned cost = 1;

	for (const struct ir_instr *it = loop->next; it != loop->end; it = it->next) {
		/* A variable holds only a scalar. */
		if (it->op == IR_LOOP ||
		    (it->comps > 1 && nodes[it->index].last_use > loop->end->index))
			return 0;
		cost += it->op != IR_CONST && it->op != IR_PHI && it->op != IR_SET_PHI &&
			it->op != IR_FNEG;
	}
	return cost;
}

static struct number evaluate(const struct node *nodes, const struct ir_instr *instr)
{
	struct ir_instr copy = *instr, constants[IR_MAX_SOURCES];
	struct number result = {};

	ir_foreach_source(src, &copy) {
		struct number number = number_of(nodes, *src);
		struct ir_instr *constant = &constants[src - copy.src];

		if (!number.known)
			return result;
		*constant = (struct ir_instr){ .op = IR_CONST, .bits = (*src)->bits };
		constant->imm = number.imm;
		*src = constant;
	}
	result.known = ir_evaluate(&copy, &result.imm);
	return result;
}

static bool surely_leaves(const struct node *nodes, const struct ir_instr *instr)
{
	if (instr->op != IR_IF)
		return instr->op == IR_BREAK;

	struct number condition = number_of(nodes, instr->src[0]);

	return condition.known && condition.imm &&
	       (instr->otherwise ?: instr->end)->prev->op == IR_BREAK;
}

/*
 * Runs the loop on what is constant. Gives the turn on which it must end, or 0, and adds the cost
 * of the array accesses whose places are not constant.
 */
static unsigned count_turns(struct node *nodes, const struct ir_instr *loop, unsigned most,
			    unsigned *indexing)
{
	for (unsigned turn = 1; turn <= most; turn++) {
		for (const struct ir_instr *it = loop->next; it != loop->end; it = it->next) {
			struct node *node = &nodes[it->index];
			bool always_runs = it->parent == loop;

			if (always_runs && surely_leaves(nodes, it))
				return turn;
			if ((it->op == IR_LOAD_PRIVATE || it->op == IR_STORE_PRIVATE) &&
			    !number_of(nodes, it->src[0]).known)
				*indexing += INDEXING_COST;
			if (it->op != IR_SET_PHI)
				node->now = it->op == IR_PHI ? node->next : evaluate(nodes, it);
			else if (it->target->index < loop->end->index)
				nodes[it->target->index].next =
					always_runs ? number_of(nodes, it->src[0]) :
						      (struct number){};
		}
	}
	return 0;
}

static unsigned choose(struct node *nodes, struct ir_instr *loop, uint32_t *shader_size)
{
	unsigned cost = cost_of(nodes, loop), size = loop->end->index - loop->index, indexing = 0;
	unsigned turns =
		cost ? count_turns(nodes, loop, MIN(MAX_COST / cost, MAX_TURNS), &indexing) : 0;

	if (turns * cost + indexing > MAX_COST ||
	    *shader_size + turns * size + indexing > MAX_SHADER)
		turns = 0;
	*shader_size += turns ? turns * size + indexing : 0;
	for (struct ir_instr *it = loop->next; cost && it != loop->end; it = it->next) {
		nodes[it->index].loop = turns ? loop : NULL;
		nodes[it->index].now.known = false;
	}
	return turns;
}

static struct ir_variable input_of(struct ir_shader *shader, struct node *nodes, ir_value value)
{
	struct ir_variable *variable = &nodes[value->index].input;

	if (!variable->bits)
		*variable = ir_variable_create(shader, value->bits);
	return *variable;
}

/* Leaves a chosen loop with no phis, and with no value that is used after it. */
static void use_variables(struct ir_shader *shader, struct node *nodes)
{
	ir_foreach(instr, shader) {
		struct ir_builder b = { .shader = shader, .before = instr };
		struct ir_builder after = { .shader = shader, .before = instr->next };
		struct node *node = &nodes[instr->index];

		ir_foreach_source(src, instr) {
			const struct node *source = &nodes[(*src)->index];

			if (source->loop && source->loop != node->loop)
				*src = ir_load_var(&b, source->result);
		}
		if (instr->op == IR_SET_PHI && nodes[instr->target->index].loop) {
			instr->op = IR_STORE_VAR;
			instr->base = input_of(shader, nodes, instr->target).id;
			instr->target = NULL;
		} else if (instr->op == IR_PHI && node->loop) {
			instr->op = IR_LOAD_VAR;
			instr->base = input_of(shader, nodes, instr).id;
		}
		if (node->loop && node->last_use > node->loop->end->index) {
			node->result = ir_variable_create(shader, instr->bits);
			ir_store_var(&after, node->result, instr);
		}
	}
}

static void copy_turns(struct ir_shader *shader, struct ir_instr *loop, unsigned turns)
{
	struct ir_builder b = { .shader = shader, .before = loop };
	uint32_t first = loop->index, size = loop->end->index - first;
	ir_value *copies = xcalloc(size, sizeof(ir_value));

	copies[0] = ir_block(&b); /* takes the loop's breaks */
	while (turns--) {
		for (struct ir_instr *it = loop->next; it != loop->end; it = it->next) {
			ir_value copy = copies[it->index - first] = ir_insert(&b, it);

			ir_foreach_source(src, copy) {
				if ((*src)->index >= first)
					*src = copies[(*src)->index - first];
			}
			if (it->target && it->target->index - first < size)
				copy->target = copies[it->target->index - first];
		}
	}
	b.before = loop->end->next;
	ir_end(&b, copies[0]);
	free(copies);
}

bool opt_unroll(struct ir_shader *shader)
{
	uint32_t size = ir_number(shader);
	struct node *nodes = xcalloc(size + 1, sizeof(*nodes));
	VEC(struct plan) plans = {};

	survey(shader, nodes);
	ir_foreach(instr, shader) {
		unsigned turns = instr->op == IR_LOOP ? choose(nodes, instr, &size) : 0;

		if (turns)
			vec_push(&plans, (struct plan){ instr, turns });
	}

	bool changed = plans.count;

	if (changed) {
		use_variables(shader, nodes);
		ir_number(shader);
	}
	vec_foreach(plan, &plans)
		copy_turns(shader, plan->loop, plan->turns);
	vec_free(&plans);
	free(nodes);
	return changed;
}

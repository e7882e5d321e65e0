/* SPDX-License-Identifier: MIT */
/*
 * Turns variables into SSA values. Each load looks back for what defines it: a store, or a phi
 * where paths meet, whose edges then look back in turn. So only the phis that are read are made.
 *
 * A phi has a SET_PHI on every edge, and a switch whose n cases each change a variable of their own
 * would need n * n. A variable that costs so much more than its accesses stays a variable, to which
 * the back end gives a register.
 */
#include "compiler/nesting.h"
#include "compiler/passes.h"

/* A variable may look back this often for each access, and then draws on the shader's reserve. */
#define STEPS_PER_ACCESS 16
#define RESERVE_STEPS 8192

/*
 * A definition is a STORE_VAR, a LOOP for a phi at its top, an END for a phi after it, or NULL.
 * An edge is the instruction in front of which it is taken. An IF stands for its missing ELSE.
 */
struct node {
	struct ir_instr *first_edge; /* of a LOOP or END: into its phis */
	struct ir_instr *next_edge, *next_access;
	struct ir_instr *added_else; /* of an IF */
	bool entered;                /* of a construct: whether any path gets there */

	/* These hold while their stamp is that of the variable in hand. */
	uint32_t definition_stamp, phi_stamp;
	struct ir_instr *definition; /* that reaches this instruction */
	ir_value phi;

	ir_value lowered; /* of a load: its STORE_VAR or phi. Else IR_REMOVE, or NULL to keep it */
};

typedef VEC(struct ir_instr *) instr_list;

struct state {
	struct ir_shader *shader;
	struct node *nodes; /* by instruction index */
	struct ir_nesting *constructs, *loops;

	uint32_t stamp;
	size_t steps;
	instr_list stores, loads, phis, path;
};

static void add_edge(struct node *nodes, struct ir_instr *edge, const struct ir_instr *to)
{
	nodes[edge->index].next_edge = nodes[to->index].first_edge;
	nodes[to->index].first_edge = edge;
}

static void find_edges(struct ir_shader *shader, struct node *nodes)
{
	bool reachable = true;

	ir_foreach(instr, shader) {
		struct ir_instr *to = instr->target;

		if (ir_is_construct(instr)) {
			nodes[instr->index].entered = reachable;
			if (reachable && instr->op != IR_BLOCK && !instr->otherwise)
				add_edge(nodes, instr, instr->op == IR_LOOP ? instr : instr->end);
		} else if (instr->op == IR_BREAK || instr->op == IR_ELSE) {
			if (reachable)
				add_edge(nodes, instr, to->end);
			reachable = instr->op == IR_ELSE && nodes[to->index].entered;
		} else if (instr->op == IR_END) {
			if (reachable)
				add_edge(nodes, instr, to->op == IR_LOOP ? to : instr);
			reachable = nodes[instr->index].first_edge;
		}
	}
}

static struct ir_instr *next_edge(const struct state *s, const struct ir_instr *edge)
{
	return s->nodes[edge->index].next_edge;
}

static size_t stores_before(const struct state *s, const struct ir_instr *position)
{
	size_t low = 0, high = s->stores.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (s->stores.items[middle]->index < position->index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Finds the definition that reaches `at`, or else gives an earlier place that has the same one. */
static struct ir_instr *look_back(const struct state *s, const struct ir_instr *at,
				  struct ir_instr **definition)
{
	size_t before = stores_before(s, at);
	struct ir_instr *store = before ? s->stores.items[before - 1] : NULL;

	*definition = before < s->stores.count ?
			      ir_innermost_shared(s->loops, at, s->stores.items[before]) :
			      NULL;
	if (!store || (*definition && (*definition)->index > store->index))
		return NULL;

	struct ir_instr *closed = ir_outermost_apart(s->constructs, store, at);
	struct ir_instr *around = (closed ?: store)->parent;

	if (around && around->otherwise && store->index < around->otherwise->index &&
	    around->otherwise->index < at->index)
		return around;
	*definition = closed ? closed->end : store;

	struct ir_instr *edge = closed ? s->nodes[closed->end->index].first_edge : NULL;

	return edge && !next_edge(s, edge) ? edge : NULL;
}

/* Also lists the definition in s->phis, if it is one that is new. */
static struct ir_instr *find_definition(struct state *s, struct ir_instr *at)
{
	struct ir_instr *definition = NULL;

	s->path.count = 0;
	for (; at && s->nodes[at->index].definition_stamp != s->stamp;
	     at = look_back(s, at, &definition))
		vec_push(&s->path, at);
	if (at)
		definition = s->nodes[at->index].definition;
	s->steps += s->path.count;
	vec_foreach(place, &s->path) {
		s->nodes[(*place)->index].definition = definition;
		s->nodes[(*place)->index].definition_stamp = s->stamp;
	}
	if (definition && definition->op != IR_STORE_VAR &&
	    s->nodes[definition->index].phi_stamp != s->stamp) {
		s->nodes[definition->index].phi_stamp = s->stamp;
		vec_push(&s->phis, definition);
	}
	return definition;
}

/* Changes no code. False if it would take more than that many steps. */
static bool find_phis(struct state *s, size_t most)
{
	vec_foreach(load, &s->loads) {
		find_definition(s, *load);
		if (s->steps > most)
			return false;
	}
	for (size_t i = 0; i < s->phis.count; i++) {
		struct ir_instr *edge = s->nodes[s->phis.items[i]->index].first_edge;

		for (; edge; edge = next_edge(s, edge)) {
			find_definition(s, edge);
			if (s->steps > most)
				return false;
		}
	}
	return true;
}

/* Where the SET_PHIs of an edge go. */
static struct ir_instr *place_of(struct state *s, struct ir_instr *edge)
{
	if (edge->op == IR_END)
		return s->nodes[edge->target->index].added_else ?: edge;
	if (edge->op != IR_IF)
		return edge;

	struct ir_builder b = { .shader = s->shader, .before = edge->end };
	struct node *node = &s->nodes[edge->index];

	node->added_else = node->added_else ?: ir_emit(&b, IR_ELSE, .target = edge);
	return edge->end;
}

/* A store stands for its source, which may be a load that is yet to be replaced. */
static ir_value reaching(struct state *s, struct ir_instr *at, struct ir_instr *before,
			 unsigned bits)
{
	struct ir_instr *definition = find_definition(s, at);

	if (!definition)
		return ir_undef(&(struct ir_builder){ .shader = s->shader, .before = before },
				bits);
	return definition->op == IR_STORE_VAR ? definition : s->nodes[definition->index].phi;
}

static ir_value value_of(ir_value reached)
{
	return reached->op == IR_STORE_VAR ? reached->src[0] : reached;
}

static void make_phis(struct state *s, unsigned bits)
{
	struct ir_builder b = { .shader = s->shader };

	vec_foreach(site, &s->phis) {
		b.before = (*site)->next;
		s->nodes[(*site)->index].phi = ir_emit(&b, IR_PHI, .bits = bits);
	}
	vec_foreach(site, &s->phis) {
		const struct node *node = &s->nodes[(*site)->index];

		for (struct ir_instr *edge = node->first_edge; edge; edge = next_edge(s, edge)) {
			b.before = place_of(s, edge);
			ir_emit(&b, IR_SET_PHI,
				.src = { value_of(reaching(s, edge, b.before, bits)) },
				.target = node->phi);
		}
	}
}

/* False if it stays a variable. */
static bool plan_variable(struct state *s, struct ir_instr *first)
{
	s->stamp++;
	s->steps = s->stores.count = s->loads.count = s->phis.count = 0;
	for (struct ir_instr *it = first; it; it = s->nodes[it->index].next_access)
		vec_push(it->op == IR_STORE_VAR ? &s->stores : &s->loads, it);

	size_t own = STEPS_PER_ACCESS * (s->stores.count + s->loads.count);
	size_t *drawn = &s->shader->reserve_drawn;
	bool affordable = find_phis(s, own + RESERVE_STEPS - *drawn);

	*drawn = MIN(*drawn + MAX(s->steps, own) - own, RESERVE_STEPS);
	if (!affordable)
		return false;
	if (s->loads.count)
		make_phis(s, s->loads.items[0]->bits);
	vec_foreach(load, &s->loads)
		s->nodes[(*load)->index].lowered = reaching(s, *load, *load, (*load)->bits);
	vec_foreach(store, &s->stores)
		s->nodes[(*store)->index].lowered = IR_REMOVE;
	return true;
}

static bool is_access(const struct ir_instr *instr)
{
	return instr->op == IR_LOAD_VAR || instr->op == IR_STORE_VAR;
}

static ir_value lower(struct ir_builder *b UNUSED, struct ir_instr *instr, void *data)
{
	const struct node *nodes = data;
	ir_value lowered = is_access(instr) ? nodes[instr->index].lowered : NULL;

	return lowered && lowered != IR_REMOVE ? value_of(lowered) : lowered;
}

bool lower_variables(struct ir_shader *shader)
{
	if (!shader->variable_count)
		return false;

	uint32_t count = ir_number(shader);
	struct ir_instr **firsts = xcalloc(shader->variable_count, sizeof(*firsts));
	struct state s = {
		.shader = shader,
		.nodes = xcalloc(count + 1, sizeof(*s.nodes)),
		.constructs = ir_nesting_create(shader, count, false),
		.loops = ir_nesting_create(shader, count, true),
	};
	bool all = true;

	find_edges(shader, s.nodes);
	ir_foreach_reverse(instr, shader) {
		if (is_access(instr)) {
			s.nodes[instr->index].next_access = firsts[instr->base];
			firsts[instr->base] = instr;
		}
	}
	ir_foreach(instr, shader) {
		if (is_access(instr) && firsts[instr->base] == instr &&
		    shader->allocated <= IR_MAX_ALLOCATED)
			all &= plan_variable(&s, instr);
	}

	bool changed = ir_lower(shader, lower, s.nodes);

	if (all)
		shader->variable_count = 0;
	vec_free(&s.stores);
	vec_free(&s.loads);
	vec_free(&s.phis);
	vec_free(&s.path);
	free(s.loops);
	free(s.constructs);
	free(s.nodes);
	free(firsts);
	return changed;
}

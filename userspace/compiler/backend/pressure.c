/* SPDX-License-Identifier: MIT */
/*
 * Orders straight-line code to need few registers. It takes the results that must come out of a
 * region one by one, and computes only what the next one needs. After each instruction it also runs
 * whatever now frees as many registers as it takes:
 *
 *   before:  load a; load b; x = a * u;     after:  load a; x = a * u; st_var x;
 *            y = b * u; st_var x; st_var y          load b; y = b * u; st_var y
 *
 * That puts each load next to its use, and mir_hide_latency() then moves it up again as far as the
 * registers allow. A region keeps its old order unless the new one is better.
 */
#include "compiler/backend/mir.h"

#define MAX_REGION 1024 /* instructions, which also bounds the recursion */
#define NOBODY UINT16_MAX

typedef VEC(uint16_t) indices;

/* What one half of a virtual register holds in a region. */
struct value {
	uint16_t writer, readers; /* NOBODY if it comes from outside; a count */
	uint16_t reader_sum;      /* the XOR of their numbers, which names the last one left */
	bool outlives;
};

struct node {
	struct span {
		uint32_t first, end;
	} before, reads, writes; /* in region.edges, region.reads and region.values */
	uint16_t height, waiting;
	bool is_done;
	indices after;
};

struct region {
	const struct mir_program *program;
	uint32_t *value_of; /* by half of a virtual register: one more than a number in `values` */
	uint32_t start, count;
	VEC(uint32_t) cells; /* those of `value_of` that are set */
	VEC(struct value) values;
	VEC(struct value) left; /* the values, with the readers that have yet to run */
	indices edges, reads, order, candidates;
	struct node nodes[MAX_REGION];
};

static uint32_t cell_of(struct mir_instr *instr, unsigned operand, unsigned half)
{
	return instr->refs[operand].vreg * MIR_MAX_HALVES + mir_operand_at(instr, operand)->value +
	       half;
}

#define foreach_half(half, instr, operand)                                                         \
	for (unsigned half = 0;                                                                    \
	     (instr)->refs[operand].vreg && half < (instr)->refs[operand].halves; half++)

#define foreach_in(i, span) for (uint32_t i = (span).first; i < (span).end; i++)

/* Each half is written at most once in a region, and before it is read, so no write must wait. */
static bool may_join(const struct region *r, struct mir_instr *instr)
{
	if (r->count == MAX_REGION || mir_is_pinned(r->program, instr))
		return false;
	foreach_half(half, instr, 0) {
		if (r->value_of[cell_of(instr, 0, half)])
			return false;
		for (unsigned i = 1; i < MIR_OPERANDS; i++) {
			if (instr->refs[i].vreg == instr->refs[0].vreg)
				return false;
		}
	}
	return true;
}

static uint32_t find_value(struct region *r, uint32_t cell, uint16_t writer)
{
	if (!r->value_of[cell]) {
		vec_push(&r->values, (struct value){ .writer = writer });
		vec_push(&r->cells, cell);
		r->value_of[cell] = r->values.count;
	}
	return r->value_of[cell] - 1;
}

static bool push_new(indices *list, uint32_t first, uint16_t item)
{
	for (uint32_t i = first; i < list->count; i++) {
		if (list->items[i] == item)
			return false;
	}
	vec_push(list, item);
	return true;
}

/* The highest comes first: its result then waits while a shorter computation runs. */
static void add_edge(struct region *r, struct node *node, uint16_t from)
{
	node->height = MAX(node->height, r->nodes[from].height + 1);
	node->waiting++;
	vec_push(&r->nodes[from].after, node - r->nodes);
	vec_push(&r->edges, from);

	uint16_t *edge = &r->edges.items[node->before.end++];

	for (; edge > r->edges.items + node->before.first &&
	       r->nodes[edge[-1]].height < r->nodes[from].height;
	     edge--)
		edge[0] = edge[-1];
	*edge = from;
}

static void add_node(struct region *r, struct mir_instr *instr, uint16_t *last_effect)
{
	uint16_t index = r->count++, previous = NOBODY;
	struct node *node = &r->nodes[index];

	*node = (struct node){ .before = { r->edges.count, r->edges.count },
			       .reads.first = r->reads.count,
			       .after = { node->after.items, 0, node->after.capacity } };
	for (unsigned i = 1; i < MIR_OPERANDS; i++) {
		foreach_half(half, instr, i) {
			uint32_t number = find_value(r, cell_of(instr, i, half), NOBODY);
			struct value *value = &r->values.items[number];

			if (!push_new(&r->reads, node->reads.first, number))
				continue;
			value->readers++;
			value->reader_sum ^= index;
			if (value->writer != NOBODY && value->writer != previous)
				add_edge(r, node, previous = value->writer);
		}
	}
	node->reads.end = r->reads.count;
	node->writes.first = r->values.count;
	foreach_half(half, instr, 0)
		find_value(r, cell_of(instr, 0, half), index);
	node->writes.end = r->values.count;

	if (*last_effect != NOBODY && (instr->reads_state || mir_changes_state(instr)))
		add_edge(r, node, *last_effect);
	if (!mir_changes_state(instr))
		return;
	for (uint16_t i = *last_effect + 1; i < index; i++) {
		if ((instr - index)[i].reads_state)
			add_edge(r, node, i);
	}
	*last_effect = index;
}

static void build(struct region *r, uint32_t start)
{
	const struct mir_program *program = r->program;
	uint16_t last_effect = NOBODY;

	r->start = start;
	r->count = r->cells.count = r->values.count = r->edges.count = r->reads.count = 0;
	while (may_join(r, &program->code.items[start + r->count]))
		add_node(r, &program->code.items[start + r->count], &last_effect);

	uint32_t end = 2 * (start + r->count);

	for (uint32_t i = 0; i < r->cells.count; i++) {
		uint32_t cell = r->cells.items[i];

		r->values.items[i].outlives = mir_ranges_overlap(
			&program->vregs.items[cell / MIR_MAX_HALVES].live[cell % MIR_MAX_HALVES],
			(struct mir_range){ end, end + 1 });
		r->value_of[cell] = 0;
	}
}

static void forget_progress(struct region *r)
{
	r->left.count = 0;
	r->candidates.count = 0;
	vec_foreach(value, &r->values)
		vec_push(&r->left, *value);
}

static int halves_freed(const struct region *r, const struct node *node)
{
	int halves = 0;

	foreach_in(i, node->reads)
	{
		const struct value *value = &r->left.items[r->reads.items[i]];

		halves += value->readers == 1 && !value->outlives;
	}
	return halves;
}

static int halves_kept(const struct region *r, const struct node *node)
{
	int halves = 0;

	foreach_in(i, node->writes) halves +=
		r->values.items[i].readers || r->values.items[i].outlives;
	return halves;
}

static void count_reads(struct region *r, uint16_t index)
{
	foreach_in(i, r->nodes[index].reads)
	{
		struct value *value = &r->left.items[r->reads.items[i]];

		value->reader_sum ^= index;
		if (--value->readers == 1)
			vec_push(&r->candidates, value->reader_sum);
	}
}

static void run(struct region *r, uint16_t index)
{
	r->nodes[index].is_done = true;
	vec_push(&r->order, index);
	count_reads(r, index);
	vec_foreach(next, &r->nodes[index].after) {
		if (!--r->nodes[*next].waiting)
			vec_push(&r->candidates, *next);
	}
}

static void run_what_is_free(struct region *r)
{
	for (size_t i = 0; i < r->candidates.count; i++) {
		const struct node *node = &r->nodes[r->candidates.items[i]];

		if (!node->is_done && !node->waiting &&
		    halves_freed(r, node) >= halves_kept(r, node))
			run(r, node - r->nodes);
	}
	r->candidates.count = 0;
}

static void reach(struct region *r, uint16_t index)
{
	const struct node *node = &r->nodes[index];

	foreach_in(i, node->before)
	{
		if (!r->nodes[r->edges.items[i]].is_done)
			reach(r, r->edges.items[i]);
	}
	if (!node->is_done)
		run(r, index);
	run_what_is_free(r);
}

/* The most halves that are live in the order, above those that are at the start. */
static int find_peak(struct region *r)
{
	int live = 0, peak = 0;

	forget_progress(r);
	vec_foreach(index, &r->order) {
		const struct node *node = &r->nodes[*index];

		live -= halves_freed(r, node);
		peak = MAX(peak, live + (int)(node->writes.end - node->writes.first));
		live += halves_kept(r, node);
		count_reads(r, *index);
	}
	return peak;
}

static void order_region(struct region *r, mir_list *code)
{
	struct mir_instr *old = &r->program->code.items[r->start];

	r->order.count = 0;
	for (uint32_t i = 0; i < r->count; i++)
		vec_push(&r->order, i);

	int old_peak = find_peak(r);

	r->order.count = 0;
	forget_progress(r);
	for (uint32_t i = 0; i < r->count; i++) {
		if (!r->nodes[i].waiting)
			vec_push(&r->candidates, i);
	}
	run_what_is_free(r);
	for (uint32_t i = 0; i < r->count; i++) {
		if (!r->nodes[i].is_done &&
		    (!r->nodes[i].after.count || mir_changes_state(&old[i])))
			reach(r, i);
	}

	bool is_better = find_peak(r) < old_peak;

	for (uint32_t i = 0; i < r->count; i++)
		vec_push(code, old[is_better ? r->order.items[i] : i]);
}

void mir_reduce_pressure(struct mir_program *program)
{
	struct region *r = xcalloc(1, sizeof(*r));
	mir_list code = mir_list_for(program->code.count);

	r->program = program;
	r->value_of = xcalloc(program->vregs.count * MIR_MAX_HALVES, sizeof(*r->value_of));
	mir_find_live_ranges(program);
	while (code.count < program->code.count) {
		build(r, code.count);
		if (r->count)
			order_region(r, &code);
		else
			vec_push(&code, program->code.items[r->start]);
	}
	vec_free(&program->code);
	program->code = code;

	for (unsigned i = 0; i < MAX_REGION; i++)
		vec_free(&r->nodes[i].after);
	vec_free(&r->cells);
	vec_free(&r->values);
	vec_free(&r->left);
	vec_free(&r->edges);
	vec_free(&r->reads);
	vec_free(&r->order);
	vec_free(&r->candidates);
	free(r->value_of);
	free(r);
}

/* SPDX-License-Identifier: MIT */
/*
 * Finds when each half of each virtual register is live. An instruction writes only the active
 * lanes, so what counts is the path that one lane takes, not the order in which the code is run.
 */
#include "compiler/backend/mir.h"

struct block {
	uint32_t start, end; /* times */
	VEC(uint32_t) predecessors;
	uint32_t seen; /* by the half being traced */
};

struct construct {
	enum mir_kind kind;
	uint32_t head; /* the block that ends with the opening mark */
	bool has_else;
	VEC(uint32_t) exits;
};

typedef VEC(uint32_t) times;

struct flow {
	VEC(struct block) blocks;
	uint32_t *block_of; /* by instruction */
	times stack;
	uint32_t trace;
};

static void add_edges(struct block *next, uint32_t ended, const struct mir_instr *mark,
		      struct construct *c, struct block *blocks)
{
	switch (mark->kind) {
	case MIR_ELSE:
		c->has_else = true;
		vec_push(&next->predecessors, c->head);
		/* fall through */
	case MIR_BREAK:
		vec_push(&c->exits, ended);
		break;
	case MIR_END:
		if (c->kind == MIR_LOOP)
			vec_push(&blocks[c->head + 1].predecessors, ended);
		else
			vec_push(&c->exits, ended);
		if (c->kind == MIR_IF && !c->has_else)
			vec_push(&c->exits, c->head);
		vec_foreach(exit, &c->exits)
			vec_push(&next->predecessors, *exit);
		vec_free(&c->exits);
		break;
	default:
		*c = (struct construct){ .kind = mark->kind, .head = ended };
		vec_push(&next->predecessors, ended);
	}
}

static void find_blocks(struct mir_program *program, struct flow *flow)
{
	struct construct *constructs = xcalloc(program->label_count + 1, sizeof(*constructs));

	vec_push(&flow->blocks, (struct block){});
	for (uint32_t i = 0; i < program->code.count; i++) {
		const struct mir_instr *instr = &program->code.items[i];
		uint32_t current = flow->block_of[i] = flow->blocks.count - 1;

		flow->blocks.items[current].end = 2 * i + 2;
		if (instr->kind < MIR_IF)
			continue;

		struct block *next = vec_push(&flow->blocks, (struct block){ .start = 2 * i + 2 });

		add_edges(next, current, instr, &constructs[instr->label], flow->blocks.items);
	}
	free(constructs);
}

/* The time of the last write before `time`, or 0. */
static uint32_t write_before(const times *writes, uint32_t time)
{
	size_t low = 0, high = writes->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (writes->items[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? writes->items[low - 1] : 0;
}

/* Walks back from a read to every write that can reach it. */
static void trace(struct flow *flow, const times *writes, uint32_t read, mir_ranges *live)
{
	const struct block *block = &flow->blocks.items[flow->block_of[read / 2]];

	for (uint32_t end = read + 1;; end = block->end) {
		uint32_t write = write_before(writes, end);

		vec_push(live, (struct mir_range){ MAX(write, block->start), end });
		if (write <= block->start) {
			vec_foreach(from, &block->predecessors) {
				if (flow->blocks.items[*from].seen != flow->trace)
					vec_push(&flow->stack, *from);
				flow->blocks.items[*from].seen = flow->trace;
			}
		}
		if (!flow->stack.count)
			return;
		block = &flow->blocks.items[flow->stack.items[--flow->stack.count]];
	}
}

static int compare_ranges(const void *a, const void *b)
{
	const struct mir_range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* Also joins those that touch. */
void mir_ranges_sort(mir_ranges *ranges)
{
	struct mir_range *last = ranges->items;

	if (!ranges->count)
		return;
	qsort(ranges->items, ranges->count, sizeof(*last), compare_ranges);
	vec_foreach(range, ranges) {
		if (range->start <= last->end)
			last->end = MAX(last->end, range->end);
		else
			*++last = *range;
	}
	ranges->count = last + 1 - ranges->items;
}

bool mir_ranges_overlap(const mir_ranges *a, const mir_ranges *b)
{
	for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
		if (a->items[i].end <= b->items[k].start)
			i++;
		else if (b->items[k].end <= a->items[i].start)
			k++;
		else
			return true;
	}
	return false;
}

void mir_find_live_ranges(struct mir_program *program)
{
	size_t count = program->vregs.count * MIR_MAX_HALVES;
	times *reads = xcalloc(count, sizeof(*reads)), *writes = xcalloc(count, sizeof(*writes));
	struct flow flow = { .block_of = xcalloc(program->code.count, sizeof(uint32_t)) };
	mir_ranges pieces = {};

	find_blocks(program, &flow);
	for (uint32_t i = 0; i < program->code.count; i++) {
		struct mir_instr *instr = &program->code.items[i];

		for (unsigned k = 0; k < MIR_OPERANDS; k++) {
			struct mir_ref ref = instr->refs[k];
			size_t first = ref.vreg * MIR_MAX_HALVES + mir_operand_at(instr, k)->value;

			for (unsigned half = 0; ref.vreg && half < ref.halves; half++)
				vec_push(k ? &reads[first + half] : &writes[first + half],
					 2 * i + !k);
		}
	}
	for (size_t i = 0; i < count; i++) {
		mir_ranges *live =
			&program->vregs.items[i / MIR_MAX_HALVES].live[i % MIR_MAX_HALVES];

		flow.trace++;
		live->count = pieces.count = 0;
		vec_foreach(write, &writes[i])
			vec_push(&pieces, (struct mir_range){ *write, *write + 1 });
		vec_foreach(read, &reads[i])
			trace(&flow, &writes[i], *read, &pieces);
		mir_ranges_sort(&pieces);
		vec_foreach(piece, &pieces)
			vec_push(live, *piece);
		vec_free(&reads[i]);
		vec_free(&writes[i]);
	}

	vec_foreach(block, &flow.blocks)
		vec_free(&block->predecessors);
	vec_free(&flow.blocks);
	vec_free(&flow.stack);
	vec_free(&pieces);
	free(flow.block_of);
	free(reads);
	free(writes);
}

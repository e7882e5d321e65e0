/* SPDX-License-Identifier: MIT */
/*
 * Finds when each half of each virtual register is live. An instruction writes only the active
 * lanes, so what counts is the path that one lane takes, not the order in which the code is run.
 *
 * Following those paths costs the live values times the branches that they cross. Where that is out
 * of proportion to the code, a value counts as live all the way from its first access to its last.
 */
#include "compiler/backend/mir.h"

/* The blocks that a trace may visit for each access. Past that it draws on a common reserve. */
#define STEPS_PER_ACCESS 16
#define RESERVE_STEPS(instructions) (65536 + 8 * (instructions))

struct block {
	uint32_t start, end; /* times */
	VEC(uint32_t) predecessors;
	uint32_t seen; /* by the half being traced */
	uint32_t loop; /* the innermost one around it, or 0 */
};

struct construct {
	enum mir_kind kind;
	uint32_t head; /* the block that ends with the opening mark */
	bool has_else;
	VEC(uint32_t) exits;
};

struct loop {
	struct mir_range times;
	uint32_t outer;
};

typedef VEC(uint32_t) times;

struct flow {
	VEC(struct block) blocks;
	VEC(struct loop) loops; /* the first stands for none */
	uint32_t *block_of;     /* by instruction */
	times stack;
	uint32_t trace;
	size_t reserve;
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
	uint32_t loop = 0;

	vec_push(&flow->blocks, (struct block){});
	vec_push(&flow->loops, (struct loop){});
	for (uint32_t i = 0; i < program->code.count; i++) {
		const struct mir_instr *instr = &program->code.items[i];
		uint32_t current = flow->block_of[i] = flow->blocks.count - 1;

		flow->blocks.items[current].end = 2 * i + 2;
		if (instr->kind < MIR_IF)
			continue;
		if (instr->kind == MIR_LOOP) {
			vec_push(&flow->loops, (struct loop){ { .start = 2 * i + 2 }, loop });
			loop = flow->loops.count - 1;
		} else if (instr->kind == MIR_END && constructs[instr->label].kind == MIR_LOOP) {
			flow->loops.items[loop].times.end = 2 * i + 2;
			loop = flow->loops.items[loop].outer;
		}

		struct block *next =
			vec_push(&flow->blocks, (struct block){ .start = 2 * i + 2, .loop = loop });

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

/* Walks back from a read to every write that can reach it. False if it runs out of steps. */
static bool trace(struct flow *flow, const times *writes, uint32_t read, mir_ranges *live,
		  size_t *steps)
{
	const struct block *block = &flow->blocks.items[flow->block_of[read / 2]];

	flow->stack.count = 0;
	for (uint32_t end = read + 1;; end = block->end) {
		uint32_t write = write_before(writes, end);
		size_t cost = 1 + (write <= block->start ? block->predecessors.count : 0);

		if (cost > *steps)
			return false;
		*steps -= cost;
		vec_push(live, (struct mir_range){ MAX(write, block->start), end });
		if (write <= block->start) {
			vec_foreach(from, &block->predecessors) {
				if (flow->blocks.items[*from].seen != flow->trace)
					vec_push(&flow->stack, *from);
				flow->blocks.items[*from].seen = flow->trace;
			}
		}
		if (!flow->stack.count)
			return true;
		block = &flow->blocks.items[flow->stack.items[--flow->stack.count]];
	}
}

static uint32_t loop_at(const struct flow *flow, uint32_t time)
{
	return flow->blocks.items[flow->block_of[time / 2]].loop;
}

/*
 * From the first access to the last, and on to the end of each loop that starts in between. No
 * value goes round a loop that holds its first write: a phi's input and a variable are written
 * before it.
 */
static struct mir_range hull(const struct flow *flow, const times *reads, const times *writes)
{
	struct mir_range all = { reads->items[0], reads->items[reads->count - 1] + 1 };

	vec_foreach(write, writes)
		all = (struct mir_range){ MIN(all.start, *write), MAX(all.end, *write + 1) };
	for (const struct loop *loop = &flow->loops.items[loop_at(flow, all.end - 1)];
	     loop->times.start > all.start; loop = &flow->loops.items[loop->outer])
		all.end = loop->times.end;
	return all;
}

static void find_ranges(struct flow *flow, const times *reads, const times *writes,
			mir_ranges *live)
{
	size_t steps = STEPS_PER_ACCESS * (reads->count + writes->count) + flow->reserve;

	flow->trace++;
	live->count = 0;
	vec_foreach(write, writes)
		vec_push(live, (struct mir_range){ *write, *write + 1 });
	vec_foreach(read, reads) {
		if (!trace(flow, writes, *read, live, &steps)) {
			live->count = 0;
			vec_push(live, hull(flow, reads, writes));
			break;
		}
	}
	flow->reserve = MIN(flow->reserve, steps);
	mir_ranges_sort(live);
}

static bool same_times(const times *a, const times *b)
{
	return a->count == b->count &&
	       (!a->count || !memcmp(a->items, b->items, a->count * sizeof(*a->items)));
}

void mir_find_live_ranges(struct mir_program *program)
{
	size_t count = program->vregs.count * MIR_MAX_HALVES;
	times *reads = xcalloc(count, sizeof(*reads)), *writes = xcalloc(count, sizeof(*writes));
	struct flow flow = { .block_of = xcalloc(program->code.count, sizeof(uint32_t)),
			     .reserve = RESERVE_STEPS(program->code.count) };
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
	vec_foreach(vreg, &program->vregs) {
		times *read = &reads[(vreg - program->vregs.items) * MIR_MAX_HALVES];
		times *written = &writes[read - reads];

		for (unsigned half = 0; half < vreg->halves; half++) {
			/* The halves of a word mostly live and die together. */
			if (!half || !same_times(&read[half], &read[half - 1]) ||
			    !same_times(&written[half], &written[half - 1]))
				find_ranges(&flow, &read[half], &written[half], &pieces);
			vreg->live[half].count = 0;
			vec_foreach(piece, &pieces)
				vec_push(&vreg->live[half], *piece);
		}
		for (unsigned half = 0; half < vreg->halves; half++) {
			vec_free(&read[half]);
			vec_free(&written[half]);
		}
	}

	vec_foreach(block, &flow.blocks)
		vec_free(&block->predecessors);
	vec_free(&flow.blocks);
	vec_free(&flow.loops);
	vec_free(&flow.stack);
	vec_free(&pieces);
	free(flow.block_of);
	free(reads);
	free(writes);
}

int *mir_count_live(const struct mir_program *program)
{
	int *live = xcalloc(program->code.count + 1, sizeof(*live));

	vec_foreach(vreg, &program->vregs) {
		for (unsigned half = 0; half < vreg->halves; half++) {
			vec_foreach(range, &vreg->live[half]) {
				live[range->start / 2]++;
				live[range->end / 2]--;
			}
		}
	}
	live[0] += program->reserved_halves;
	for (size_t i = 1; i < program->code.count; i++)
		live[i] += live[i - 1];
	return live;
}

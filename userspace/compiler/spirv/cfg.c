/* SPDX-License-Identifier: MIT */
/*
 * Finds the nesting in a reducible control-flow graph, after Norman Ramsey's "Beyond Relooper",
 * except that what follows a loop stays outside it, so that lanes meet again before running it.
 */
#include "compiler/spirv/cfg.h"

#define MAX_NESTED_RUN 16

static bool is_terminator(SpvOp op)
{
	return (op >= SpvOpBranch && op <= SpvOpUnreachable) || op == SpvOpTerminateInvocation;
}

/* Lists the blocks through next_follower, which is otherwise unused so far. */
static struct spv_block *read_blocks(struct spv_reader *r, size_t position, unsigned *count)
{
	struct spv_block *first = NULL, **link = &first;

	for (struct spv_instr in; (in = spv_next(r, &position)).op != SpvOpFunctionEnd;) {
		if (in.op == SpvOpLine || in.op == SpvOpNoLine)
			continue;
		if (in.op != SpvOpLabel)
			spv_invalid(r, "a block has no label");

		struct spv_block *block = spv_alloc(r, 1, sizeof(*block));

		spv_id(r, &in, 0)->block = block;
		block->first_word = position;
		while (!is_terminator((in = spv_next(r, &position)).op)) {
			if (in.op == SpvOpPhi) {
				block->phis_end = position;
				spv_id(r, &in, 1)->first_variable = r->shader->variable_count;
				r->shader->variable_count += spv_result(r, &in).type->scalars;
			}
		}
		block->terminator = in;
		*link = block;
		link = &block->next_follower;
		++*count;
	}
	if (!first)
		spv_unsupported(r, "calls to functions outside the module");
	return first;
}

static void find_successors(struct spv_reader *r, struct spv_block *block, size_t function)
{
	const struct spv_instr *in = &block->terminator;
	unsigned first = in->op != SpvOpBranch, step = 1, count = 0;

	if (in->op == SpvOpBranch || in->op == SpvOpBranchConditional)
		count = 1 + first;
	if (in->op == SpvOpSwitch && in->count >= 2) {
		/* The selector has no type yet: its literals are one word if that gives labels. */
		step = 2 + in->count % 2;
		for (unsigned i = 3; i < in->count; i += 2) {
			if (in->words[i] >= r->id_count || !r->ids[in->words[i]].block)
				step = 3;
		}
		count = 1 + (in->count - 2) / step;
	}
	block->successors = spv_alloc(r, count, sizeof(*block->successors));
	block->successor_count = count;
	for (unsigned i = 0; i < count; i++) {
		struct spv_block *to = spv_id(r, in, first + i * step)->block;

		if (!to || to->first_word <= function || to->first_word > r->position)
			spv_invalid(r, "a branch leaves its function, or goes to its start");
		block->successors[i] = to;
		to->predecessor_count++;
	}
}

static void read_phis(struct spv_reader *r, struct spv_block *block)
{
	for (size_t position = block->first_word; position < block->phis_end;) {
		struct spv_instr in = spv_next(r, &position);

		for (unsigned i = 2; in.op == SpvOpPhi && i + 1 < in.count; i += 2) {
			struct spv_block *from = spv_id(r, &in, i + 1)->block;
			struct spv_phi_input *input = spv_alloc(r, 1, sizeof(*input));

			if (!from)
				spv_invalid(r, "a phi names no block");
			*input = (struct spv_phi_input){ in, i, block, from->sent };
			from->sent = input;
		}
	}
}

/* So that an edge need not search a phi that has an input for each case of a switch. */
static void sort_phi_inputs(struct spv_reader *r, struct spv_block *block)
{
	block->phi_inputs = spv_alloc(r, block->successor_count, sizeof(*block->phi_inputs));
	for (struct spv_phi_input *input = block->sent, *next; input; input = next) {
		next = input->next;
		input->next = input->to->received;
		input->to->received = input;
	}
	for (unsigned i = 0; i < block->successor_count; i++)
		block->phi_inputs[i] = block->successors[i]->received;
	for (unsigned i = 0; i < block->successor_count; i++)
		block->successors[i]->received = NULL;
}

/* Returns the reachable blocks in reverse postorder, ended by NULL, and fills in predecessors. */
static struct spv_block **sort_blocks(struct spv_reader *r, struct spv_block *entry, unsigned count)
{
	struct spv_block **stack = spv_alloc(r, count, sizeof(*stack));
	struct spv_block **sorted =
		(struct spv_block **)spv_alloc(r, count, sizeof(*sorted)) + count;
	unsigned depth = 0;

	stack[depth++] = entry;
	while (depth) {
		struct spv_block *block = stack[depth - 1];

		if (block->visited == block->successor_count) {
			*--sorted = block;
			block->order = count--;
			depth--;
			continue;
		}

		/* Last successor first, which keeps the source's order. */
		struct spv_block *to = block->successors[block->successor_count - ++block->visited];

		if (!to->predecessors) {
			to->predecessors = spv_alloc(r, to->predecessor_count, sizeof(to));
			to->predecessor_count = 0;
			stack[depth++] = to;
		}
		to->predecessors[to->predecessor_count++] = block;
	}
	return sorted;
}

static struct spv_block *common_dominator(struct spv_reader *r, struct spv_block *a,
					  struct spv_block *b)
{
	while (a != b) {
		spv_count_step(r);
		if (a->order > b->order)
			a = a->jump->order >= b->order ? a->jump : a->dominator;
		else
			b = b->jump->order >= a->order ? b->jump : b->dominator;
	}
	return a;
}

/* Two jumps of one length make a longer one, as in compiler/nesting.c. */
static void link_to_dominator(struct spv_block *block)
{
	struct spv_block *parent = block->dominator, *far = parent ? parent->jump : NULL;

	block->jump = parent ?: block;
	if (!parent)
		return;
	block->depth = parent->depth + 1;
	if (parent->depth - far->depth == far->depth - far->jump->depth)
		block->jump = far->jump;
}

/* One pass is enough where every backward edge goes to a dominator. */
static void find_dominator(struct spv_reader *r, struct spv_block *block)
{
	for (unsigned i = 0; i < block->predecessor_count; i++) {
		struct spv_block *from = block->predecessors[i];

		if (from->order >= block->order)
			continue;
		block->is_follower = block->dominator;
		block->dominator = common_dominator(r, block->dominator ?: from, from);
	}
	link_to_dominator(block);
}

static void find_loop(struct spv_reader *r, struct spv_block *header, struct spv_block **stack)
{
	unsigned depth = 0;

	stack[depth++] = header;
	while (depth) {
		struct spv_block *block = stack[--depth];

		for (unsigned i = 0; i < block->predecessor_count; i++) {
			struct spv_block *from = block->predecessors[i];

			if (block == header && from->order < header->order)
				continue;
			if (from->order < header->order)
				spv_unsupported(r, "irreducible control flow");
			header->loop = header;
			if (!from->loop) {
				from->loop = header;
				stack[depth++] = from;
				continue;
			}
			for (from = from->loop; from->outer; from = from->outer)
				spv_count_step(r);
			if (from != header) {
				from->outer = header;
				stack[depth++] = from;
			}
		}
	}
}

static bool is_in_loop(const struct spv_block *block, const struct spv_block *header)
{
	for (block = block->loop; block && block->order > header->order;)
		block = block->outer;
	return block == header;
}

/*
 * After `if (c) return;` the rest of the function is the other branch, so a run of such statements
 * would nest as deep as it is long. Far enough down one, the larger branch follows the IF instead.
 */
static void break_up_run(struct spv_block *block)
{
	struct spv_block *parent = block->dominator;

	block->run = block->is_follower ? parent->run : parent->run + (parent->successor_count > 1);
	if (block->run > MAX_NESTED_RUN && parent->terminator.op == SpvOpBranchConditional &&
	    2 * block->dominated >= parent->dominated)
		block->is_follower = true;
}

static void attach(struct spv_reader *r, struct spv_block *block)
{
	struct spv_block **list = &block->dominator->followers[0];

	for (struct spv_block *loop = block->dominator->loop; loop && !is_in_loop(block, loop);
	     loop = loop->outer) {
		spv_count_step(r);
		list = &loop->followers[1];
		block->is_follower = true;
	}
	if (!block->is_follower)
		return;
	block->next_follower = *list;
	if (*list)
		(*list)->previous_follower = block;
	*list = block;
}

struct spv_block *spv_plan_function(struct spv_reader *r, size_t position)
{
	unsigned count = 0, reachable = 0;
	struct spv_block *entry = read_blocks(r, position, &count);

	for (struct spv_block *block = entry; block; block = block->next_follower)
		find_successors(r, block, entry->first_word);
	for (struct spv_block *block = entry; block; block = block->next_follower)
		read_phis(r, block);
	for (struct spv_block *block = entry; block; block = block->next_follower)
		sort_phi_inputs(r, block);

	struct spv_block **sorted = sort_blocks(r, entry, count);
	struct spv_block **stack = spv_alloc(r, count, sizeof(*stack));

	while (sorted[reachable])
		find_dominator(r, sorted[reachable++]);
	for (unsigned i = reachable; i--;)
		find_loop(r, sorted[i], stack);
	for (unsigned i = reachable; --i;)
		sorted[i]->dominator->dominated += 1 + sorted[i]->dominated;
	for (unsigned i = 1; i < reachable; i++)
		break_up_run(sorted[i]);
	for (unsigned i = reachable; --i;)
		attach(r, sorted[i]);
	return entry;
}

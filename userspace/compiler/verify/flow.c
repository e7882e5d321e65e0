/* SPDX-License-Identifier: MIT */
/*
 * Functions, blocks, branches and phis. Kernels are spared the rules on order and on merge
 * instructions, which llvm-spirv breaks and the reader does not rely on.
 */
#include "compiler/verify/verify.h"

static uint32_t block_of(struct verifier *v, uint32_t label)
{
	verify_expect(v, label, SpvOpLabel);
	require(v, v->ids[label].function == v->function, "%%%u is a block of another function",
		label);
	return v->ids[label].block;
}

static bool dominates(const struct verifier *v, uint32_t above, uint32_t below)
{
	const struct block *a = &v->blocks.items[above], *b = &v->blocks.items[below];

	return a->enter <= b->enter && b->enter < a->leave;
}

void verify_reaches(struct verifier *v, uint32_t id, uint32_t block)
{
	const struct definition *d = &v->ids[id];

	require(v, !d->function || d->function == v->function, "%%%u belongs to another function",
		id);
	require(v,
		!d->block ||
			(block && (!v->blocks.items[block].enter || dominates(v, d->block, block))),
		"the definition of %%%u does not dominate this use", id);
}

static void list_blocks(struct verifier *v)
{
	struct instr in = v->in, previous = in;

	v->blocks.count = 0;
	vec_push(&v->blocks, (struct block){});
	for (struct block *block = v->blocks.items; in.op != SpvOpFunctionEnd; previous = in) {
		in = verify_at(v, in.position + in.count + 1);
		if (in.op == SpvOpLabel)
			block = vec_push(&v->blocks, (struct block){ .label = in.words[0] });
		if (in.op < SpvOpBranch || in.op > SpvOpSwitch)
			continue;
		block->terminator = in;
		if (previous.op == SpvOpLoopMerge || previous.op == SpvOpSelectionMerge)
			block->merge = previous;
	}
}

/* The words of each case of the switch at hand. */
static uint32_t case_words(struct verifier *v)
{
	return verify_operand(v, 0, SpvOpTypeInt, 1).bits > 32 ? 3 : 2;
}

/* Lists the edges in `scratch`, each once, as the source above the target. */
static void list_edges(struct verifier *v)
{
	v->scratch.count = 0;
	for (uint32_t from = 1; from < v->blocks.count; from++) {
		if (!v->blocks.items[from].terminator.position)
			continue;
		v->in = v->blocks.items[from].terminator;
		v->mark++;

		uint32_t step = v->in.op == SpvOpSwitch ? case_words(v) : 1;
		uint32_t end = v->in.op == SpvOpBranchConditional ? 3 :
			       v->in.op == SpvOpBranch            ? 1 :
								    v->in.count;

		for (uint32_t i = v->in.op != SpvOpBranch; i < end; i += step) {
			uint32_t to = block_of(v, v->in.words[i]);

			require(v, to != 1, "it goes to the function's first block");
			if (v->ids[v->in.words[i]].seen == v->mark)
				continue;
			v->ids[v->in.words[i]].seen = v->mark;
			vec_push(&v->scratch, (uint64_t)from << 32 | to);
			v->blocks.items[to].edge_count++;
		}
	}
}

static void build_graph(struct verifier *v)
{
	uint32_t *first = xcalloc(v->blocks.count + 1, sizeof(*first));
	uint32_t *successors = xcalloc(v->scratch.count + 1, sizeof(*successors)), total = 0;

	vec_reserve(&v->edges, v->scratch.count + 1);
	vec_foreach(block, &v->blocks) {
		block->first_edge = total;
		total += block->edge_count;
		block->edge_count = 0;
	}
	vec_foreach(edge, &v->scratch) {
		struct block *to = &v->blocks.items[(uint32_t)*edge];

		v->edges.items[to->first_edge + to->edge_count++] = *edge >> 32;
		successors[edge - v->scratch.items] = *edge;
		first[(*edge >> 32) + 1]++;
	}
	for (uint32_t i = 1; i <= v->blocks.count; i++)
		first[i] += first[i - 1];
	verify_find_dominators(v, first, successors);
	free(first);
	free(successors);
}

static void check_structure(struct verifier *v)
{
	vec_foreach(edge, &v->scratch) {
		uint32_t from = *edge >> 32, to = *edge;

		v->in = v->blocks.items[from].terminator;
		require(v,
			!dominates(v, to, from) || v->blocks.items[to].merge.op == SpvOpLoopMerge,
			"it goes back to %%%u, which is not a loop's header",
			v->blocks.items[to].label);
	}
	v->mark++;
	for (uint32_t i = 1; i < v->blocks.count; i++) {
		const struct block *header = &v->blocks.items[i];

		if (!header->merge.position)
			continue;
		v->in = header->merge;
		for (uint32_t k = 0; k <= (v->in.op == SpvOpLoopMerge); k++) {
			uint32_t target = block_of(v, v->in.words[k]);

			require(v,
				!v->blocks.items[target].enter || !header->enter ||
					(dominates(v, i, target) && (k || target != i)),
				"it does not dominate %%%u", v->in.words[k]);
			require(v, !k || v->in.words[0] != v->in.words[1],
				"it continues at its merge block");
		}
		require(v, v->ids[v->in.words[0]].seen != v->mark,
			"%%%u is already another header's merge block", v->in.words[0]);
		v->ids[v->in.words[0]].seen = v->mark;
	}
}

static void check_parameters(struct verifier *v)
{
	struct instr type = verify_expect(v, v->in.words[3], SpvOpTypeFunction), in = v->in;
	uint32_t count = 2;

	require(v, type.words[1] == in.words[0], "its result is not that of its type");
	for (; in.op != SpvOpLabel && in.op != SpvOpFunctionEnd;
	     in = verify_at(v, in.position + in.count + 1)) {
		if (in.op != SpvOpFunctionParameter)
			continue;
		require(v, count < type.count && type.words[count] == in.words[0],
			"the parameter %%%u does not match its type", in.words[1]);
		count++;
	}
	require(v, count == type.count, "it has too few parameters");
}

static void begin_function(struct verifier *v)
{
	struct instr function = v->in;

	check_parameters(v);
	list_blocks(v);
	if (v->blocks.count == 1)
		return;
	list_edges(v);
	build_graph(v);
	if (!v->kernel)
		check_structure(v);
	v->in = function;
}

/* Only lines and more of its kind may come between a phi or a variable and its block's label. */
static void check_leads_block(struct verifier *v)
{
	struct block *block = &v->blocks.items[v->block];
	struct instr in = verify_at(v, block->checked_to ?: v->ids[block->label].position);

	for (; in.position < v->in.position; in = verify_at(v, in.position + in.count + 1))
		require(v,
			v->kernel || in.op == v->in.op || in.op == SpvOpLabel ||
				in.op == SpvOpLine || in.op == SpvOpNoLine || in.op == SpvOpExtInst,
			"it is not at the start of its block");
	block->checked_to = v->in.position;
}

static void check_phi(struct verifier *v)
{
	const struct block *block = &v->blocks.items[v->block];
	uint32_t expected = ++v->mark, given = ++v->mark, count = 0;

	check_leads_block(v);
	require(v, v->block != 1, "it is in the function's first block");
	for (uint32_t i = 0; i < block->edge_count; i++)
		v->ids[v->blocks.items[v->edges.items[block->first_edge + i]].label].seen =
			expected;
	for (uint32_t i = 2; i < v->in.count; i += 2) {
		uint32_t label = v->in.words[i + 1], from = block_of(v, label);
		uint32_t *seen = &v->ids[label].seen;

		require(v, *seen == expected || (v->kernel && *seen == given),
			"%%%u does not branch here, or is listed twice", label);
		count += *seen == expected;
		*seen = given;
		verify_same(v, i, v->in.words[0]);
		verify_reaches(v, v->in.words[i], from);
	}
	require(v, count == block->edge_count, "it has values for %u of %u predecessors", count,
		block->edge_count);
}

static int compare_cases(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

static void check_cases(struct verifier *v)
{
	uint32_t step = case_words(v);

	v->scratch.count = 0;
	for (const uint32_t *w = v->in.words + 2; w < v->in.words + v->in.count; w += step)
		vec_push(&v->scratch, w[0] | (step == 3 ? (uint64_t)w[1] << 32 : 0));
	qsort(v->scratch.items, v->scratch.count, sizeof(uint64_t), compare_cases);
	for (size_t i = 1; i < v->scratch.count; i++)
		require(v, v->scratch.items[i - 1] != v->scratch.items[i], "two cases are equal");
}

static void check_call(struct verifier *v)
{
	struct instr callee = verify_expect(v, v->in.words[2], SpvOpFunction);
	struct instr type = verify_expect(v, callee.words[3], SpvOpTypeFunction);

	require(v, v->in.words[0] == type.words[1],
		"its type is not that of the function's result");
	require(v, v->in.count - 3 == type.count - 2, "it has %u arguments for %u parameters",
		v->in.count - 3, type.count - 2);
	for (uint32_t i = 3; i < v->in.count; i++)
		verify_same(v, i, type.words[i - 1]);
}

static void check_merge(struct verifier *v)
{
	const struct block *block = &v->blocks.items[v->block];

	require(v,
		v->kernel || (block->merge.position == v->in.position &&
			      block->terminator.op !=
				      (v->in.op == SpvOpLoopMerge ? SpvOpSwitch : SpvOpBranch)),
		"the right kind of branch does not follow it");
}

bool verify_flow(struct verifier *v)
{
	switch (v->in.op) {
	case SpvOpFunction:
		begin_function(v);
		return true;
	case SpvOpFunctionCall:
		check_call(v);
		return true;
	case SpvOpPhi:
		check_phi(v);
		return true;
	case SpvOpLoopMerge:
	case SpvOpSelectionMerge:
		check_merge(v);
		return true;
	case SpvOpBranchConditional:
		verify_operand(v, 0, SpvOpTypeBool, 1);
		require(v, v->in.count == 3 || v->in.count == 5, "it needs two weights or none");
		return true;
	case SpvOpSwitch:
		check_cases(v);
		return true;
	case SpvOpReturn:
		require(v, verify_type(v, v->ids[v->function].type).op == SpvOpTypeVoid,
			"the function must return a value");
		return true;
	case SpvOpReturnValue:
		verify_same(v, 0, v->ids[v->function].type);
		return true;
	case SpvOpVariable:
		if (v->function) {
			require(v, v->kernel || v->block == 1,
				"it is not in the function's first block");
			check_leads_block(v);
		}
		return false;
	default:
		return false;
	}
}

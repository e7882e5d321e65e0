/* SPDX-License-Identifier: MIT */
/* Lengauer and Tarjan's algorithm, with no recursion, since a function may have any depth. */
#include "compiler/verify/verify.h"

/* Nodes are numbered from 1 in the order of a depth-first search, and refer to those numbers. */
struct node {
	uint32_t block, next_edge;
	uint32_t parent, semi, dominator;
	uint32_t ancestor, best;
	uint32_t bucket, next_in_bucket;
	uint32_t size, next_span;
};

static uint32_t search(struct node *nodes, uint32_t *numbers, const uint32_t *first,
		       const uint32_t *successors)
{
	uint32_t count = 1;

	nodes[1] = (struct node){ .block = 1, .next_edge = first[1] };
	numbers[1] = 1;
	for (uint32_t at = 1; at;) {
		struct node *node = &nodes[at];

		if (node->next_edge == first[node->block + 1]) {
			at = node->parent;
			continue;
		}

		uint32_t to = successors[node->next_edge++];

		if (!numbers[to]) {
			nodes[++count] =
				(struct node){ .block = to, .next_edge = first[to], .parent = at };
			at = numbers[to] = count;
		}
	}
	return count;
}

/* The node with the least semidominator on the path up from `start`, which is shortened. */
static uint32_t evaluate(struct node *nodes, uint32_t *stack, uint32_t start)
{
	uint32_t depth = 0;

	for (uint32_t n = start; nodes[nodes[n].ancestor].ancestor; n = nodes[n].ancestor)
		stack[depth++] = n;
	while (depth) {
		struct node *node = &nodes[stack[--depth]], *above = &nodes[node->ancestor];

		if (nodes[above->best].semi < nodes[node->best].semi)
			node->best = above->best;
		node->ancestor = above->ancestor;
	}
	return nodes[start].best;
}

static void give_spans(struct verifier *v, struct node *nodes, uint32_t count)
{
	for (uint32_t n = count; n; n--)
		nodes[nodes[n].dominator].size += ++nodes[n].size;
	nodes[0].next_span = 1;
	for (uint32_t n = 1; n <= count; n++) {
		struct block *block = &v->blocks.items[nodes[n].block];

		block->enter = nodes[nodes[n].dominator].next_span;
		block->leave = nodes[nodes[n].dominator].next_span += nodes[n].size;
		nodes[n].next_span = block->enter + 1;
	}
}

void verify_find_dominators(struct verifier *v, const uint32_t *first, const uint32_t *successors)
{
	struct node *nodes = xcalloc(v->blocks.count, sizeof(*nodes));
	uint32_t *numbers = xcalloc(v->blocks.count, sizeof(*numbers));
	uint32_t *stack = xcalloc(v->blocks.count, sizeof(*stack));
	uint32_t count = search(nodes, numbers, first, successors);

	for (uint32_t n = 1; n <= count; n++)
		nodes[n].semi = nodes[n].best = n;
	for (uint32_t n = count; n > 1; n--) {
		struct node *node = &nodes[n], *parent = &nodes[node->parent];
		const struct block *block = &v->blocks.items[node->block];

		for (uint32_t i = 0; i < block->edge_count; i++) {
			uint32_t from = numbers[v->edges.items[block->first_edge + i]];
			uint32_t semi = from ? nodes[evaluate(nodes, stack, from)].semi : n;

			node->semi = MIN(node->semi, semi);
		}
		node->next_in_bucket = nodes[node->semi].bucket;
		nodes[node->semi].bucket = n;
		node->ancestor = node->parent;
		for (uint32_t k = parent->bucket; k; k = nodes[k].next_in_bucket) {
			uint32_t least = evaluate(nodes, stack, k);

			nodes[k].dominator =
				nodes[least].semi < nodes[k].semi ? least : node->parent;
		}
		parent->bucket = 0;
	}
	for (uint32_t n = 2; n <= count; n++) {
		if (nodes[n].dominator != nodes[n].semi)
			nodes[n].dominator = nodes[nodes[n].dominator].dominator;
	}
	give_spans(v, nodes, count);
	free(nodes);
	free(numbers);
	free(stack);
}

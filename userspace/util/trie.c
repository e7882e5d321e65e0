// SPDX-License-Identifier: MIT
#include "util/trie.h"

#include "util/alloc.h"

#define DIGIT_BITS 6
#define DIGITS (1 << DIGIT_BITS)
#define ROOT_SHIFT (TRIE_KEY_BITS - DIGIT_BITS)

/* No node is empty. A slot holds a value where the node's shift is 0, and a node elsewhere. */
struct trie_node {
	uint64_t used;
	void *slots[DIGITS];
};

static unsigned digit_of(uint64_t key, int shift)
{
	return (key >> shift) % DIGITS;
}

/* These two return what the parent's slot must hold. */
static void *node_set(struct trie_node *node, int shift, uint64_t key, void *value)
{
	if (shift < 0)
		return value;

	unsigned digit = digit_of(key, shift);

	node = node ?: xcalloc(1, sizeof(*node));
	node->used |= 1ull << digit;
	node->slots[digit] = node_set(node->slots[digit], shift - DIGIT_BITS, key, value);
	return node;
}

static void *node_remove(struct trie_node *node, int shift, uint64_t key)
{
	if (shift < 0)
		return NULL;

	unsigned digit = digit_of(key, shift);

	node->slots[digit] = node_remove(node->slots[digit], shift - DIGIT_BITS, key);
	if (!node->slots[digit])
		node->used &= ~(1ull << digit);
	if (node->used)
		return node;
	free(node);
	return NULL;
}

static void *node_next(struct trie_node *node, int shift, uint64_t key)
{
	if (!node || shift < 0)
		return node;

	unsigned digit = digit_of(key, shift);
	void *value = node_next(node->slots[digit], shift - DIGIT_BITS, key);
	uint64_t later = node->used & (~1ull << digit);

	if (value || !later)
		return value;
	return node_next(node->slots[__builtin_ctzll(later)], shift - DIGIT_BITS, 0);
}

void trie_set(struct trie *trie, uint64_t key, void *value)
{
	trie->root = node_set(trie->root, ROOT_SHIFT, key, value);
}

void trie_remove(struct trie *trie, uint64_t key)
{
	trie->root = node_remove(trie->root, ROOT_SHIFT, key);
}

void *trie_next(const struct trie *trie, uint64_t key)
{
	return key >> TRIE_KEY_BITS ? NULL : node_next(trie->root, ROOT_SHIFT, key);
}

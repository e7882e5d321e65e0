/* SPDX-License-Identifier: MIT */
/*
 * An ordered map from page numbers to pointers. Each call takes constant time: with tsearch(),
 * ten times the mappings cost up to fifteen times the time.
 */
#pragma once

#include <stdint.h>

#define TRIE_KEY_BITS 36

/* Zero is the empty map, and a map that is emptied holds no memory. */
struct trie {
	struct trie_node *root;
};

/* The key must fit in TRIE_KEY_BITS. */
void trie_set(struct trie *trie, uint64_t key, void *value);

/* The key must be in the map. */
void trie_remove(struct trie *trie, uint64_t key);

/* The value of the lowest key that is not below `key`, or NULL. */
void *trie_next(const struct trie *trie, uint64_t key);

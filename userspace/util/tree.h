/* SPDX-License-Identifier: MIT */
/* Sets and maps, on tsearch(). NULL is an empty tree. */
#pragma once

#include <search.h>

#include "util/alloc.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int tree_compare_fn(const void *a, const void *b);

static inline void *tree_find(void *const *tree, const void *key, tree_compare_fn *compare)
{
	void **found = tfind(key, tree, compare);

	return found ? *found : NULL;
}

/* Gives the item that equals `key`. If there is none, it first adds a copy of `key`. */
static inline void *tree_intern(void **tree, const void *key, size_t size_B,
				tree_compare_fn *compare)
{
	void **slot = tsearch(key, tree, compare);

	if (!slot)
		out_of_memory();
	if (*slot == key)
		*slot = memcpy(xcalloc(1, size_B), key, size_B);
	return *slot;
}

/* Any item, or NULL if there is none. */
static inline void *tree_any(void *const *tree)
{
	return *tree ? **(void **const *)tree : NULL;
}

static inline void tree_keep_item(void *item UNUSED)
{
}

/* Empties a tree that does not own its items. */
static inline void tree_forget(void **tree)
{
	tdestroy(*tree, tree_keep_item);
	*tree = NULL;
}

/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdlib.h>

#include "util/macros.h"

/* Says so, and ends the process with status 1. */
_Noreturn void out_of_memory(void);

/* These call out_of_memory(): bound any size that input chooses before calling them. */
void *xcalloc(size_t count, size_t size_B);
void *xaligned_calloc(size_t alignment_B, size_t size_B);
void *xreallocarray(void *old, size_t count, size_t size_B);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* A growable array. All zeros is an empty one. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_B);

#define vec_reserve(v, needed)                                                                     \
	((v)->items = vec_grow((v)->items, &(v)->capacity, needed, sizeof(*(v)->items)))

/* Appends a value and gives its address, which holds until the array next grows. */
#define vec_push(v, ...)                                                                           \
	({                                                                                         \
		__typeof__(*(v)->items) pushed_ = __VA_ARGS__;                                     \
		if ((v)->count == (v)->capacity)                                                   \
			vec_reserve(v, (v)->count + 1);                                            \
		(v)->items[(v)->count] = pushed_;                                                  \
		&(v)->items[(v)->count++];                                                         \
	})

/* Declares `it`, a pointer to each item in turn. */
#define vec_foreach(it, v)                                                                         \
	for (__auto_type it = (v)->items; it && it < (v)->items + (v)->count; it++)

#define vec_free(v) (free((v)->items), memset(v, 0, sizeof(*(v))))

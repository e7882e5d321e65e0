// SPDX-License-Identifier: MIT
#include "util/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/limit.h"

void out_of_memory(void)
{
	limit_reached(ENOMEM, "out of memory");
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size_B)
{
	return checked(calloc(MAX(count, 1), MAX(size_B, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size_B)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size_B, 1)));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return checked(length < 0 ? NULL : text);
}

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_B)
{
	if (needed <= *capacity)
		return items;

	*capacity = MAX(needed, MAX(2 * *capacity, 8));
	return xreallocarray(items, *capacity, item_B);
}

void *xaligned_calloc(size_t alignment_B, size_t size_B)
{
	return memset(checked(aligned_alloc(alignment_B, size_B)), 0, size_B);
}

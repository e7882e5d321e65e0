/* SPDX-License-Identifier: MIT */
/* One line of a table, cut into cells in place. */
#pragma once

#include "util/alloc.h"
#include "util/error.h"

struct cells {
	VEC(char *) list; /* without quotes and surrounding spaces; never empty */
	size_t filled;    /* the number up to the last that is not blank */
	char separator;   /* a tab, semicolon, comma or space */
	bool has_open_quote;
};

/* `usual` is the separator to try first, since a note in a row may hold any of the others. */
bool cells_split(struct cells *cells, char *line, char usual, struct error *error);

/* Blank past the line's end. */
char *cells_get(const struct cells *cells, size_t place);

/*
 * Finds "outer0" as "Outer 0", "outer_0" or "outer[0]" too. Gives `filled` if there is none at or
 * after `first`.
 */
size_t cells_find(const struct cells *cells, size_t first, const char *text);

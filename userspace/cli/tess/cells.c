// SPDX-License-Identifier: MIT
#include "cli/tess/cells.h"

#include <ctype.h>

#define MAX_COLUMNS 16384 /* as in spreadsheets */

static char *trim(char *cell)
{
	char *end = cell + strlen(cell);

	while (end > cell && strchr(" \"", end[-1]))
		*--end = '\0';
	return cell + strspn(cell, " \"");
}

/* A quote with no partner, as in 5", is only a character. */
static char *find_unquoted(char *text, char wanted)
{
	for (; *text && *text != wanted; text++)
		text = *text == '"' ? strchr(text + 1, '"') ?: text : text;
	return *text ? text : NULL;
}

static char find_separator(char *line, char usual)
{
	const char choices[] = { usual == ' ' ? '\t' : usual, '\t', ';', ',' };

	for (unsigned i = 0; i < ARRAY_SIZE(choices); i++) {
		if (find_unquoted(line, choices[i]))
			return choices[i];
	}
	return ' ';
}

bool cells_split(struct cells *cells, char *line, char usual, struct error *error)
{
	char separator = find_separator(line, usual);

	cells->separator = separator;
	cells->list.count = cells->filled = 0;
	cells->has_open_quote = false;
	while (line) {
		char *cell = line + strspn(line, " ");

		if (cells->list.count == MAX_COLUMNS)
			return error_set(error, ERROR_INPUT, "a table can have %d columns",
					 MAX_COLUMNS);
		cells->has_open_quote |= *cell == '"' && !strchr(cell + 1, '"');
		line = *cell == '"' ? find_unquoted(cell, separator) : strchr(cell, separator);
		if (line)
			*line++ = '\0';
		cell = trim(cell);
		vec_push(&cells->list, cell);
		if (*cell)
			cells->filled = cells->list.count;
	}
	return true;
}

char *cells_get(const struct cells *cells, size_t place)
{
	static char blank[1];

	return place < cells->filled ? cells->list.items[place] : blank;
}

static bool spells(const char *cell, const char *name)
{
	for (; *cell; cell++) {
		if (!strchr(" _[]", *cell) && tolower((unsigned char)*cell) != *name++)
			return false;
	}
	return !*name;
}

size_t cells_find(const struct cells *cells, size_t first, const char *text)
{
	while (first < cells->filled && !spells(cells->list.items[first], text))
		first++;
	return first;
}

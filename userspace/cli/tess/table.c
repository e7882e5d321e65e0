// SPDX-License-Identifier: MIT
/*
 * A line is a header, a row, a comment or, above the header, a title. Levels are plain numbers, so
 * cells that have moved by a column still parse, and give another patch. A line that could be read
 * in two ways is therefore an error.
 */
#include "cli/tess/table.h"

#include <ctype.h>

#include "cli/tess/cells.h"
#include "script/text.h"

#define MODE_COLUMNS 3
#define OUTER_LEVELS 4
#define MAX_LINES 1000000
#define DIGITS "0123456789"

/* A title may hold a word such as "domain". A line with this many column names is a header. */
#define HEADER_NAMES 4

const char *const tess_columns[TESS_COLUMNS] = {
	"domain", "spacing", "output", "outer0",  "outer1",       "outer2",        "outer3",
	"inner0", "inner1",  "points", "indices", "points_crc32", "indices_crc32",
};

struct header {
	size_t places[TESS_INPUT_COLUMNS];
	size_t width; /* 0 if the table has no header */
	char separator;
	bool is_comment;
};

struct reader {
	struct header header;
	struct cells cells;
	bool has_started;

	/* The first line that made no sense. It was a title if a header follows. */
	struct error doubt;
};

/* Isolines, triangles and quads have 0, 1 and 2 inner levels, and two more outer ones. */
static bool is_used(enum tess_domain domain, unsigned column)
{
	return column < MODE_COLUMNS + OUTER_LEVELS ? column < MODE_COLUMNS + domain + 2 :
						      column < MODE_COLUMNS + OUTER_LEVELS + domain;
}

/* Gives TESS_INPUT_COLUMNS for a place that holds none of them. */
static unsigned column_at(const struct header *header, size_t place)
{
	unsigned column = 0;

	while (column < TESS_INPUT_COLUMNS && header->places[column] != place)
		column++;
	return column;
}

static bool is_domain(const char *cell)
{
	struct tess_mode mode;
	struct error ignored;

	return tess_mode_read(&mode, cell, "equal", NULL, &ignored);
}

/* Even if one of the two words is mistyped. */
static bool looks_like_a_row(const struct cells *cells, const struct header *header)
{
	const char *spacing = cells_get(cells, header->places[1]);
	struct tess_mode mode;
	struct error ignored;

	return tess_mode_read(&mode, "quads", spacing, NULL, &ignored) ||
	       (cells->filled > HEADER_NAMES && cells->separator != ' ' &&
		is_domain(cells_get(cells, header->places[0])));
}

static bool looks_like_a_header(const struct cells *cells)
{
	unsigned names = 0;

	for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
		names += cells_find(cells, 0, tess_columns[i]) < cells->filled;
	return names >= HEADER_NAMES;
}

/* Words in front of a comment's column names, as in "# columns: domain", are no columns. */
static struct header align_header(struct header header, const struct cells *cells)
{
	size_t domain = header.places[0], first = domain;

	for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
		first = MIN(first, header.places[i]);
	for (size_t place = MIN(domain + 1, cells->filled);
	     header.is_comment && place-- > domain - first;) {
		if (!is_domain(cells_get(cells, place)))
			continue;
		header.width -= domain - place;
		for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
			header.places[i] -= domain - place;
		break;
	}
	return header;
}

static bool read_header(struct header *header, struct cells *cells, struct error *error)
{
	char **first = &cells->list.items[0];

	*header = (struct header){
		.width = cells->separator == ' ' ? cells->filled : cells->list.count,
		.separator = cells->separator,
		.is_comment = **first == '#',
	};
	if (header->is_comment)
		*first = (strrchr(*first, ' ') ?: strrchr(*first, '#')) + 1;
	for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++) {
		const char *name = tess_columns[i];

		header->places[i] = cells_find(cells, 0, name);
		if (header->places[i] == cells->filled)
			return error_set(error, ERROR_INPUT, "the header has no column %s", name);
		if (cells_find(cells, header->places[i] + 1, name) < cells->filled)
			return error_set(error, ERROR_INPUT, "the header has %s twice", name);
	}
	return true;
}

static bool is_checksum(const char *cell)
{
	return strlen(cell) == 8 && strspn(cell, DIGITS "abcdefABCDEF") == 8;
}

/* Whether cells past the table's last column show that the others have moved. */
static bool is_too_wide(const struct cells *cells, const struct header *header,
			enum tess_domain domain)
{
	size_t width = header->width ?: TESS_INPUT_COLUMNS;
	const char *extra = cells_get(cells, width);
	unsigned last = column_at(header, width - 1);

	if (cells->list.count <= width || *extra == '#')
		return false;
	if (header->width && cells->filled > width)
		return true;
	if (cells->separator != ',')
		return false;

	/* A blank is a spare separator, or the last column's cell after a decimal comma. */
	if (!*extra)
		return last == TESS_INPUT_COLUMNS || !is_used(domain, last);

	/* With no header, a note or our own results may follow the levels. */
	struct error ignored;
	float level;

	return text_to_float(extra, &level, &ignored) &&
	       !(cells->filled == TESS_COLUMNS && is_checksum(cells_get(cells, TESS_COLUMNS - 1)) &&
		 is_checksum(cells_get(cells, TESS_COLUMNS - 2)));
}

static bool check_width(const struct cells *cells, const struct header *header,
			enum tess_domain domain, struct error *error)
{
	size_t width = header->width ?: TESS_INPUT_COLUMNS, used = MODE_COLUMNS + 2 + 2 * domain;

	if (is_too_wide(cells, header, domain))
		return error_set(
			error, ERROR_INPUT, "%zu cells, but the %s has %zu%s",
			cells->separator == ',' ? cells->list.count : cells->filled,
			header->width ? "header" : "table", width,
			cells->separator == ',' ?
				": write levels with a decimal point, and quote a cell that holds a comma" :
				"");
	if (cells->separator == ' ' && cells->filled < width && cells->filled > used &&
	    domain != TESS_QUADS)
		return error_set(
			error, ERROR_INPUT,
			"%zu cells for %zu columns, and spaces cannot show which is blank: write 0 for an unused level",
			cells->filled, width);
	if (cells->separator == ',' && cells->list.count < width && cells->filled > used)
		return error_set(
			error, ERROR_INPUT,
			"%zu cells for %zu columns, so a comma may be a decimal one: give each column a cell",
			cells->list.count, width);
	return true;
}

static bool read_level(float *level, char *cell, char separator, struct error *error)
{
	char *comma = strchr(cell, ',');

	/* Spreadsheets choose semicolons where the comma is the decimal mark. */
	if (comma && separator == ';' && !strpbrk(comma + 1, ",.") && !strchr(cell, '.'))
		*comma = '.';
	if (text_to_float(cell, level, error))
		return true;
	return strchr(cell, ',') ?
		       error_set(error, ERROR_INPUT,
				 "'%.64s' is not a number: write levels with a decimal point",
				 cell) :
		       false;
}

static bool read_row(struct tess_row *row, const struct cells *cells, const struct header *header,
		     struct error *error)
{
	if (cells->has_open_quote)
		return error_set(error, ERROR_INPUT, "a quote is not closed on its line");
	for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
		row->cells[i] = cells_get(cells, header->places[i]);
	if (!tess_mode_read(&row->mode, row->cells[0], row->cells[1], row->cells[2], error) ||
	    !check_width(cells, header, row->mode.domain, error))
		return false;

	for (unsigned i = MODE_COLUMNS; i < TESS_INPUT_COLUMNS; i++) {
		unsigned n = i - MODE_COLUMNS;
		float *level = n < OUTER_LEVELS ? &row->levels.outer[n] :
						  &row->levels.inner[n - OUTER_LEVELS];

		if (!*row->cells[i] && !is_used(row->mode.domain, i))
			continue;
		if (header->places[i] >= cells->list.count)
			return error_set(error, ERROR_INPUT, "%zu columns, but %s is in column %zu",
					 cells->list.count, tess_columns[i], header->places[i] + 1);
		if (!*row->cells[i])
			return error_set(error, ERROR_INPUT, "%s is blank, but %s use it",
					 tess_columns[i], row->cells[0]);
		if (!read_level(level, row->cells[i], cells->separator, error))
			return error_prefix(error, "%s: ", tess_columns[i]);
	}
	for (unsigned i = 0; i < MODE_COLUMNS; i++) {
		for (char *letter = row->cells[i]; *letter; letter++)
			*letter = tolower((unsigned char)*letter);
	}
	return true;
}

/* Such as #N/A, #REF! or #NAME?. */
static bool is_spreadsheet_error(const char *cell)
{
	return !strcmp(cell, "#N/A") ||
	       (!strchr(cell, ' ') && strchr("!?", cell[strlen(cell) - 1]));
}

/* A "#" also starts an id such as #1, if the first column is for ids. */
static bool is_comment(const struct cells *cells, const struct header *header)
{
	const char *first = cells_get(cells, 0);

	if (*first != '#')
		return false;
	if (column_at(header, 0) < TESS_INPUT_COLUMNS)
		return !is_spreadsheet_error(first) || cells->filled <= HEADER_NAMES;
	return (!first[1] && cells->separator == ' ') || !looks_like_a_row(cells, header);
}

static bool take_header(struct reader *reader, struct error *error)
{
	struct header header;

	if (!read_header(&header, &reader->cells, error))
		return false;

	/* Below a plain header, a comment that lists the columns can only repeat it. */
	if (header.is_comment && reader->header.width && !reader->header.is_comment) {
		for (unsigned i = 1; i < TESS_INPUT_COLUMNS; i++) {
			if (header.places[i] - header.places[0] !=
			    reader->header.places[i] - reader->header.places[0])
				return error_set(
					error, ERROR_INPUT,
					"this comment orders the columns otherwise than the header");
		}
		return true;
	}
	reader->header = header;
	reader->doubt.kind = ERROR_NONE;
	reader->has_started |= !header.is_comment;
	return true;
}

/* `may_be_title` says whether a header further down would excuse a failure. */
static bool read_line(struct reader *reader, tess_rows *table, char *line, bool *may_be_title,
		      struct error *error)
{
	struct cells *cells = &reader->cells;
	struct tess_row row = { 0 };

	*may_be_title = false;
	if (!cells_split(cells, line, reader->header.separator, error))
		return false;
	if (!cells->filled)
		return true;

	const char *first = cells_get(cells, 0);
	struct header header = align_header(reader->header, cells);

	*may_be_title = !reader->has_started && !looks_like_a_row(cells, &header);

	/* Above the first row, a comment with a cell for each column names them in its own way. */
	bool names_columns = *may_be_title && *first == '#' && cells->separator != ' ' &&
			     cells->filled >= TESS_INPUT_COLUMNS;

	if (names_columns || (looks_like_a_header(cells) && !looks_like_a_row(cells, &header)))
		return take_header(reader, error);
	if (is_comment(cells, &header))
		return true;
	if (!strncmp(first, "# ", 2))
		return error_set(error, ERROR_INPUT,
				 "'%.64s' may be an id or a comment: remove the space, or the line",
				 first);
	if (!read_row(&row, cells, &header, error))
		return false;
	vec_push(table, row);
	reader->has_started = true;
	return true;
}

/* Before any parsing, so that the refusal is quick. */
static bool check_length(const char *text, const char *path, struct error *error)
{
	for (unsigned lines = 0; text && *text; lines++) {
		if (lines == MAX_LINES)
			return error_set(error, ERROR_INPUT,
					 "%s:%u: a table can have %u lines: split it", path,
					 lines + 1, MAX_LINES);
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	return true;
}

bool tess_table_read(tess_rows *table, char *text, const char *path, struct error *error)
{
	struct reader reader = {
		.header = { .places = { 0, 1, 2, 3, 4, 5, 6, 7, 8 }, .separator = ' ' },
	};
	bool ok = check_length(text, path, error), may_be_title;

	for (unsigned line = 1; ok && text && !(reader.doubt.kind && table->count); line++) {
		if (read_line(&reader, table, strsep(&text, "\n"), &may_be_title, error))
			continue;
		error_prefix(error, "%s:%u: ", path, line);
		if (!reader.doubt.kind)
			reader.doubt = *error;
		ok = may_be_title;
	}
	vec_free(&reader.cells.list);
	if (ok && reader.doubt.kind) {
		*error = reader.doubt;
		return false;
	}
	return ok && (table->count || reader.header.width ||
		      error_set(error, ERROR_INPUT, "%s:1: there is no header and no row", path));
}

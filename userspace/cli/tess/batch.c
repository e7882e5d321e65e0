// SPDX-License-Identifier: MIT
/* `agxkit tess --batch`: a table of patches in, and the same with counts and checksums out. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <zlib.h>

#include "cli/common/json_report.h"
#include "cli/common/progress.h"
#include "cli/tess/tess.h"
#include "script/text.h"

#define MODE_COLUMNS 3
#define INPUT_COLUMNS 9
#define MAX_COLUMNS 64
#define MAX_LINES 1000000

/* So many of the largest patches fit the heap at its first size. */
#define PATCHES_AT_ONCE 512

static const char *const columns[] = {
	"domain", "spacing", "output", "outer0",  "outer1",       "outer2",        "outer3",
	"inner0", "inner1",  "points", "indices", "points_crc32", "indices_crc32",
};

struct row {
	char *cells[INPUT_COLUMNS];
	struct tess_mode mode;
	struct tess_levels levels;
	uint32_t counts[2], checksums[2]; /* of the points and the indices */
};

typedef VEC(struct row) rows;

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

static bool has_open_quote(const char *line)
{
	bool open = false;

	for (; *line; line++)
		open ^= *line == '"';
	return open;
}

/* The header's comes first, since a note in a row may hold any of the others. */
static char find_separator(char *line, char of_header)
{
	const char choices[] = { of_header == ' ' ? '\t' : of_header, '\t', ';', ',' };

	for (unsigned i = 0; i < ARRAY_SIZE(choices); i++) {
		if (find_unquoted(line, choices[i]))
			return choices[i];
	}
	return ' ';
}

/* Gives the number of cells up to the last that is not empty. */
static unsigned split_cells(char *line, char separator, char *cells[MAX_COLUMNS])
{
	unsigned count = 0;

	for (unsigned i = 0; line && i < MAX_COLUMNS; i++) {
		char *cell = line + strspn(line, " ");

		line = *cell == '"' ? find_unquoted(cell, separator) : strchr(cell, separator);
		if (line)
			*line++ = '\0';
		cells[i] = trim(cell);
		if (*cells[i])
			count = i + 1;
	}
	return count;
}

/* `places` says where in the line each input column is. */
static bool read_row(struct row *row, char *const *cells, unsigned count, const unsigned *places,
		     struct error *error)
{
	for (unsigned i = 0; i < INPUT_COLUMNS; i++) {
		if (places[i] >= count)
			return error_set(error, ERROR_INPUT, "%u column%s, but %s is in column %u",
					 count, count > 1 ? "s" : "", columns[i], places[i] + 1);
		row->cells[i] = cells[places[i]];
	}
	if (!tess_mode_read(&row->mode, row->cells[0], row->cells[1], row->cells[2], error))
		return false;
	for (unsigned i = 0; i < INPUT_COLUMNS - MODE_COLUMNS; i++) {
		float *level = i < 4 ? &row->levels.outer[i] : &row->levels.inner[i - 4];

		if (!text_to_float(row->cells[MODE_COLUMNS + i], level, error))
			return error_prefix(error, "%s: ", columns[MODE_COLUMNS + i]);
	}
	for (unsigned i = 0; i < MODE_COLUMNS; i++) {
		for (char *letter = row->cells[i]; *letter; letter++)
			*letter = tolower((unsigned char)*letter);
	}
	return true;
}

/* Gives `count` if there is none. */
static unsigned find_cell(char *const *cells, unsigned first, unsigned count, const char *name)
{
	while (first < count && strcasecmp(cells[first], name) != 0)
		first++;
	return first;
}

static bool read_header(unsigned *places, char *const *cells, unsigned count, struct error *error)
{
	for (unsigned i = 0; i < INPUT_COLUMNS; i++) {
		places[i] = find_cell(cells, 0, count, columns[i]);
		if (places[i] == count)
			return error_set(error, ERROR_INPUT, "the header has no column %s",
					 columns[i]);
		if (find_cell(cells, places[i] + 1, count, columns[i]) < count)
			return error_set(error, ERROR_INPUT, "the header has %s twice", columns[i]);
	}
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

/* The header is optional. Lines above it that are not rows are a title. */
static bool read_table(rows *table, char *text, const char *path, struct error *error)
{
	struct error title = { .kind = ERROR_NONE };
	unsigned places[INPUT_COLUMNS] = { 0, 1, 2, 3, 4, 5, 6, 7, 8 };
	char header_separator = ' ';
	bool started = false;

	for (unsigned line = 1; text; line++) {
		struct row row = { 0 };
		char *cells[MAX_COLUMNS], *start = strsep(&text, "\n");
		char separator = find_separator(start, header_separator);
		bool unclosed = has_open_quote(start);
		unsigned count = split_cells(start, separator, cells);

		if (!count || *cells[0] == '#')
			continue;
		if (find_cell(cells, 0, count, columns[0]) < count) {
			if (!read_header(places, cells, count, error))
				return error_prefix(error, "%s:%u: ", path, line);
			header_separator = separator;
			title.kind = ERROR_NONE;
			started = true;
		} else if (read_row(&row, cells, count, places, error)) {
			if (title.kind != ERROR_NONE)
				break;
			vec_push(table, row);
			started = true;
		} else {
			if (unclosed)
				error_prefix(error, "a quote is not closed on its line: ");
			error_prefix(error, "%s:%u: ", path, line);
			if (started)
				return false;
			if (title.kind == ERROR_NONE)
				title = *error;
		}
	}
	if (title.kind != ERROR_NONE) {
		*error = title;
		return false;
	}
	return started ||
	       error_set(error, ERROR_INPUT, "%s:1: there is no header and no row", path);
}

static bool run_rows(struct pipe_context *context, struct row *const *batch, uint32_t count,
		     struct error *error)
{
	struct tess_levels levels[PATCHES_AT_ONCE] = { 0 };
	struct tess_mode mode = batch[0]->mode;
	struct pipe_tessellation written;
	struct tess_mesh mesh = { 0 };

	for (uint32_t i = 0; i < count; i++)
		levels[i] = batch[i]->levels;

	bool ok = pipe_tessellate(context, mode.domain, mode.spacing, mode.output, levels, count,
				  &written, error);

	for (uint32_t i = 0; ok && i < count; i++) {
		ok = tess_mesh_read(&mesh, &written, mode, i, count, error);
		batch[i]->counts[0] = mesh.points.count;
		batch[i]->counts[1] = mesh.indices.count;
		batch[i]->checksums[0] = crc32(0, (void *)mesh.points.items,
					       mesh.points.count * sizeof(struct tess_point));
		batch[i]->checksums[1] =
			crc32(0, (void *)mesh.indices.items, mesh.indices.count * sizeof(uint32_t));
	}
	tess_mesh_free(&mesh);
	return ok;
}

static int compare_modes(const struct row *a, const struct row *b)
{
	return memcmp(&a->mode, &b->mode, sizeof(a->mode));
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	return compare_modes(a, b) ?: (a > b) - (a < b);
}

/* Rows with the same mode go in one dispatch. */
static bool run_table(struct pipe_context *context, rows *table, struct error *error)
{
	struct row **order = xcalloc(table->count + 1, sizeof(*order));
	bool ok = true;

	for (size_t i = 0; i < table->count; i++)
		order[i] = &table->items[i];
	qsort(order, table->count, sizeof(*order), compare_rows);

	for (size_t first = 0, end = 0; ok && first < table->count; first = end) {
		while (end < MIN(table->count, first + PATCHES_AT_ONCE) &&
		       !compare_modes(order[first], order[end]))
			end++;
		cli_progress("%zu of %zu patches", first, table->count);
		ok = run_rows(context, order + first, end - first, error);
	}
	cli_progress_clear();
	free(order);
	return ok;
}

static void print_table(const rows *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		printf("%s%c", columns[i], i + 1 < ARRAY_SIZE(columns) ? '\t' : '\n');
	vec_foreach(row, table) {
		for (unsigned i = 0; i < INPUT_COLUMNS; i++)
			printf("%s\t", row->cells[i]);
		printf("%u\t%u\t%08x\t%08x\n", row->counts[0], row->counts[1], row->checksums[0],
		       row->checksums[1]);
	}
}

/* Levels stay strings, since JSON has no NaN. */
static void print_json(const rows *table)
{
	fputs("[", stdout);
	vec_foreach(row, table) {
		json_object *entry = json_object_new_object();

		for (unsigned i = 0; i < INPUT_COLUMNS; i++)
			cli_json_add_text(entry, columns[i], row->cells[i]);
		for (unsigned i = 0; i < 2; i++)
			json_object_object_add(entry, columns[INPUT_COLUMNS + i],
					       json_object_new_int64(row->counts[i]));
		for (unsigned i = 0; i < 2; i++) {
			char hex[16];

			snprintf(hex, sizeof(hex), "%08x", row->checksums[i]);
			cli_json_add_text(entry, columns[INPUT_COLUMNS + 2 + i], hex);
		}
		printf("%s\n%s", row == table->items ? "" : ",", json_object_to_json_string(entry));
		json_object_put(entry);
	}
	puts("\n]");
}

bool tess_batch(struct pipe_context *context, const char *path, bool json, struct error *error)
{
	char *text = text_read(strcmp(path, "-") ? path : "/dev/stdin", error);
	rows table = { 0 };
	bool ok = text && check_length(text, path, error) &&
		  read_table(&table, text, path, error) && run_table(context, &table, error);

	if (ok)
		(json ? print_json : print_table)(&table);
	vec_free(&table);
	free(text);
	return ok;
}

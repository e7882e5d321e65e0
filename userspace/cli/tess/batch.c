// SPDX-License-Identifier: MIT
/* `agxkit tess --batch`: a table of patches in, and the same with counts and checksums out. */
#include <stdio.h>
#include <zlib.h>

#include "cli/common/json_report.h"
#include "cli/common/progress.h"
#include "cli/tess/table.h"
#include "script/text.h"

/* So many of the largest patches fit the heap at its first size. */
#define PATCHES_AT_ONCE 512

static bool run_rows(struct pipe_context *context, struct tess_row *const *batch, uint32_t count,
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

static int compare_modes(const struct tess_row *a, const struct tess_row *b)
{
	return memcmp(&a->mode, &b->mode, sizeof(a->mode));
}

static int compare_rows(const void *left, const void *right)
{
	const struct tess_row *a = *(struct tess_row *const *)left,
			      *b = *(struct tess_row *const *)right;

	return compare_modes(a, b) ?: (a > b) - (a < b);
}

/* Rows with the same mode go in one dispatch. */
static bool run_table(struct pipe_context *context, tess_rows *table, struct error *error)
{
	struct tess_row **order = xcalloc(table->count + 1, sizeof(*order));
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

static void print_table(const tess_rows *table)
{
	for (size_t i = 0; i < TESS_COLUMNS; i++)
		printf("%s%c", tess_columns[i], i + 1 < TESS_COLUMNS ? '\t' : '\n');
	vec_foreach(row, table) {
		for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
			printf("%s\t", row->cells[i]);
		printf("%u\t%u\t%08x\t%08x\n", row->counts[0], row->counts[1], row->checksums[0],
		       row->checksums[1]);
	}
}

/* Levels stay strings, since JSON has no NaN. */
static void print_json(const tess_rows *table)
{
	fputs("[", stdout);
	vec_foreach(row, table) {
		json_object *entry = json_object_new_object();

		for (unsigned i = 0; i < TESS_INPUT_COLUMNS; i++)
			cli_json_add_text(entry, tess_columns[i], row->cells[i]);
		for (unsigned i = 0; i < 2; i++)
			json_object_object_add(entry, tess_columns[TESS_INPUT_COLUMNS + i],
					       json_object_new_int64(row->counts[i]));
		for (unsigned i = 0; i < 2; i++) {
			char hex[16];

			snprintf(hex, sizeof(hex), "%08x", row->checksums[i]);
			cli_json_add_text(entry, tess_columns[TESS_INPUT_COLUMNS + 2 + i], hex);
		}
		printf("%s\n%s", row == table->items ? "" : ",", json_object_to_json_string(entry));
		json_object_put(entry);
	}
	puts("\n]");
}

bool tess_batch(struct pipe_context *context, const char *path, bool json, struct error *error)
{
	char *text = text_read(strcmp(path, "-") ? path : "/dev/stdin", error);
	tess_rows table = { 0 };
	bool ok = text && tess_table_read(&table, text, path, error) &&
		  run_table(context, &table, error);

	if (ok)
		(json ? print_json : print_table)(&table);
	vec_free(&table);
	free(text);
	return ok;
}

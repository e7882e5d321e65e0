/* SPDX-License-Identifier: MIT */
/* The table of patches that `agxkit tess --batch` reads. */
#pragma once

#include "cli/tess/tess.h"

#define TESS_INPUT_COLUMNS 9
#define TESS_COLUMNS 13

extern const char *const tess_columns[TESS_COLUMNS];

struct tess_row {
	char *cells[TESS_INPUT_COLUMNS];
	struct tess_mode mode;
	struct tess_levels levels;
	uint32_t counts[2], checksums[2]; /* of the points and the indices */
};

typedef VEC(struct tess_row) tess_rows;

/* Cuts the text up, and the rows point into it. `path` names it in messages. */
bool tess_table_read(tess_rows *table, char *text, const char *path, struct error *error);

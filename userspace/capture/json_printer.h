/* SPDX-License-Identifier: MIT */
/* Prints lines as one JSON document, {"lines": [...]}, holding only one line at a time. */
#pragma once

#include "decode/printer.h"

#define JSON_MAX_NESTING 8

struct json_printer {
	struct printer printer;
	FILE *out;
	uint64_t lines;
	struct json_object *line, *open[JSON_MAX_NESTING];
	unsigned depth;
	enum line_part part;
};

struct json_printer json_printer(FILE *out);
void json_printer_finish(struct json_printer *printer);

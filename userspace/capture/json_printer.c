// SPDX-License-Identifier: MIT
#include "capture/json_printer.h"

#include <json.h>
#include <math.h>

#include "util/alloc.h"

static void add_string(json_object *object, const char *key, const char *text)
{
	if (text)
		json_object_object_add(object, key, json_object_new_string(text));
}

static void json_begin(struct printer *printer, const struct line *line)
{
	struct json_printer *json = (struct json_printer *)printer;

	json->line = json_object_new_object();
	json->depth = 0;
	json->part = PART_FIELDS;
	json_object_object_add(json->line, "depth", json_object_new_int(line->depth));
	add_string(json->line, "target", line->target);
	add_string(json->line, "name", line->name + strspn(line->name, "# "));
	if (line->bytes)
		json_object_object_add(json->line, "address",
				       json_object_new_uint64(line->address));
}

static void json_part(struct printer *printer, enum line_part part)
{
	((struct json_printer *)printer)->part = part;
}

/* A line's one value without a key is its errno. */
static void add(struct json_printer *json, const char *key, json_object *value)
{
	const char *part = json->part == PART_FIELDS ? "fields" : "results";
	json_object *parent = json->depth ? json->open[json->depth - 1] : NULL;

	if (!parent && !key) {
		json_object_object_add(json->line, "error", value);
		return;
	}
	if (!parent && !json_object_object_get_ex(json->line, part, &parent))
		json_object_object_add(json->line, part, parent = json_object_new_object());
	if (key)
		json_object_object_add(parent, key, value);
	else
		json_object_array_add(parent, value);
}

/* A capture's text need not be UTF-8, as JSON's must. */
static json_object *new_text(const char *text)
{
	char *ascii = xasprintf("%s", text);

	for (char *c = ascii; *c; c++)
		*c = *c & 0x80 ? '?' : *c;

	json_object *object = json_object_new_string(ascii);

	free(ascii);
	return object;
}

static json_object *new_value(struct value value)
{
	float real = bits_float(value.number);
	char text[32];

	switch (value.kind) {
	case VALUE_INT:
		return json_object_new_int64(value.number);
	case VALUE_FLOAT:
		snprintf(text, sizeof(text), "%.9g", real);
		return isfinite(real) ? json_object_new_double_s(real, text) :
					json_object_new_string(text);
	case VALUE_TRUE:
		return json_object_new_boolean(true);
	case VALUE_WORD:
	case VALUE_TEXT:
		return new_text(value.text);
	default:
		return json_object_new_uint64(value.number);
	}
}

static void json_value(struct printer *printer, const char *key, struct value value)
{
	add((struct json_printer *)printer, key, new_value(value));
}

static void json_open(struct printer *printer, const char *key, const char *tag, bool is_list)
{
	struct json_printer *json = (struct json_printer *)printer;
	json_object *object = is_list ? json_object_new_array() : json_object_new_object();

	add_string(object, "type", tag);
	add(json, key, object);
	json->open[json->depth++] = object;
}

static void json_close(struct printer *printer, bool is_list UNUSED)
{
	((struct json_printer *)printer)->depth--;
}

static void json_end(struct printer *printer, const struct line *line)
{
	struct json_printer *json = (struct json_printer *)printer;
	char hex[2 * LINE_MAX_SIZE_B + 1];

	for (unsigned i = 0; i < line->size_B; i++)
		sprintf(hex + 2 * i, "%02x", ((const uint8_t *)line->bytes)[i]);
	add_string(json->line, "bytes", line->size_B ? hex : NULL);
	if (line->gpu_written)
		json_object_object_add(json->line, "gpu_written", json_object_new_boolean(true));
	add_string(json->line, "problem", line->problem);
	fprintf(json->out, "%s\n%s", json->lines++ ? "," : "{\"lines\": [",
		json_object_to_json_string_ext(json->line, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(json->line);
}

struct json_printer json_printer(FILE *out)
{
	return (struct json_printer){
		.printer = { json_begin, json_part, json_value, json_open, json_close, json_end },
		.out = out,
	};
}

void json_printer_finish(struct json_printer *printer)
{
	fputs(printer->lines ? "\n]}\n" : "{\"lines\": []}\n", printer->out);
}

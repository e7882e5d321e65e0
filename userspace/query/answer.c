// SPDX-License-Identifier: MIT
/* An answer is built as JSON. Its text is made from that, so the two say the same. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <wchar.h>
#include <wctype.h>

#include "observers/thread.h"
#include "query/call.h"

#define INDENT 2

static json_object *put(json_object *to, const char *key, json_object *value)
{
	if (key)
		json_object_object_add(to, key, value);
	else
		json_object_array_add(to, value);
	return value;
}

json_object *put_object(json_object *to, const char *key)
{
	return put(to, key, json_object_new_object());
}

json_object *put_list(json_object *to, const char *key)
{
	return put(to, key, json_object_new_array());
}

void put_null(json_object *to, const char *key)
{
	put(to, key, NULL);
}

void put_bool(json_object *to, const char *key, bool value)
{
	put(to, key, json_object_new_boolean(value));
}

void put_number(json_object *to, const char *key, uint64_t value)
{
	put(to, key, json_object_new_uint64(value));
}

/* With the fewest digits that give the value back, as a float if it is one. */
void put_real(json_object *to, const char *key, double value)
{
	bool is_float = value == (float)value &&
			(fabs(value) < 1e6 || value != trunc(value) || fabs(value) > UINT32_MAX);
	char text[32];

	if (!isfinite(value)) {
		put_text(to, key, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
		return;
	}
	for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
			break;
	}
	put(to, key, json_object_new_double_s(value, text));
}

void put_reals(json_object *to, const char *key, const double *values, unsigned count)
{
	json_object *list = put_list(to, key);

	for (unsigned i = 0; i < count; i++)
		put_real(list, NULL, values[i]);
}

void put_format(json_object *to, const char *key, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	for (char *c = text; *c; c++)
		*c = *c >= ' ' && *c <= '~' ? *c : '?';
	put(to, key, json_object_new_string(text));
	free(text);
}

void put_text(json_object *to, const char *key, const char *text)
{
	if (text)
		put_format(to, key, "%s", text);
}

void put_file_name(json_object *to, const char *key, const char *name)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	char *text = xasprintf("%s", name);
	wchar_t letter;

	for (char *at = text; *at;) {
		size_t size_B = mbrtowc(&letter, at, strlen(at), &(mbstate_t){ 0 });

		if (size_B <= MB_CUR_MAX && iswprint(letter))
			at += size_B;
		else
			*at++ = '?';
	}
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	put(to, key, json_object_new_string(text));
	free(text);
}

void put_address(json_object *to, const char *key, uint64_t address)
{
	put_format(to, key, "0x%" PRIx64, address);
}

void put_bytes(json_object *to, const char *key, const void *bytes, size_t size_B)
{
	char *hex = xcalloc(2 * size_B + 1, 1);

	for (size_t i = 0; i < size_B; i++)
		sprintf(hex + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
	put_text(to, key, hex);
	free(hex);
}

const char *event_id_format(struct event_id id, char text[EVENT_TEXT_B])
{
	int length = sprintf(text, "%u", id.submit);

	if (id.command)
		length += sprintf(text + length, ".%u", id.command);
	if (id.work)
		sprintf(text + length, ".%u", id.work);
	return text;
}

void put_event(json_object *to, const char *key, struct event_id id)
{
	put_text(to, key, event_text(id));
}

void put_thread(json_object *to, const char *key, struct model_thread thread)
{
	put_text(to, key, thread_text(thread));
}

#define foreach_item(item, list)                                                                   \
	for (size_t item##_at = 0; item##_at < json_object_array_length(list); item##_at++)        \
		for (json_object *item = json_object_array_get_idx(list, item##_at),               \
				 *item##_once = list;                                              \
		     item##_once; item##_once = NULL)

static bool is_object(json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

static bool is_list(json_object *value)
{
	return json_object_is_type(value, json_type_array);
}

/* A decoded word is shown as `agxkit decode` shows it. */
static bool is_decoded_line(json_object *value)
{
	return is_object(value) && json_object_object_get(value, "fields") &&
	       json_object_object_get(value, "depth");
}

static void print_decoded_line(FILE *out, json_object *line)
{
	json_object *value;

	fprintf(out, "%*s", INDENT * json_object_get_int(json_object_object_get(line, "depth")),
		"");
	if ((value = json_object_object_get(line, "address")))
		fprintf(out, "%s: ", json_object_get_string(value));
	fputs(json_object_get_string(json_object_object_get(line, "text")), out);
	if (json_object_object_get(line, "gpu_written"))
		fputs(" (written by the GPU)", out);
	if ((value = json_object_object_get(line, "event")))
		fprintf(out, " (event %s)", json_object_get_string(value));
	if ((value = json_object_object_get(line, "problem")))
		fprintf(out, " <<< PROBLEM: %s", json_object_get_string(value));
}

static void print_inline(FILE *out, json_object *value, bool is_nested)
{
	const char *separator = "";

	if (is_decoded_line(value)) {
		print_decoded_line(out, value);
	} else if (is_object(value)) {
		json_object_object_foreach(value, key, member) {
			fprintf(out, "%s%s=", separator, key);
			print_inline(out, member, true);
			separator = " ";
		}
	} else if (is_list(value)) {
		fputs(is_nested ? "(" : "", out);
		foreach_item(item, value) {
			fputs(separator, out);
			print_inline(out, item, true);
			separator = " ";
		}
		fputs(is_nested ? ")" : "", out);
	} else if (json_object_is_type(value, json_type_boolean)) {
		fputs(json_object_get_boolean(value) ? "yes" : "no", out);
	} else {
		fputs(value ? json_object_get_string(value) : "-", out);
	}
}

static char *inline_text(json_object *value)
{
	char *text = NULL;
	size_t size_B;
	FILE *out = open_memstream(&text, &size_B);

	if (!out)
		out_of_memory();
	print_inline(out, value, false);
	fclose(out);
	return text;
}

/* `widths` has a member for each column. With no `row`, it prints their names. */
static void print_row(FILE *out, json_object *widths, json_object *row, int indent)
{
	json_object_object_foreach(widths, key, width) {
		char *text = row ? inline_text(json_object_object_get(row, key)) : NULL;

		fprintf(out, "%*s%s", indent, "", text ?: key);
		indent = INDENT + json_object_get_int(width) - strlen(text ?: key);
		free(text);
	}
	fputc('\n', out);
}

static void print_table(FILE *out, json_object *rows, int indent)
{
	json_object *widths = json_object_new_object();

	foreach_item(row, rows) {
		json_object_object_foreach(row, key, cell) {
			char *text = inline_text(cell);
			size_t known = json_object_get_int(json_object_object_get(widths, key));

			put_number(widths, key, MAX(known, MAX(strlen(text), strlen(key))));
			free(text);
		}
	}
	print_row(out, widths, NULL, indent);
	foreach_item(row, rows)
		print_row(out, widths, row, indent);
	json_object_put(widths);
}

static void print_members(FILE *out, json_object *object, int indent);

/* A problem's text is too long for a table. */
static void print_list(FILE *out, const char *key, json_object *list, int indent)
{
	json_object *first = json_object_array_get_idx(list, 0);

	if (is_object(first) && !is_decoded_line(first) && strcmp(key, "problems") != 0) {
		print_table(out, list, indent);
		return;
	}
	foreach_item(item, list) {
		if (is_object(item) && !is_decoded_line(item)) {
			fputs(item == first ? "" : "\n", out);
			print_members(out, item, indent);
			continue;
		}
		fprintf(out, "%*s", indent, "");
		print_inline(out, item, false);
		fputc('\n', out);
	}
}

static void print_members(FILE *out, json_object *object, int indent)
{
	json_object_object_foreach(object, key, value) {
		json_object *first = is_list(value) ? json_object_array_get_idx(value, 0) : NULL;

		if (is_list(value) && !json_object_array_length(value))
			continue;
		fprintf(out, "%*s%s:", indent, "", key);
		if (is_object(first) || !strcmp(key, "notes")) {
			fputc('\n', out);
			print_list(out, key, value, indent + INDENT);
		} else if (is_object(value) && !is_decoded_line(value)) {
			fputc('\n', out);
			print_members(out, value, indent + INDENT);
		} else {
			fputc(' ', out);
			print_inline(out, value, false);
			fputc('\n', out);
		}
	}
}

void answer_print(FILE *out, json_object *answer)
{
	print_members(out, answer, 0);
}

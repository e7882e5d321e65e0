// SPDX-License-Identifier: MIT
#include "decode/printer.h"

#include <inttypes.h>

#define INDENT 2

const char *errno_name(unsigned error)
{
	static _Thread_local char number[sizeof("E4294967295")];

	snprintf(number, sizeof(number), "E%u", error);
	return (error ? strerrorname_np(error) : NULL) ?: number;
}

void print_escaped(FILE *out, const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			fprintf(out, "\\x%02x", *c);
		else
			fputc(*c, out);
	}
}

static void text_begin(struct printer *printer, const struct line *line)
{
	struct text_printer *text = (struct text_printer *)printer;

	fprintf(text->out, "%*s", line->depth * INDENT, "");
	if (line->target)
		fprintf(text->out, "%s: ", line->target);
	if (line->bytes && !text->no_addresses)
		fprintf(text->out, "%#" PRIx64 ": ", line->address);
	fputs(line->name, text->out);
	text->part = text->printed_part = PART_FIELDS;
	text->at_opening = false;
}

static void text_part(struct printer *printer, enum line_part part)
{
	((struct text_printer *)printer)->part = part;
}

static void print_key(struct text_printer *text, const char *key, bool has_value)
{
	if (text->part != text->printed_part)
		fputs(text->part == PART_RESULTS ? " ->" : " #", text->out);
	if (!text->at_opening)
		fputc(' ', text->out);
	if (key)
		fprintf(text->out, has_value ? "%s=" : "%s", key);
	text->printed_part = text->part;
	text->at_opening = false;
}

static void text_value(struct printer *printer, const char *key, struct value value)
{
	struct text_printer *text = (struct text_printer *)printer;
	FILE *out = text->out;

	print_key(text, key, value.kind != VALUE_TRUE);
	switch (value.kind) {
	case VALUE_UINT:
		fprintf(out, "%" PRIu64, value.number);
		break;
	case VALUE_INT:
		fprintf(out, "%" PRId64, (int64_t)value.number);
		break;
	case VALUE_HEX:
	case VALUE_ADDRESS:
	case VALUE_OFFSET:
		if (value.kind != VALUE_HEX && text->no_addresses && value.number)
			fputc('*', out);
		else
			fprintf(out, "%#" PRIx64, value.number);
		break;
	case VALUE_FLOAT:
		fprintf(out, "%.9g", bits_float(value.number));
		break;
	case VALUE_TRUE:
		break;
	case VALUE_WORD:
		fputs(value.text, out);
		break;
	case VALUE_TEXT:
		fputc('"', out);
		print_escaped(out, value.text);
		fputc('"', out);
		break;
	}
}

static void text_open(struct printer *printer, const char *key, const char *tag, bool is_list)
{
	struct text_printer *text = (struct text_printer *)printer;

	print_key(text, key, true);
	fprintf(text->out, "%s%c", tag ?: "", is_list ? '[' : '{');
	text->at_opening = true;
}

static void text_close(struct printer *printer, bool is_list)
{
	struct text_printer *text = (struct text_printer *)printer;

	fputc(is_list ? ']' : '}', text->out);
	text->at_opening = false;
}

static void text_end(struct printer *printer, const struct line *line)
{
	FILE *out = ((struct text_printer *)printer)->out;

	if (line->gpu_written)
		fputs(" (written by the GPU)", out);
	if (line->problem) {
		fprintf(out, " <<< PROBLEM: %s%s", line->problem, line->size_B ? "; bytes " : "");
		for (unsigned i = 0; i < line->size_B; i++)
			fprintf(out, "%02x", ((const uint8_t *)line->bytes)[i]);
	}
	fputc('\n', out);
}

struct text_printer text_printer(FILE *out)
{
	return (struct text_printer){
		.printer = { text_begin, text_part, text_value, text_open, text_close, text_end },
		.out = out,
	};
}

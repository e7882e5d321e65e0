// SPDX-License-Identifier: MIT
#include "decode/walk.h"

#include <stdarg.h>

#include "util/tree.h"

struct walk walk_open(struct printer *printer, const struct decode_request *request)
{
	return (struct walk){
		.reader = { walk_read_record, walk_print_record, request->chip },
		.printer = printer,
		.request = request,
		.lines_left = request->max_lines ?: DECODE_MAX_LINES,
	};
}

static int compare_visits(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct visit));
}

bool walk_visit(struct walk *walk, const struct visit *visit)
{
	if (tree_find(&walk->visits, visit, compare_visits))
		return false;
	tree_intern(&walk->visits, visit, sizeof(*visit), compare_visits);
	return true;
}

size_t walk_read(const struct walk *walk, uint64_t address, void *to, size_t size_B)
{
	const struct decode_memory *memory = &walk->request->memory;

	return memory->read(memory->context, address, to, size_B);
}

bool walk_begin(struct walk *walk, struct line *line)
{
	const struct decode_memory *memory = &walk->request->memory;

	if (walk_is_over(walk))
		return false;
	line->depth = walk->depth;
	line->gpu_written = line->size_B && memory->gpu_wrote &&
			    memory->gpu_wrote(memory->context, line->address, line->size_B);
	walk->printer->begin(walk->printer, line);
	return true;
}

void walk_end(struct walk *walk, const struct line *line)
{
	walk->printer->end(walk->printer, line);
	walk->problems += line->problem != NULL;
	if (--walk->lines_left && walk->problems < DECODE_MAX_PROBLEMS)
		return;

	const struct line last = {
		.depth = 1,
		.name = "rest",
		.problem = walk->lines_left ? "left out: the submit has too many problems" :
					      "left out: the submit has too many lines",
	};

	walk->printer->begin(walk->printer, &last);
	walk->printer->end(walk->printer, &last);
	walk->problems++;
	walk->lines_left = 0;
}

void walk_problem(struct walk *walk, uint64_t address, const char *name, const char *format, ...)
{
	char text[160];
	struct line line = { .name = name, .address = address, .bytes = "", .problem = text };
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (walk_begin(walk, &line))
		walk_end(walk, &line);
}

bool walk_fetch(struct walk *walk, uint64_t address, const char *name, void *to, size_t size_B)
{
	if (walk_read(walk, address, to, size_B) == size_B)
		return !walk_is_over(walk);
	walk_problem(walk, address, name, "this address is not mapped for reading");
	return false;
}

static void print_field(struct printer *printer, const struct g13_field *field, uint64_t value)
{
	static const enum value_kind kinds[] = {
		[G13_FIELD_UINT] = VALUE_UINT,   [G13_FIELD_BOOL] = VALUE_TRUE,
		[G13_FIELD_HEX] = VALUE_HEX,     [G13_FIELD_ADDRESS] = VALUE_ADDRESS,
		[G13_FIELD_FLOAT] = VALUE_FLOAT, [G13_FIELD_ENUM] = VALUE_HEX,
	};

	bool is_offset =
		field->kind == G13_FIELD_HEX && (field->shift || !strcmp(field->name, "code"));

	if (field->enum_name && field->enum_name(value))
		print_word(printer, field->name, field->enum_name(value));
	else if (value ||
		 (field->kind != G13_FIELD_BOOL && strncmp(field->name, "unknown", 7) != 0))
		print_number(printer, field->name, is_offset ? VALUE_OFFSET : kinds[field->kind],
			     value);
}

void walk_print(struct walk *walk, struct line line, const struct g13_layout *layout,
		const void *packed)
{
	char problem[128];

	line.name = line.name ?: layout->name;
	if (g13_explain(layout, packed, problem, sizeof(problem)))
		line.problem = problem;
	if (!walk_begin(walk, &line))
		return;
	for (const struct g13_field *f = layout->fields; f < layout->fields + layout->field_count;
	     f++) {
		if (!f->is_fixed && (!f->applies || f->applies(packed)))
			print_field(walk->printer, f, g13_field_value(f, packed));
	}
	walk_end(walk, &line);
}

void decode_word(struct printer *printer, const struct decode_request *request,
		 const struct g13_layout *layout, const void *packed, uint64_t address)
{
	struct walk walk = walk_open(printer, request);
	struct line line = { .address = address };

	if (address) {
		line.bytes = packed;
		line.size_B = layout->size_B;
	}
	walk_print(&walk, line, layout, packed);
}

bool walk_read_record(struct stream_reader *reader, const struct stream_record *record, void *to)
{
	struct walk *walk = (struct walk *)reader;

	if (record->kind == RECORD_GLANCE)
		return walk_read(walk, record->address, to, record->size_B) == record->size_B;
	return walk_fetch(walk, record->address, record->name, to, record->size_B);
}

void walk_print_record(struct stream_reader *reader, const struct stream_record *record,
		       const void *bytes, bool is_valid UNUSED)
{
	struct walk *walk = (struct walk *)reader;
	struct line line = { .name = record->name,
			     .address = record->address,
			     .bytes = bytes,
			     .size_B = record->size_B };

	if (record->layout) {
		walk_print(walk, line, record->layout, bytes);
	} else if (walk_begin(walk, &line)) {
		for (unsigned i = 0; record->keys[i]; i++)
			print_number(walk->printer, record->keys[i],
				     strcmp(record->keys[i], "buffer_low") ? VALUE_UINT :
									     VALUE_ADDRESS,
				     ((const uint32_t *)bytes)[i]);
		walk_end(walk, &line);
	}

	/* It is in the middle of its update, and what it points to belongs under it. */
	if (record->layout == &g13_ppp_fragment_shader_layout)
		walk_fragment_shader(walk, bytes);
}

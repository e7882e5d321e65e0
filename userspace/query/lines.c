// SPDX-License-Identifier: MIT
#include "query/lines.h"

static size_t keep_text(struct lines *lines, const char *text, size_t length)
{
	size_t offset = lines->texts.count;

	vec_reserve(&lines->texts, offset + length + 1)[offset + length] = '\0';
	memcpy(lines->texts.items + offset, text, length);
	lines->texts.count += length + 1;
	return offset;
}

/* The text printer makes the words, so that they are those of `agxkit decode`. */
static size_t printed_B(struct lines *lines)
{
	fflush(lines->text.out);
	return lines->line_B;
}

static void begin(struct printer *printer, const struct line *line)
{
	struct lines *lines = (struct lines *)printer;
	struct kept_line kept = {
		.depth = line->depth,
		.name = keep_text(lines, line->name, strlen(line->name)),
		.problem =
			line->problem ? keep_text(lines, line->problem, strlen(line->problem)) : 0,
		.has_address = line->bytes,
		.gpu_written = line->gpu_written,
		.address = line->address,
		.size_B = line->size_B,
		.first_field = lines->fields.count,
	};

	if (line->size_B)
		memcpy(kept.bytes, line->bytes, line->size_B);
	vec_push(&lines->all, kept);
	rewind(lines->text.out);
	lines->text.printer.begin(&lines->text.printer, &(struct line){ .name = line->name });
}

static void part(struct printer *printer, enum line_part which)
{
	struct printer *text = &((struct lines *)printer)->text.printer;

	text->part(text, which);
}

static uint64_t link_to(const struct lines *lines, uint64_t address)
{
	return submit_memory_find(lines->memory, address) ? address : 0;
}

static size_t keep_name(struct lines *lines, const char *key)
{
	char name[128] = "";
	size_t length = 0;

	for (size_t i = 0; i <= lines->keys.count && length < sizeof(name); i++) {
		const char *each = i < lines->keys.count ? lines->keys.items[i] : key;

		if (each)
			length += snprintf(name + length, sizeof(name) - length, "%s%s",
					   length ? "." : "", each);
	}
	return keep_text(lines, name, strlen(name));
}

static void value(struct printer *printer, const char *key, struct value value)
{
	struct lines *lines = (struct lines *)printer;
	size_t start_B = printed_B(lines);
	struct kept_field field = { keep_name(lines, key),
				    .is_address = value.kind == VALUE_ADDRESS ||
						  value.kind == VALUE_OFFSET };

	lines->text.printer.value(&lines->text.printer, key, value);

	size_t end_B = printed_B(lines);
	const char *start = lines->line_text + start_B, *end = lines->line_text + end_B;
	const char *equals = memchr(start, '=', end - start);

	start = equals ? equals + 1 : start + (*start == ' ');
	field.value = value.kind == VALUE_TRUE ? keep_text(lines, "true", strlen("true")) :
						 keep_text(lines, start, end - start);
	if (field.is_address)
		field.link = link_to(
			lines,
			value.number + (value.kind == VALUE_OFFSET ? lines->usc_exec_base : 0));
	vec_push(&lines->fields, field);
}

static void open_group(struct printer *printer, const char *key, const char *tag, bool is_list)
{
	struct lines *lines = (struct lines *)printer;

	vec_push(&lines->keys, key);
	lines->text.printer.open(&lines->text.printer, key, tag, is_list);
}

static void close_group(struct printer *printer, bool is_list)
{
	struct lines *lines = (struct lines *)printer;

	lines->keys.count--;
	lines->text.printer.close(&lines->text.printer, is_list);
}

/* Nothing says which uniforms are pointers, so a pair of words is one if it is a mapped address. */
static void link_uniforms(struct lines *lines, const struct kept_line *line)
{
	size_t words = DIV_ROUND_UP(line->size_B, sizeof(uint32_t));
	struct kept_field *fields = lines->fields.items + lines->fields.count - words;

	for (size_t i = 0; i + 1 < words; i++) {
		uint64_t address;

		memcpy(&address, line->bytes + i * sizeof(uint32_t), sizeof(address));
		if ((fields[i].link = link_to(lines, address))) {
			fields[i].is_address = true;
			fields[++i].is_address = true;
		}
	}
}

static void end(struct printer *printer, const struct line *line)
{
	struct lines *lines = (struct lines *)printer;
	struct kept_line *kept = &lines->all.items[lines->all.count - 1];
	size_t length = printed_B(lines);

	kept->text = keep_text(lines, lines->line_text, length);
	kept->field_count = lines->fields.count - kept->first_field;
	if (kept->field_count && !strcmp(line->name, "uniforms"))
		link_uniforms(lines, kept);
}

void lines_init(struct lines *lines, const struct submit_memory *memory, uint64_t usc_exec_base)
{
	*lines = (struct lines){ { begin, part, value, open_group, close_group, end },
				 memory,
				 .usc_exec_base = usc_exec_base };
	lines->text = text_printer(open_memstream(&lines->line_text, &lines->line_B));
	if (!lines->text.out)
		out_of_memory();
	keep_text(lines, "", 0);
}

void lines_clear(struct lines *lines)
{
	lines->all.count = lines->fields.count = 0;
	lines->texts.count = 1;
}

void lines_free(struct lines *lines)
{
	fclose(lines->text.out);
	free(lines->line_text);
	vec_free(&lines->all);
	vec_free(&lines->fields);
	vec_free(&lines->texts);
	vec_free(&lines->keys);
}

json_object *put_line(json_object *to, const char *key, const struct lines *lines,
		      const struct kept_line *line)
{
	json_object *json = put_object(to, key);

	put_number(json, "depth", line->depth);
	put_text(json, "name", lines_text(lines, line->name));
	put_text(json, "text", lines_text(lines, line->text));
	if (line->has_address)
		put_address(json, "address", line->address);
	if (line->size_B)
		put_bytes(json, "bytes", line->bytes, line->size_B);
	if (line->gpu_written)
		put_bool(json, "gpu_written", true);
	if (line->problem)
		put_text(json, "problem", lines_text(lines, line->problem));

	json_object *fields = put_list(json, "fields");

	for (size_t i = 0; i < line->field_count; i++) {
		const struct kept_field *field = &lines->fields.items[line->first_field + i];
		json_object *each = put_object(fields, NULL);

		put_text(each, "name", lines_text(lines, field->name));
		put_text(each, "value", lines_text(lines, field->value));
		if (field->link)
			put_address(each, "link", field->link);
	}
	return json;
}

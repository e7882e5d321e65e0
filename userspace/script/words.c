// SPDX-License-Identifier: MIT
/* A block of control words and data. A layout is written as g13_print() gives it. */
#include <strings.h>

#include "genxml/layout.h"
#include "script/block.h"
#include "script/runner.h"

/* No enum has a value beyond this. */
#define MAX_ENUM 255

struct writer {
	const struct block_scope *scope;
	uint8_t *to;
	uint64_t at_B;
};

static bool write_bytes(struct writer *writer, const void *bytes, size_t size_B,
			struct error *error)
{
	if (writer->at_B + size_B > MAX_BUFFER_B)
		return error_set(error, ERROR_INPUT, "the block outgrows %u bytes", MAX_BUFFER_B);
	if (writer->to)
		memcpy(writer->to + writer->at_B, bytes, size_B);
	writer->at_B += size_B;
	return true;
}

static bool read_float(const char *word, uint64_t *bits, struct error *error)
{
	float number = 0;
	bool ok = text_to_float(word, &number, error);

	*bits = float_bits(number);
	return ok;
}

/* An address gives its low bits, and a number must fit. */
static bool write_integer(struct writer *writer, const char *word, unsigned size_B,
			  struct error *error)
{
	struct block_value value;

	if (!block_value_read(writer->scope, word, &value, error))
		return false;
	if (!value.block && value.value > BIT_MASK(8 * size_B) &&
	    (uint64_t)sign_extend(value.value, 8 * size_B) != value.value)
		return error_set(error, ERROR_INPUT, "%.64s does not fit in %u bits", word,
				 8 * size_B);
	return write_bytes(writer, &value.value, size_B, error);
}

static bool write_float(struct writer *writer, const char *word, struct error *error)
{
	uint64_t bits;

	return read_float(word, &bits, error) && write_bytes(writer, &bits, sizeof(float), error);
}

static bool skip_to(struct writer *writer, const text_words *words, struct error *error)
{
	uint32_t offset_B;

	if (words->count != 2)
		return error_set(error, ERROR_INPUT, "expected: at OFFSET");
	if (!text_to_uint(words->items[1], &offset_B, error) ||
	    !check_below(offset_B, MAX_BUFFER_B, "offset", error))
		return false;
	if (offset_B < writer->at_B)
		return error_set(error, ERROR_INPUT, "the block already has %llu bytes",
				 (unsigned long long)writer->at_B);
	writer->at_B = offset_B;
	return true;
}

/* Outside address fields, code and USC words are named by their offset from usc_exec_base. */
static bool read_field_value(const struct block_scope *scope, const struct g13_field *field,
			     const char *word, uint64_t *result, struct error *error)
{
	struct block_value value;

	if (field->kind == G13_FIELD_FLOAT)
		return read_float(word, result, error);
	for (*result = 0; field->enum_name && *result <= MAX_ENUM; ++*result) {
		if (field->enum_name(*result) && !strcasecmp(field->enum_name(*result), word))
			return true;
	}
	if (!block_value_read(scope, word, &value, error))
		return field->enum_name &&
		       error_set(error, ERROR_INPUT, "'%.64s' is no value for %s", word,
				 field->name);

	*result = value.value;
	if (!value.block || value.shifted || field->kind == G13_FIELD_ADDRESS)
		return true;
	if (value.block->kind == BLOCK_WORDS)
		return error_set(error, ERROR_INPUT,
				 "%s needs a code or usc block, which %s is not", field->name,
				 value.block->name);
	*result -= scope->buffers ? scope->buffers[0]->vm->usc_base : 0;
	return true;
}

static bool store_field(const struct block_scope *scope, const struct g13_layout *layout,
			char *word, uint8_t *packed, struct error *error)
{
	const char *name = strsep(&word, "=");
	uint64_t value = 1;

	for (unsigned i = 0; i < layout->field_count; i++) {
		const struct g13_field *field = &layout->fields[i];

		if (strcasecmp(field->name, name) != 0)
			continue;
		if (!word && field->kind != G13_FIELD_BOOL)
			return error_set(error, ERROR_INPUT, "expected: %s=VALUE", field->name);
		if (word && !read_field_value(scope, field, word, &value, error))
			return false;

		/* Until the blocks are placed, an address is only its offset. */
		return g13_field_store(field, packed, value) ||
		       (!scope->buffers && word && *word == '@') ||
		       error_set(error, ERROR_INPUT, "%s.%s cannot hold %.64s", layout->name,
				 field->name, word);
	}
	return error_set(error, ERROR_INPUT, "'%.64s' is no field of %s", name, layout->name);
}

static bool write_layout(struct writer *writer, const struct g13_layout *layout,
			 const text_words *words, struct error *error)
{
	uint8_t packed[G13_LAYOUT_MAX_B] = { 0 };

	for (const struct g13_field *f = layout->fields; f < layout->fields + layout->field_count;
	     f++) {
		uint8_t least[G13_LAYOUT_MAX_B] = { 0 };

		/* Some fields share their bits. */
		g13_field_store(f, least, f->is_fixed ? f->fixed : 0);
		for (unsigned i = 0; i < layout->size_B; i++)
			packed[i] |= least[i];
	}
	for (size_t i = 1; i < words->count; i++) {
		if (!store_field(writer->scope, layout, words->items[i], packed, error))
			return false;
	}
	return write_bytes(writer, packed, layout->size_B, error);
}

/* So that one script suits every chip, cdm_launch_g14x comes with its launch, not with its name. */
static bool write_record(struct writer *writer, const struct g13_layout *layout,
			 const text_words *words, struct error *error)
{
	const struct g13_layout *extra = &g13_cdm_launch_g14x_layout;
	bool is_long = layout == &g13_cdm_launch_layout &&
		       vagx_chip_has(writer->scope->chip, VAGX_LONG_LAUNCH);

	if (layout == extra)
		return words->count == 1 ||
		       error_set(error, ERROR_INPUT, "%s has no fields", extra->name);
	return write_layout(writer, layout, words, error) &&
	       (!is_long || write_layout(writer, extra, &(text_words){ 0 }, error));
}

static bool write_line(struct writer *writer, const text_words *words, struct error *error)
{
	static const char *const types[] = { "float", "u8", "u16", [4] = "u32", [8] = "u64" };
	char *name = words->items[0], *last = name + strlen(name) - 1;
	unsigned size_B;

	if (*last == ':')
		*last = '\0';
	if (!strcasecmp(name, "at"))
		return skip_to(writer, words, error);
	for (const struct g13_layout *const *layout = g13_layouts; *layout; layout++) {
		if (!strcasecmp((*layout)->name, name))
			return write_record(writer, *layout, words, error);
	}
	if (!TEXT_CHOOSE(name, types, &size_B, error))
		return error_set(error, ERROR_INPUT,
				 "'%.64s' is neither a layout nor u8, u16, u32, u64, float or at",
				 name);
	for (size_t i = 1; i < words->count; i++) {
		if (!(size_B ? write_integer(writer, words->items[i], size_B, error) :
			       write_float(writer, words->items[i], error)))
			return false;
	}
	return true;
}

bool words_build(const struct block_scope *scope, const struct script_block *block, uint8_t *to,
		 uint32_t *used_B, struct error *error)
{
	struct writer writer = { scope, to, 0 };
	char *copy = xasprintf("%s", block->text), *rest = copy;
	unsigned line = block->line;
	text_words words = { 0 };
	bool ok = true;

	while (ok && rest) {
		line++;
		text_split(strsep(&rest, "\n"), &words);
		ok = !words.count || write_line(&writer, &words, error);
	}
	vec_free(&words);
	free(copy);
	*used_B = writer.at_B;
	return ok || error_prefix(error, "%s:%u: ", scope->script->path, line);
}

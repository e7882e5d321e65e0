/* SPDX-License-Identifier: MIT */
#include "genxml/layout.h"

#include <inttypes.h>

static bool bit_is_set(const uint8_t *packed, unsigned bit)
{
	return packed[bit / 8] >> bit % 8 & 1;
}

uint64_t g13_field_value(const struct g13_field *field, const void *packed)
{
	uint64_t raw = 0;
	unsigned width = 0;

	for (unsigned p = 0; p < ARRAY_SIZE(field->pieces) && field->pieces[p].width; p++) {
		unsigned first = field->pieces[p].first_bit,
			 last = first + field->pieces[p].width - 1;
		uint64_t bits = 0;

		for (unsigned byte = last / 8 + 1; byte-- > first / 8;)
			bits = bits << 8 | ((const uint8_t *)packed)[byte];
		raw |= (bits >> first % 8 & BIT_MASK(field->pieces[p].width)) << width;
		width += field->pieces[p].width;
	}

	if (field->groups)
		return (raw ? raw : BIT(width)) * field->groups;
	if (field->log2)
		return BIT(raw);

	uint64_t value = (raw << field->shift) + field->minus;

	return width > 32 || field->kind == G13_FIELD_ADDRESS ? value : (uint32_t)value;
}

static uint64_t field_encode(const struct g13_field *field, uint64_t value)
{
	if (field->groups)
		return value ? DIV_ROUND_UP(value, field->groups) : 1;
	if (field->log2)
		return 63 - __builtin_clzll(value | 1);
	return (value || field->minus < 0 ? value - field->minus : 0) >> field->shift;
}

bool g13_field_store(const struct g13_field *field, void *packed, uint64_t value)
{
	uint64_t raw = field_encode(field, value);
	uint8_t *bytes = packed;

	for (unsigned p = 0; p < ARRAY_SIZE(field->pieces); p++) {
		for (unsigned i = 0; i < field->pieces[p].width; i++, raw >>= 1) {
			unsigned bit = field->pieces[p].first_bit + i;

			bytes[bit / 8] = (bytes[bit / 8] & ~BIT(bit % 8)) | (raw & 1) << bit % 8;
		}
	}

	uint64_t stored = g13_field_value(field, packed);

	return stored >= value && stored - value < (uint64_t)MAX(field->groups, 1);
}

bool g13_explain(const struct g13_layout *layout, const void *packed, char *text, size_t size_B)
{
	bool known[G13_LAYOUT_MAX_B * 8] = { false };

	for (unsigned f = 0; f < layout->field_count; f++) {
		const struct g13_field *field = &layout->fields[f];
		uint64_t value = g13_field_value(field, packed);

		if (field->is_fixed ? value != field->fixed :
				      field->enum_name && !field->enum_name(value)) {
			snprintf(text, size_B, "%s.%s cannot be %#" PRIx64, layout->name,
				 field->name, value);
			return true;
		}
		for (unsigned p = 0; p < ARRAY_SIZE(field->pieces); p++)
			memset(&known[field->pieces[p].first_bit], true, field->pieces[p].width);
	}

	for (unsigned bit = 0; bit < layout->size_B * 8; bit++) {
		if (!known[bit] && bit_is_set(packed, bit)) {
			snprintf(text, size_B, "%s has reserved bit %u set", layout->name, bit);
			return true;
		}
	}
	return false;
}

static void field_print(FILE *out, const struct g13_field *field, uint64_t value)
{
	if (field->kind == G13_FIELD_BOOL) {
		if (value)
			fprintf(out, " %s", field->name);
	} else if (field->kind == G13_FIELD_FLOAT) {
		fprintf(out, " %s=%.9g", field->name, bits_float(value));
	} else if (field->kind == G13_FIELD_UINT) {
		fprintf(out, " %s=%" PRIu64, field->name, value);
	} else if (field->enum_name && field->enum_name(value)) {
		fprintf(out, " %s=%s", field->name, field->enum_name(value));
	} else {
		fprintf(out, " %s=%#" PRIx64, field->name, value);
	}
}

void g13_print(FILE *out, const struct g13_layout *layout, const void *packed)
{
	char problem[128];

	fprintf(out, "%s:", layout->name);
	for (unsigned f = 0; f < layout->field_count; f++) {
		if (!layout->fields[f].is_fixed)
			field_print(out, &layout->fields[f],
				    g13_field_value(&layout->fields[f], packed));
	}
	if (g13_explain(layout, packed, problem, sizeof(problem)))
		fprintf(out, " (%s)", problem);
	fputc('\n', out);
}

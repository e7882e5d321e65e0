// SPDX-License-Identifier: MIT
#include "isa/table.h"

struct reader {
	isa_bits word;
	isa_bits claimed;
};

static bool take_pattern(struct reader *reader, struct isa_pattern pattern)
{
	if ((reader->word & pattern.mask) != pattern.value)
		return false;
	reader->claimed |= pattern.mask;
	return true;
}

static bool take_field(struct reader *reader, const struct isa_field *field, void *owner)
{
	uint32_t value = 0;

	for (unsigned i = 0; i < field->bit_count; i++) {
		value |= (uint32_t)(reader->word >> field->bits[i] & 1) << i;
		reader->claimed |= (isa_bits)1 << field->bits[i];
	}
	isa_field_set(field, owner, value);
	return !field->values || isa_field_value_name(field, value);
}

static bool take_operand(struct reader *reader, const struct isa_cases *format,
			 struct isa_operand *operand)
{
	for (const struct isa_case *c = format->cases; c < format->cases + format->case_count;
	     c++) {
		if (!take_pattern(reader, c->pattern))
			continue;

		*operand = c->constants;
		for (unsigned i = 0; i < c->field_count; i++)
			take_field(reader, &c->fields[i], operand);
		return isa_operand_aligned(operand);
	}
	return false;
}

static unsigned decode_as(enum isa_op op, isa_bits word, struct isa_instr *instr)
{
	const struct isa_form *form = &isa_forms[op];
	bool is_long = form->long_B != form->short_B && (word >> form->length_bit & 1);
	unsigned size_B = is_long ? form->long_B : form->short_B;
	struct reader reader = {
		.word = word & (((isa_bits)1 << 8 * size_B) - 1),
		.claimed = (isa_bits)is_long << form->length_bit,
	};

	if (!take_pattern(&reader, form->pattern))
		return 0;

	*instr = (struct isa_instr){ .op = op };
	for (unsigned i = 0; i < form->field_count; i++)
		if (!take_field(&reader, &form->fields[i], instr))
			return 0;
	for (unsigned i = 0; i < form->operand_count; i++)
		if (!take_operand(&reader, &form->operands[i], isa_form_operand(form, instr, i)))
			return 0;

	instr->unusual_length =
		is_long != form->usually_long && !(reader.word >> 8 * form->short_B);
	return reader.word & ~reader.claimed || !isa_instr_is_valid(instr) ? 0 : size_B;
}

unsigned isa_decode(const void *code, size_t size_B, struct isa_instr *instr)
{
	isa_bits word = 0;

	memcpy(&word, code, MIN(size_B, ISA_MAX_SIZE_B));
	for (enum isa_op op = 0; op < ISA_OP_COUNT; op++) {
		const struct isa_pattern *pattern = &isa_forms[op].pattern;

		if ((uint8_t)(word & pattern->mask) != (uint8_t)pattern->value)
			continue;

		unsigned used_B = decode_as(op, word, instr);

		if (used_B)
			return used_B <= size_B ? used_B : 0;
	}
	return 0;
}

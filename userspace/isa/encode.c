// SPDX-License-Identifier: MIT
#include "isa/table.h"

/* Some bits belong to two fields, which must then agree. */
static bool put(struct isa_pattern *word, struct isa_pattern bits)
{
	if ((word->value ^ bits.value) & word->mask & bits.mask)
		return false;
	word->mask |= bits.mask;
	word->value |= bits.value;
	return true;
}

static bool put_field(struct isa_pattern *word, const struct isa_field *field, const void *owner)
{
	uint32_t value = isa_field_get(field, owner);
	struct isa_pattern bits = { 0 };

	if (value > BIT_MASK(field->bit_count))
		return false;
	if (field->values && !isa_field_value_name(field, value))
		return false;

	for (unsigned i = 0; i < field->bit_count; i++) {
		bits.mask |= (isa_bits)1 << field->bits[i];
		bits.value |= (isa_bits)(value >> i & 1) << field->bits[i];
	}
	return put(word, bits);
}

static bool put_case(struct isa_pattern *word, const struct isa_case *c,
		     const struct isa_operand *operand)
{
	struct isa_operand expressed = c->constants;

	for (unsigned i = 0; i < c->field_count; i++) {
		if (!put_field(word, &c->fields[i], operand))
			return false;
		isa_field_set(&c->fields[i], &expressed, isa_field_get(&c->fields[i], operand));
	}
	return !memcmp(&expressed, operand, sizeof(expressed)) && put(word, c->pattern);
}

static bool put_operand(struct isa_pattern *word, const struct isa_cases *format,
			struct isa_operand operand)
{
	if (operand.file != ISA_REG && operand.file != ISA_UNIFORM)
		operand.size = ISA_16;
	if (!isa_operand_aligned(&operand))
		return false;

	for (unsigned i = 0; i < format->case_count; i++) {
		struct isa_pattern attempt = *word;

		if (format->cases[i].constants.file == operand.file &&
		    put_case(&attempt, &format->cases[i], &operand)) {
			*word = attempt;
			return true;
		}
	}
	return false;
}

unsigned isa_encode(const struct isa_instr *instr, uint8_t code[ISA_MAX_SIZE_B])
{
	const struct isa_form *form = &isa_forms[instr->op];
	struct isa_pattern word = form->pattern;
	unsigned size_B = form->short_B;

	if (!isa_instr_is_valid(instr))
		return 0;
	for (unsigned i = 0; i < form->field_count; i++)
		if (!put_field(&word, &form->fields[i], instr))
			return 0;
	for (unsigned i = 0; i < form->operand_count; i++)
		if (!put_operand(&word, &form->operands[i], *isa_form_operand(form, instr, i)))
			return 0;

	if (form->long_B != form->short_B &&
	    (word.value >> 8 * size_B || form->usually_long != instr->unusual_length)) {
		word.value |= (isa_bits)1 << form->length_bit;
		size_B = form->long_B;
	}
	if (word.value >> 8 * size_B)
		return 0;

	memcpy(code, &word.value, size_B);
	return size_B;
}

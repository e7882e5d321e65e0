// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdlib.h>

#include "isa/table.h"

#define SEPARATORS " \t\r,"

static bool parse_number(const char *text, uint32_t *value)
{
	char *end;
	long long number = strtoll(text, &end, strcasestr(text, "0x") ? 16 : 10);

	*value = number;
	return end != text && !*end && number >= INT32_MIN && number <= UINT32_MAX;
}

static bool strip_suffix(char *word, const char *suffix)
{
	char *dot = strrchr(word, '.');

	if (!dot || strcmp(dot + 1, suffix) != 0)
		return false;
	*dot = '\0';
	return true;
}

static bool parse_register(const char *word, struct isa_operand *operand)
{
	char *end;

	operand->size = *word == 'd' ? ISA_64 : ISA_32;
	word += *word == 'd';
	if ((*word != 'r' && *word != 'u') || !isdigit((unsigned char)word[1]))
		return false;

	unsigned long number = strtoul(word + 1, &end, 10);

	operand->file = *word == 'r' ? ISA_REG : ISA_UNIFORM;
	operand->value = 2 * number;
	if (operand->size == ISA_32 && (*end == 'l' || *end == 'h')) {
		operand->size = ISA_16;
		operand->value += *end++ == 'h';
	}
	return !*end && number < ISA_UNIFORMS;
}

static bool parse_operand(char *word, struct isa_operand *operand)
{
	struct isa_operand number;
	char *end;

	while ((strip_suffix(word, "sx") && (operand->sx = true)) ||
	       (strip_suffix(word, "abs") && (operand->abs = true)) ||
	       (strip_suffix(word, "neg") && (operand->neg = true)) ||
	       (strip_suffix(word, "cache") && (operand->cache = true)) ||
	       (strip_suffix(word, "discard") && (operand->discard = true)))
		;

	if (!strcmp(word, "_"))
		return true;
	if (isalpha((unsigned char)*word))
		return parse_register(word, operand);
	if (!strchr(word, '.')) {
		operand->file = ISA_IMM;
		return parse_number(word, &operand->value);
	}
	if (!isa_fimm(strtof(word, &end), &number) || *end)
		return false;
	operand->file = ISA_FIMM;
	operand->value = number.value;
	return true;
}

/* A signed immediate is kept as its field's bits. */
static void narrow_negative(struct isa_operand *operand, unsigned bits)
{
	if (bits && operand->file == ISA_IMM && ~operand->value < BIT(bits - 1))
		operand->value &= BIT_MASK(bits);
}

static bool parse_field(char *word, struct isa_instr *instr, struct error *error)
{
	const struct isa_form *form = &isa_forms[instr->op];
	const char *name = strsep(&word, "=");
	uint32_t value;

	for (unsigned i = 0; word && i < form->field_count; i++) {
		const struct isa_field *field = &form->fields[i];

		if (strcmp(field->name, name) != 0)
			continue;
		for (const struct isa_value *v = field->values; v && v->name; v++) {
			if (!strcmp(v->name, word)) {
				isa_field_set(field, instr, v->value);
				return true;
			}
		}
		if (!parse_number(word, &value))
			return error_set(error, ERROR_INPUT, "'%s' is no value for %s", word, name);
		isa_field_set(field, instr, value);
		return true;
	}
	return error_set(error, ERROR_INPUT, "'%s' is no field of %s", name, form->name);
}

bool isa_parse(const char *text, struct isa_instr *instr, struct error *error)
{
	char copy[ISA_MAX_TEXT], *rest;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return error_set(error, ERROR_INPUT, "longer than %d characters", ISA_MAX_TEXT - 1);
	for (char *c = copy; *c; c++)
		*c = tolower((unsigned char)*c);

	char *word = strtok_r(copy, SEPARATORS, &rest) ?: copy;
	bool is_long = strip_suffix(word, "long"), is_short = strip_suffix(word, "short");

	*instr = (struct isa_instr){ 0 };
	while (strcmp(isa_forms[instr->op].name, word) != 0)
		if (++instr->op == ISA_OP_COUNT)
			return error_set(error, ERROR_INPUT, "unknown instruction '%s'", word);

	const struct isa_form *form = &isa_forms[instr->op];

	instr->unusual_length = form->usually_long ? is_short : is_long;
	for (unsigned i = 0; i < form->operand_count; i++) {
		word = strtok_r(NULL, SEPARATORS, &rest);
		if (!word)
			return error_set(error, ERROR_INPUT, "%s takes %u operands", form->name,
					 form->operand_count);
		if (!parse_operand(word, isa_form_operand(form, instr, i)))
			return error_set(error, ERROR_INPUT, "'%s' is no operand", word);
		narrow_negative(isa_form_operand(form, instr, i),
				isa_signed_bits(&form->operands[i]));
	}
	while ((word = strtok_r(NULL, SEPARATORS, &rest)))
		if (!parse_field(word, instr, error))
			return false;

	/* These are exact, so either rounding means the one that can be encoded. */
	if (instr->convert == ISA_CONVERT_U8_TO_F || instr->convert == ISA_CONVERT_S8_TO_F)
		instr->round = ISA_ROUND_ZERO;
	return true;
}

/* SPDX-License-Identifier: MIT */
/* The tables that genxml/gen_isa.py fills. */
#pragma once

#include "isa/isa.h"

typedef unsigned __int128 isa_bits;

#define ISA_BITS(high, low) ((isa_bits)(high) << 64 | (low))

struct isa_pattern {
	isa_bits mask, value;
};

struct isa_value {
	const char *name;
	uint32_t value;
};

/* A 32-bit member of struct isa_instr or isa_operand, and where its bits are stored. */
struct isa_field {
	const char *name;
	unsigned offset_B;
	const uint8_t *bits;
	unsigned bit_count;
	const struct isa_value *values; /* NULL for a plain number */
	bool is_signed;
};

struct isa_case {
	struct isa_pattern pattern;
	struct isa_operand constants;
	const struct isa_field *fields;
	unsigned field_count;
};

struct isa_cases {
	const struct isa_case *cases;
	unsigned case_count;
};

struct isa_form {
	const char *name;
	struct isa_pattern pattern;
	unsigned short_B, long_B, length_bit;
	bool usually_long;
	bool has_dest;
	const struct isa_cases *operands; /* the destination first */
	unsigned operand_count;
	const struct isa_field *fields;
	unsigned field_count;
};

extern const struct isa_form isa_forms[ISA_OP_COUNT];

#define isa_form_operand(form, instr, i)                                                           \
	((form)->has_dest && (i) == 0 ? &(instr)->dest : &(instr)->src[(i) - (form)->has_dest])

static inline uint32_t isa_field_get(const struct isa_field *field, const void *owner)
{
	uint32_t value;

	memcpy(&value, (const char *)owner + field->offset_B, sizeof(value));
	return value;
}

static inline void isa_field_set(const struct isa_field *field, void *owner, uint32_t value)
{
	memcpy((char *)owner + field->offset_B, &value, sizeof(value));
}

/* NULL if the field has no such named value. */
static inline const char *isa_field_value_name(const struct isa_field *field, uint32_t value)
{
	for (const struct isa_value *v = field->values; v && v->name; v++)
		if (v->value == value)
			return v->name;
	return NULL;
}

static inline bool isa_operand_aligned(const struct isa_operand *operand)
{
	return operand->size == ISA_16 || operand->value % 2 == 0;
}

/* The width of the operand's immediate if that is signed, or else 0. */
static inline unsigned isa_signed_bits(const struct isa_cases *format)
{
	for (const struct isa_case *c = format->cases; c < format->cases + format->case_count; c++)
		if (c->field_count && c->fields[0].is_signed)
			return c->fields[0].bit_count;
	return 0;
}

/* An 8-bit conversion from an integer is exact, and only one encoding of it is in use. */
static inline bool isa_instr_is_valid(const struct isa_instr *instr)
{
	return instr->round == ISA_ROUND_ZERO ||
	       (instr->convert != ISA_CONVERT_U8_TO_F && instr->convert != ISA_CONVERT_S8_TO_F);
}

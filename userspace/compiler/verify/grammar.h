/* SPDX-License-Identifier: MIT */
/* The operands of each opcode and enumerant. gen_grammar.py fills the tables. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct grammar_operand {
	enum {
		GRAMMAR_RESULT_TYPE,
		GRAMMAR_RESULT,
		GRAMMAR_ID,
		GRAMMAR_SCOPE,
		GRAMMAR_SEMANTICS,
		GRAMMAR_WORD,
		GRAMMAR_STRING,
		GRAMMAR_NUMBER, /* as wide as the result */
		GRAMMAR_OPCODE, /* followed by that opcode's operands */
		GRAMMAR_CASE,
		GRAMMAR_ID_AND_WORD,
		GRAMMAR_TWO_IDS,
		GRAMMAR_CHOICE,
		GRAMMAR_MASK,
	} form;
	enum {
		GRAMMAR_ONE,
		GRAMMAR_OPTIONAL,
		GRAMMAR_ANY
	} repeats;
	const struct grammar_table *choices;
};

struct grammar_entry {
	uint32_t value;
	const char *name;
	const struct grammar_operand *operands;
	unsigned operand_count;
	const uint32_t *capabilities; /* it needs one of these; a capability implies them all */
	unsigned capability_count;
};

struct grammar_table {
	const char *name;
	const struct grammar_entry *entries; /* by rising value */
	unsigned count;
};

extern const struct grammar_table grammar_opcode, grammar_glsl, grammar_opencl;
extern const struct grammar_table grammar_BuiltIn, grammar_Capability, grammar_Decoration,
	grammar_ExecutionMode, grammar_ImageOperands, grammar_SourceLanguage;

/* NULL if there is none, which cannot be so of anything in a verified module. */
const struct grammar_entry *grammar_find(const struct grammar_table *table, uint32_t value);

// SPDX-License-Identifier: MIT
/* Typed values and their comparisons, as sections and commands spell them. */
#include "script/reader.h"

bool scalar_read(const char *word, enum ir_scalar *scalar, struct error *error)
{
	static const char *const names[] = { "float", "int", "uint" };
	unsigned choice;
	bool ok = TEXT_CHOOSE(word, names, &choice, error);

	*scalar = choice;
	if (!strcmp(word, "double") || !strcmp(word, "int64") || !strcmp(word, "uint64"))
		return error_set(error, ERROR_UNSUPPORTED, "needs %.32s values", word);
	return ok;
}

bool value_read(const char *word, enum ir_scalar scalar, union script_value *value,
		struct error *error)
{
	if (scalar == IR_SCALAR_FLOAT)
		return text_to_float(word, &value->f, error);
	if (scalar == IR_SCALAR_UINT && *word != '-')
		return text_to_uint(word, &value->u, error);
	return text_to_int(word, &value->i, error);
}

bool comparison_read(const char *word, enum g13_zs_func *comparison, struct error *error)
{
	static const char *const names[] = {
		[G13_ZS_FUNC_LESS] = "<",      [G13_ZS_FUNC_EQUAL] = "==",
		[G13_ZS_FUNC_LEQUAL] = "<=",   [G13_ZS_FUNC_GREATER] = ">",
		[G13_ZS_FUNC_NOTEQUAL] = "!=", [G13_ZS_FUNC_GEQUAL] = ">=",
	};
	unsigned choice;
	bool ok = TEXT_CHOOSE(word, names, &choice, error);

	*comparison = choice;
	return ok;
}

bool comparison_holds(enum g13_zs_func comparison, double left, double right)
{
	if (comparison == G13_ZS_FUNC_NOTEQUAL)
		return left != right;
	return (comparison & G13_ZS_FUNC_LESS && left < right) ||
	       (comparison & G13_ZS_FUNC_EQUAL && left == right) ||
	       (comparison & G13_ZS_FUNC_GREATER && left > right);
}

/* SPDX-License-Identifier: MIT */
/* What the readers of a script's sections share. */
#pragma once

#include "script/script.h"

/* Each of these reads one line, of at least one word, of its section. */
bool read_requirement(struct script *script, const text_words *words, unsigned line,
		      struct error *error);
bool read_vertex_row(struct script *script, const text_words *words, unsigned line,
		     struct error *error);
bool read_elements(struct script *script, const text_words *words, unsigned line,
		   struct error *error);
bool read_command(struct script *script, const text_words *words, unsigned line,
		  struct error *error);

bool is_command(const text_words *words);

/* "<", "<=", "==" and so on, in the order of enum g13_zs_func. */
bool comparison_read(const char *word, enum g13_zs_func *comparison, struct error *error);
bool comparison_holds(enum g13_zs_func comparison, double left, double right);

/* "float", "int" or "uint". */
bool scalar_read(const char *word, enum ir_scalar *scalar, struct error *error);
bool value_read(const char *word, enum ir_scalar scalar, union script_value *value,
		struct error *error);

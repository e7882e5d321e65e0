// SPDX-License-Identifier: MIT
/* The [vertex data] and [elements] sections. */
#include <ctype.h>

#include "script/reader.h"

/* "3", or a GLSL type: "float", "ivec3", or "mat2x3", whose columns have 3. */
static unsigned components_of(const char *shape)
{
	char last = shape[strlen(shape) - 1];

	return isdigit((unsigned char)last) ? last - '0' : 1;
}

/* NAME/TYPE/SHAPE, and /COLUMN for a matrix. */
static bool read_heading(struct script_vertices *vertices, char *heading, struct error *error)
{
	static const char *const types[] = { "float",  "int",  "uint", "short",
					     "ushort", "byte", "ubyte" };
	struct script_column column = { .name = strsep(&heading, "/"),
					.first_component = vertices->components };
	const char *type = strsep(&heading, "/"), *shape = strsep(&heading, "/");
	unsigned choice;

	if (!shape || !*shape)
		return error_set(error, ERROR_INPUT,
				 "expected NAME/TYPE/COUNT, such as vertex/float/2, at '%.64s'",
				 column.name);
	if (!strcmp(type, "double") || !strcmp(type, "half") ||
	    text_matches(shape, "double|dvec[2-4]|dmat[2-4](x[2-4])?"))
		return error_set(error, ERROR_UNSUPPORTED, "needs fp64 or fp16 vertex data");
	if (!TEXT_CHOOSE(type, types, &choice, error) ||
	    (heading && !text_to_uint(heading, &column.matrix_column, error)))
		return false;

	column.scalar = choice == 0           ? IR_SCALAR_FLOAT :
			*types[choice] == 'u' ? IR_SCALAR_UINT :
						IR_SCALAR_INT;
	column.components = components_of(shape);
	if (!text_matches(shape, "[1-4]|float|u?int|[iu]?vec[2-4]|mat[2-4](x[2-4])?"))
		return error_set(error, ERROR_INPUT,
				 "%.64s must have 1 to 4 components, or a GLSL type", column.name);
	if (vertices->columns.count == PIPE_MAX_ATTRIBUTES)
		return error_set(error, ERROR_INPUT, "more than %u columns", PIPE_MAX_ATTRIBUTES);

	vertices->components += column.components;
	vec_push(&vertices->columns, column);
	return true;
}

bool read_vertex_row(struct script *script, const text_words *words, unsigned line,
		     struct error *error)
{
	struct script_vertices *vertices = &script->vertices;

	if (!vertices->line) {
		vertices->line = line;
		vec_foreach(word, words) {
			if (!read_heading(vertices, *word, error))
				return false;
		}
		return true;
	}

	if (words->count != vertices->components)
		return error_set(error, ERROR_INPUT,
				 "%zu values, but the columns on line %u take %u", words->count,
				 vertices->line, vertices->components);
	vec_foreach(column, &vertices->columns) {
		for (unsigned i = 0; i < column->components; i++) {
			if (!value_read(words->items[column->first_component + i], column->scalar,
					vec_push(&vertices->values, (union script_value){ 0 }),
					error))
				return false;
		}
	}
	return true;
}

bool read_elements(struct script *script, const text_words *words, unsigned line UNUSED,
		   struct error *error)
{
	vec_foreach(word, words) {
		if (!text_to_uint(*word, vec_push(&script->elements, 0), error))
			return false;
	}
	return true;
}

/* SPDX-License-Identifier: MIT */
/* Finds uniforms, resources and outputs by their OpenGL names. */
#include <ctype.h>

#include "pipeline/program.h"

/* Whether `name` is `declared`, or an element of it. */
static bool name_matches(const char *name, const char *declared, unsigned length, unsigned *element,
			 bool *is_indexed)
{
	const char *rest = name + strlen(declared);
	char *end;

	if (!*declared || strncmp(name, declared, rest - name) != 0)
		return false;
	*element = 0;
	*is_indexed = *rest;
	if (!*rest)
		return true;
	if (rest[0] != '[' || !isdigit((unsigned char)rest[1]))
		return false;

	unsigned long index = strtoul(rest + 1, &end, 10);

	*element = index;
	return index < length && !strcmp(end, "]");
}

const struct ir_field *fields_find(const ir_fields *fields, const char *name, unsigned *element,
				   bool *is_indexed)
{
	vec_foreach(field, fields) {
		if (name_matches(name, field->name, field->length, element, is_indexed))
			return field;
	}
	return NULL;
}

static bool write_field(uint8_t *block, const struct ir_field *field, unsigned element,
			const uint8_t *words, unsigned word_count, struct error *error)
{
	unsigned element_words = field->rows * field->columns;

	if (!word_count || word_count % element_words ||
	    word_count / element_words > MAX(field->length, 1) - element)
		return error_set(
			error, ERROR_INPUT,
			"uniform %s has %u components to an element and %u elements: %u values do not fit",
			field->name, element_words, MAX(field->length, 1), word_count);

	for (unsigned i = 0; i < word_count; i++) {
		unsigned row = i % field->rows, column = i % element_words / field->rows;
		unsigned major = field->row_major ? row : column,
			 minor = field->row_major ? column : row;
		unsigned offset_B = field->offset_B +
				    (element + i / element_words) * field->array_stride_B +
				    major * field->matrix_stride_B + minor * sizeof(uint32_t);

		memcpy(block + offset_B, words + i * sizeof(uint32_t), sizeof(uint32_t));
	}
	return true;
}

unsigned program_binding(const struct pipe_program *program, const struct ir_resource *resource,
			 unsigned element)
{
	vec_foreach(own, &program->element_bindings) {
		if (own->resource == resource && own->element == element)
			return own->binding;
	}
	return resource->binding + element;
}

static void move_resource(struct pipe_program *program, struct ir_resource *resource,
			  const unsigned *element, unsigned binding)
{
	size_t kept = 0;

	vec_foreach(own, &program->element_bindings) {
		if (own->resource != resource || (element && own->element != *element))
			program->element_bindings.items[kept++] = *own;
	}
	program->element_bindings.count = kept;
	if (element)
		vec_push(&program->element_bindings,
			 (struct element_binding){ resource, *element, binding });
	else
		resource->binding = binding;
}

static bool set_binding(struct pipe_program *program, const char *name, unsigned binding)
{
	bool found = false, is_indexed;
	unsigned element;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		if (!program->stages[stage])
			continue;
		vec_foreach(resource, &program->stages[stage]->info.resources) {
			if (name_matches(name, resource->name, resource->length, &element,
					 &is_indexed)) {
				move_resource(program, resource, is_indexed ? &element : NULL,
					      binding);
				found = true;
			}
		}
	}
	return found;
}

bool pipe_program_set_binding(struct pipe_program *program, const char *name, unsigned binding,
			      struct error *error)
{
	return set_binding(program, name, binding) ||
	       error_set(error, ERROR_INPUT, "the program has no block or sampler named %s", name);
}

bool pipe_program_set_uniform(struct pipe_program *program, const char *name, const void *words,
			      unsigned word_count, struct error *error)
{
	bool found = false, is_indexed;
	unsigned element;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		const struct ir_info *info = pipe_program_info(program, stage);
		const struct ir_field *field =
			info ? fields_find(&info->uniforms, name, &element, &is_indexed) : NULL;

		if (field && !write_field(program->uniforms[stage], field, element, words,
					  word_count, error))
			return false;
		found |= field != NULL;
	}
	if (!found && word_count == 1) {
		uint32_t binding;

		memcpy(&binding, words, sizeof(binding));
		found = set_binding(program, name, binding);
	}
	return found || error_set(error, ERROR_INPUT, "the program has no uniform named %s", name);
}

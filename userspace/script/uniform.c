// SPDX-License-Identifier: MIT
/* The `uniform` command, for loose uniforms and for the members of blocks. */
#include <stdio.h>

#include "script/runner.h"

#define MAX_COMPONENTS 16

struct uniform_type {
	enum ir_scalar scalar;
	unsigned rows, columns;
};

const struct ir_field *field_find(const ir_fields *fields, const char *name, unsigned *element)
{
	vec_foreach(field, fields) {
		size_t length = strlen(field->name);
		char *end;

		if (strncmp(name, field->name, length) != 0)
			continue;
		*element = 0;
		if (!name[length])
			return field;
		if (name[length] != '[')
			continue;

		unsigned long index = strtoul(name + length + 1, &end, 10);

		*element = index;
		if (index < field->length && !strcmp(end, "]"))
			return field;
	}
	return NULL;
}

const struct ir_field *uniform_find(const struct runner *runner, const char *name)
{
	const struct ir_field *field = NULL;
	unsigned element;

	for (unsigned stage = 0; runner->state.program && stage < IR_STAGE_COUNT && !field;
	     stage++) {
		const struct ir_info *info = pipe_program_info(runner->state.program, stage);

		field = info ? field_find(&info->uniforms, name, &element) : NULL;
	}
	return field;
}

static void type_name(struct uniform_type type, char *name, size_t size_B)
{
	static const char *const scalars[] = { "float", "int", "uint", "bool" };
	static const char *const prefixes[] = { "", "i", "u", "b" };

	if (type.columns > 1)
		snprintf(name, size_B, "mat%ux%u", type.columns, type.rows);
	else if (type.rows > 1)
		snprintf(name, size_B, "%svec%u", prefixes[type.scalar], type.rows);
	else
		snprintf(name, size_B, "%s", scalars[type.scalar]);
}

static bool read_type(const char *word, struct uniform_type *type, struct error *error)
{
	for (type->scalar = IR_SCALAR_FLOAT; type->scalar <= IR_SCALAR_UINT; type->scalar++) {
		for (unsigned shape = 0; shape < MAX_COMPONENTS; shape++) {
			char name[16];

			type->rows = shape % 4 + 1;
			type->columns = shape / 4 + 1;
			type_name(*type, name, sizeof(name));
			if (type->columns > 1 && type->rows == type->columns &&
			    strlen(word) == strlen("matN"))
				name[strlen("matN")] = '\0';
			if (!strcmp(word, name))
				return true;
		}
	}
	if (text_matches(word, "double|dvec[2-4]|dmat[2-4](x[2-4])?|handle|"
			       "(float|u?int)(16|64)_t|[fiu](16|64)vec[2-4]"))
		return error_set(error, ERROR_UNSUPPORTED, "needs %.32s uniforms", word);
	return error_set(error, ERROR_INPUT, "unknown uniform type '%.32s'", word);
}

static bool check_type(const struct ir_field *field, struct uniform_type type, struct error *error)
{
	char name[16];

	if (field->rows == type.rows && field->columns == type.columns &&
	    (field->scalar == type.scalar || field->scalar == IR_SCALAR_BOOL))
		return true;
	type_name((struct uniform_type){ field->scalar, field->rows, field->columns }, name,
		  sizeof(name));
	return error_set(error, ERROR_INPUT, "the type of '%s' is %s", field->name, name);
}

/* Gives each block of the program a binding and a buffer of its own, as piglit does. */
bool uniform_blocks_set_up(struct runner *runner, struct error *error)
{
	unsigned binding = 0;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		const struct ir_info *info = pipe_program_info(runner->state.program, stage);

		for (size_t i = 0; info && i < info->resources.count; i++) {
			const struct ir_resource *resource = &info->resources.items[i];
			bool wanted = resource->kind == IR_RESOURCE_UNIFORM_BUFFER;

			vec_foreach(block, &runner->uniform_blocks)
				wanted &= strcmp(block->resource->name, resource->name) != 0;
			if (!wanted)
				continue;

			vec_push(&runner->uniform_blocks,
				 (struct uniform_block){ resource, binding });
			if (!pipe_program_set_binding(runner->state.program, resource->name,
						      binding, error))
				return false;
			for (unsigned end = binding + MAX(resource->length, 1); binding < end;
			     binding++) {
				if (!check_below(binding, PIPE_MAX_BINDINGS, "uniform block",
						 error) ||
				    !runner_new_buffer(
					    runner,
					    &runner->state.bindings.uniform_buffers[binding].buffer,
					    NULL, ALIGN_UP(resource->size_B, 16), error))
					return false;
			}
		}
	}
	return true;
}

static bool set_member(struct runner *runner, const struct uniform_block *block,
		       const struct ir_field *field, unsigned element,
		       const union script_value *values, struct error *error)
{
	unsigned index = block->resource->length ? runner->uniform_block_element : 0;

	if (!check_below(index, MAX(block->resource->length, 1), "ubo array index", error) ||
	    !pipe_flush(runner->context, error))
		return false;

	uint8_t *start = runner->state.bindings.uniform_buffers[block->binding + index].buffer->map;
	size_t column_B = field->row_major ? sizeof(*values) : field->matrix_stride_B;
	size_t row_B =
		field->row_major && field->columns > 1 ? field->matrix_stride_B : sizeof(*values);

	start += field->offset_B + (size_t)element * field->array_stride_B;
	for (unsigned column = 0; column < field->columns; column++) {
		for (unsigned row = 0; row < field->rows; row++)
			memcpy(start + column * column_B + row * row_B, values++, sizeof(*values));
	}
	return true;
}

static bool run_uniform(struct runner *runner, const struct call *call, struct error *error)
{
	const char *name = call->words[1];
	union script_value values[MAX_COMPONENTS];
	const struct ir_field *field = NULL;
	struct uniform_type type;
	unsigned element;

	if (!runner_need_program(runner, error) || !read_type(call->words[0], &type, error))
		return false;

	unsigned count = type.rows * type.columns;

	/* piglit ignores surplus values, and its own scripts have some. */
	if (call->count - 2 < count)
		return error_set(error, ERROR_INPUT, "a %s needs %u values", call->words[0], count);
	for (size_t i = count; i < call->count - 2; i++) {
		if (!text_to_float(call->words[2 + i], &values->f, error))
			return false;
	}
	for (unsigned i = 0; i < count; i++) {
		/* As in GLSL, an int may be written as the unsigned number that has its bits. */
		enum ir_scalar spelling =
			type.scalar == IR_SCALAR_INT ? IR_SCALAR_UINT : type.scalar;

		if (!value_read(call->words[2 + i], spelling, &values[i], error))
			return false;
	}

	vec_foreach(block, &runner->uniform_blocks) {
		field = field_find(&block->resource->fields, name, &element);
		if (!field)
			continue;

		/* SPIR-V has made the block's bools uints. */
		if (field->scalar == IR_SCALAR_UINT && type.scalar == IR_SCALAR_INT)
			type.scalar = IR_SCALAR_UINT;
		return check_type(field, type, error) &&
		       set_member(runner, block, field, element, values, error);
	}
	field = uniform_find(runner, name);
	if (field && !check_type(field, type, error))
		return false;
	return pipe_program_set_uniform(runner->state.program, name, values, count, error) ||
	       (!field && runner->script->ignore_missing_uniforms);
}

static bool run_block_element(struct runner *runner, const struct call *call,
			      struct error *error UNUSED)
{
	runner->uniform_block_element = call->values[0].u;
	return true;
}

const struct command_type uniform_commands[] = {
	{ "uniform TYPE NAME VALUE...", run_uniform, 0 },
	{ "ubo array index INDEX:u", run_block_element, 0 },
	{ "block array index INDEX:u", run_block_element, 0 },
	{ 0 },
};

// SPDX-License-Identifier: MIT
/* `active uniform`: checks a uniform's type and layout against what the compiler reflected. */
#include <stdio.h>
#include <strings.h>

#include "script/runner.h"

enum property {
	TYPE,
	SIZE,
	OFFSET,
	ARRAY_STRIDE,
	MATRIX_STRIDE,
	IS_ROW_MAJOR,
};

static const char *const properties[] = {
	[TYPE] = "GL_UNIFORM_TYPE",
	[SIZE] = "GL_UNIFORM_SIZE",
	[OFFSET] = "GL_UNIFORM_OFFSET",
	[ARRAY_STRIDE] = "GL_UNIFORM_ARRAY_STRIDE",
	[MATRIX_STRIDE] = "GL_UNIFORM_MATRIX_STRIDE",
	[IS_ROW_MAJOR] = "GL_UNIFORM_IS_ROW_MAJOR",
};

static bool has_type(const struct ir_field *field, enum ir_scalar scalar, const char *wanted)
{
	static const char *const scalars[] = { "FLOAT", "INT", "UNSIGNED_INT", "BOOL" };
	char name[32], *shape = name + snprintf(name, sizeof(name), "GL_%s", scalars[scalar]);
	size_t room_B = name + sizeof(name) - shape;

	if (field->columns > 1)
		snprintf(shape, room_B, field->columns == field->rows ? "_MAT%u" : "_MAT%ux%u",
			 field->columns, field->rows);
	else if (field->rows > 1)
		snprintf(shape, room_B, "_VEC%u", field->rows);
	return !strcasecmp(name, wanted);
}

/* Outside a block, OpenGL gives -1 for a layout. */
static int32_t number(const struct ir_field *field, bool in_block, enum property property)
{
	const int32_t layout[] = {
		[OFFSET] = field->offset_B,
		[ARRAY_STRIDE] = field->array_stride_B,
		[MATRIX_STRIDE] = field->matrix_stride_B,
	};

	if (property == SIZE)
		return MAX(field->length, 1);
	if (property == IS_ROW_MAJOR)
		return field->row_major;
	return in_block ? layout[property] : -1;
}

static bool run_active_uniform(struct runner *runner, const struct call *call, struct error *error)
{
	const char *name = call->words[0], *wanted = call->words[2];
	const struct ir_field *field = NULL;
	unsigned property, element;
	int32_t value;

	if (!runner_need_program(runner, error))
		return false;
	vec_foreach(block, &runner->uniform_blocks)
		field = field ?: field_find(&block->resource->fields, name, &element);

	bool in_block = field;

	field = field ?: uniform_find(runner, name);
	if (!field || !TEXT_CHOOSE(call->words[1], properties, &property, error))
		return error_set(error, ERROR_UNSUPPORTED, "needs %.32s of '%.64s'", call->words[1],
				 name);

	/* SPIR-V has made a block's bools uints. */
	if (property == TYPE)
		return has_type(field, field->scalar, wanted) ||
		       (field->scalar == IR_SCALAR_UINT &&
			has_type(field, IR_SCALAR_BOOL, wanted)) ||
		       runner_fail(runner, call, "'%s' is not a %s", name, wanted);
	if (!text_to_int(wanted, &value, error))
		return false;
	return number(field, in_block, property) == value ||
	       runner_fail(runner, call, "%s of '%s': expected %d, observed %d",
			   properties[property], name, value, number(field, in_block, property));
}

const struct command_type query_commands[] = {
	{ "active uniform NAME PROPERTY VALUE", run_active_uniform, 0 },
	{ 0 },
};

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

	/* piglit also has these. */
	"GL_UNIFORM_NAME_LENGTH",
	"GL_UNIFORM_BLOCK_INDEX",
	"GL_UNIFORM_ATOMIC_COUNTER_BUFFER_INDEX",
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

/* SPIR-V has made a block's bools uints. Where the text leaves it open, the script is believed. */
static enum ir_scalar declared_scalar(const struct runner *runner, const struct ir_field *field,
				      const char *wanted)
{
	if (field->scalar != IR_SCALAR_UINT)
		return field->scalar;

	const struct glsl_source *sources = runner->script->sources.items;
	size_t count = runner->script->sources.count;
	const char *dot = strrchr(field->name, '.'), *member = dot ? dot + 1 : field->name;
	char *name = xasprintf("%.*s", (int)strcspn(member, "["), member);
	bool is_bool = glsl_declares(sources, count, name, IR_SCALAR_BOOL);

	if (is_bool == glsl_declares(sources, count, name, IR_SCALAR_UINT))
		is_bool = has_type(field, IR_SCALAR_BOOL, wanted);
	free(name);
	return is_bool ? IR_SCALAR_BOOL : IR_SCALAR_UINT;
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

/* Whether it names a sampler or an atomic counter, whose types the compiler does not keep. */
static bool is_opaque(const struct runner *runner, const char *name)
{
	size_t length = strcspn(name, "[");
	unsigned element;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		const struct ir_info *info = pipe_program_info(runner->state.program, stage);

		for (size_t i = 0; info && i < info->resources.count; i++) {
			const struct ir_resource *r = &info->resources.items[i];

			if (r->kind != IR_RESOURCE_UNIFORM_BUFFER &&
			    r->kind != IR_RESOURCE_STORAGE_BUFFER &&
			    ((!strncmp(r->name, name, length) && !r->name[length]) ||
			     field_find(&r->fields, name, &element)))
				return true;
		}
	}
	return false;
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
	if (!TEXT_CHOOSE(call->words[1], properties, &property, error))
		return false;
	if (property > IS_ROW_MAJOR || (!field && is_opaque(runner, name)))
		return error_set(error, ERROR_UNSUPPORTED, "needs %s of '%.64s'",
				 properties[property], name);
	if (!field)
		return runner_fail(runner, call, "there is no uniform '%.64s'", name);

	if (property == TYPE)
		return has_type(field, declared_scalar(runner, field, wanted), wanted) ||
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

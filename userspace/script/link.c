// SPDX-License-Identifier: MIT
/* OpenGL's rules between stages: what has one name is one thing, and must be declared alike. */
#include "script/runner.h"

static bool same_type(const struct ir_field *a, const struct ir_field *b)
{
	return a->scalar == b->scalar && a->rows == b->rows && a->columns == b->columns &&
	       !a->length == !b->length;
}

static bool differs(const char *name, const char *how, const struct ir_info *a,
		    const struct ir_info *b, struct error *error)
{
	return error_set(error, ERROR_INPUT, "'%s' has another %s in the %s and %s shaders", name,
			 how, ir_stage_name(a->stage), ir_stage_name(b->stage));
}

static unsigned word_count(const struct ir_field *field)
{
	return field->rows * field->columns * MAX(field->length, 1);
}

/* NULL if it is all zeros, as with no initialiser. */
static const void *initial_value(const struct ir_info *info, const struct ir_field *field)
{
	const uint8_t *value = info->uniform_defaults + field->offset_B;

	for (size_t i = 0; i < word_count(field) * sizeof(uint32_t); i++) {
		if (value[i])
			return value;
	}
	return NULL;
}

static bool link_uniform(struct pipe_program *program, const struct ir_info *a,
			 const struct ir_field *x, const struct ir_info *b,
			 const struct ir_field *y, struct error *error)
{
	bool located = x->location >= 0 && y->location >= 0;

	if (strcmp(x->name, y->name) != 0)
		return !located || x->location >= y->location + (int)MAX(y->length, 1) ||
		       y->location >= x->location + (int)MAX(x->length, 1) ||
		       error_set(error, ERROR_INPUT, "uniforms '%s' and '%s' share a location",
				 x->name, y->name);
	if (!same_type(x, y))
		return differs(x->name, "type", a, b, error);
	if (located && x->location != y->location)
		return differs(x->name, "location", a, b, error);

	const void *first = initial_value(a, x), *second = initial_value(b, y);
	unsigned words = MIN(word_count(x), word_count(y));

	if (first && second && memcmp(first, second, words * sizeof(uint32_t)) != 0)
		return differs(x->name, "initial value", a, b, error);
	return !(first ?: second) ||
	       pipe_program_set_uniform(program, x->name, first ?: second, words, error);
}

static bool same_layout(const struct ir_resource *x, const struct ir_resource *y)
{
	bool same = x->length == y->length && x->fields.count == y->fields.count;

	for (size_t i = 0; same && i < x->fields.count; i++) {
		const struct ir_field *m = &x->fields.items[i], *n = &y->fields.items[i];

		same = !strcmp(m->name, n->name) && same_type(m, n) && m->length == n->length &&
		       m->offset_B == n->offset_B && m->array_stride_B == n->array_stride_B &&
		       m->row_major == n->row_major;
	}
	return same;
}

/* A stage that gives no binding has 0, and takes the other's. */
static bool link_resource(struct pipe_program *program, const struct ir_info *a,
			  const struct ir_resource *x, const struct ir_info *b,
			  const struct ir_resource *y, struct error *error)
{
	if (x->kind != y->kind || strcmp(x->name, y->name) != 0)
		return true;
	if (!same_layout(x, y))
		return differs(x->name, "layout", a, b, error);
	if (x->binding == y->binding)
		return true;
	if ((x->binding && y->binding) || x->kind == IR_RESOURCE_ATOMIC_COUNTERS)
		return differs(x->name, "binding", a, b, error);
	return pipe_program_set_binding(program, x->name, x->binding ?: y->binding, error);
}

static bool link_uniforms(struct pipe_program *program, const struct ir_info *a,
			  const struct ir_info *b, struct error *error)
{
	bool ok = true;

	vec_foreach(x, &a->uniforms) {
		vec_foreach(y, &b->uniforms)
			ok = ok && link_uniform(program, a, x, b, y, error);
	}
	vec_foreach(x, &a->resources) {
		vec_foreach(y, &b->resources)
			ok = ok && link_resource(program, a, x, b, y, error);
	}
	return ok;
}

static bool is_users(const struct ir_field *field)
{
	return field->offset_B / SLOT_B >= (field->patch ? IR_PATCH_SLOT_USER : IR_SLOT_USER);
}

static bool share_a_slot(const struct ir_field *x, const struct ir_field *y)
{
	return is_users(x) && x->patch == y->patch &&
	       y->offset_B / SLOT_B - x->offset_B / SLOT_B < x->columns * MAX(x->length, 1);
}

static bool link_varying(const struct ir_info *a, const struct ir_field *output,
			 const struct ir_info *b, const struct ir_field *input, struct error *error)
{
	const char *member = strchr(input->name, '.'), *its_member = strchr(output->name, '.');

	if (!share_a_slot(output, input) ||
	    (input->offset_B % SLOT_B - output->offset_B % SLOT_B) / sizeof(uint32_t) >=
		    output->rows)
		return true;
	if (output->offset_B != input->offset_B)
		return differs(input->name, "location", a, b, error);
	if (output->scalar != input->scalar || output->rows < input->rows)
		return differs(input->name, "type", a, b, error);
	if (member && its_member && strcmp(member, its_member) != 0)
		return differs(input->name, "name", a, b, error);
	return !output->stream || !(b->used.inputs & BIT(input->offset_B / SLOT_B)) ||
	       error_set(error, ERROR_INPUT, "'%s' is in stream %u, which is not drawn",
			 input->name, output->stream);
}

static bool link_varyings(const struct ir_info *a, const struct ir_info *b, struct error *error)
{
	bool ok = true;

	vec_foreach(output, &a->outputs) {
		vec_foreach(other, &a->outputs) {
			if (share_a_slot(output, other) &&
			    (output->scalar == IR_SCALAR_FLOAT) !=
				    (other->scalar == IR_SCALAR_FLOAT))
				return error_set(error, ERROR_INPUT,
						 "'%s' and '%s' share a location but not a type",
						 output->name, other->name);
		}
		vec_foreach(input, &b->inputs)
			ok = ok && link_varying(a, output, b, input, error);
	}
	return ok;
}

bool program_link(struct pipe_program *program, struct error *error)
{
	const struct ir_info *stages[IR_STAGE_COUNT];
	unsigned count = 0;

	for (unsigned stage = 0; stage < IR_STAGE_COUNT; stage++) {
		stages[count] = pipe_program_info(program, stage);
		count += stages[count] != NULL;
	}
	for (unsigned i = 1; i < count; i++) {
		for (unsigned earlier = 0; earlier < i; earlier++) {
			if (!link_uniforms(program, stages[earlier], stages[i], error))
				return false;
		}
		if (!link_varyings(stages[i - 1], stages[i], error))
			return false;
	}
	return true;
}

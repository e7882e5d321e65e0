/* SPDX-License-Identifier: MIT */
/* G13 has no vertex fetch: attributes become loads, clamped to their buffers. */
#include "pipeline/lower/lower.h"

static bool is_float_attribute(const struct ir_info *info, unsigned word)
{
	vec_foreach(field, &info->inputs) {
		unsigned first = field->offset_B / SLOT_B;
		unsigned slots = MAX(field->length, 1) * field->columns;

		if (word / SLOT_WORDS - first < slots)
			return field->scalar == IR_SCALAR_FLOAT;
	}
	return true;
}

static ir_value attribute_push(struct ir_builder *b, struct lowering *l, enum push_kind kind,
			       unsigned location)
{
	return load_push(b, l->hardware, (struct push){ .kind = kind, .index = location });
}

static ir_value fetch_attribute(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	struct lowering *l = data;

	if (instr->op != IR_LOAD_INPUT)
		return NULL;

	unsigned location = instr->base / SLOT_WORDS - IR_SLOT_USER;
	unsigned component = instr->base % SLOT_WORDS;

	if (location > EDGE_FLAG_ATTRIBUTE) {
		l->unsupported = "a vertex shader input is not an attribute from 0 to 31";
		return ir_uint(b, 0);
	}
	if (component >= l->key->attributes[location].components) {
		if (component < SLOT_WORDS - 1)
			return ir_uint(b, 0);
		return is_float_attribute(l->info, instr->base) ? ir_float(b, 1) : ir_uint(b, 1);
	}

	ir_value index = l->sysvals[IR_SYSVAL_VERTEX_ID];

	if (l->key->attributes[location].per_instance)
		index = ir_iadd(b, l->sysvals[IR_SYSVAL_BASE_INSTANCE],
				ir_udiv(b, l->sysvals[IR_SYSVAL_INSTANCE_ID],
					attribute_push(b, l, PUSH_ATTRIBUTE_DIVISOR, location)));
	index = ir_umin(b, index, attribute_push(b, l, PUSH_ATTRIBUTE_LAST, location));

	ir_value offset_B =
		ir_imul(b, index, attribute_push(b, l, PUSH_ATTRIBUTE_STRIDE, location));
	ir_value address = ir_address(b, attribute_push(b, l, PUSH_ATTRIBUTE, location), offset_B);
	unsigned components = l->key->attributes[location].components;

	return ir_extract(b, ir_load_constant(b, address, 32, components), component);
}

void lower_attributes(struct lowering *l)
{
	ir_lower(l->b.shader, fetch_attribute, l);
}

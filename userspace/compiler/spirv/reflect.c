/* SPDX-License-Identifier: MIT */
/* Flattens a variable into the fields that struct ir_info lists. */
#include "compiler/spirv/reader.h"

#define MAX_FIELDS 65536

struct walk {
	struct spv_reader *r;
	ir_fields *fields;
	int location; /* of the next field, where uniforms have them */
	int xfb_buffer;
	bool captured;
	int blocks; /* so far: each element of an array of them is captured to the next buffer */
	unsigned stream, xfb_offset_B, xfb_stride_B;
};

static void add_field(struct walk *w, struct spv_pointer p, const char *name)
{
	struct ir_field field = {
		.offset_B = p.offset_B,
		.location = w->location,
		.patch = p.patch,
		.interp = p.interp,
		.stream = w->stream,
		.xfb_buffer = w->captured && w->xfb_buffer >= 0 ?
				      MIN(w->xfb_buffer, INT32_MAX - w->blocks) + w->blocks :
				      -1,
		.xfb_offset_B = w->xfb_offset_B,
		.xfb_stride_B = w->xfb_stride_B,
		.columns = 1,
	};

	if (w->fields->count >= MAX_FIELDS)
		spv_unsupported(w->r, "more than %u variables", MAX_FIELDS);
	if (w->location >= 0)
		w->location += p.type->op == SpvOpTypeArray ? p.type->length : 1;
	w->xfb_offset_B += p.type->scalars * SPV_WORD_B;

	if (!p.type->bits) {
		field.length = p.type->length;
		field.array_stride_B = spv_stride_B(&p);
		p = spv_child(w->r, p, 0);
	}
	if (p.type->op == SpvOpTypeMatrix) {
		field.columns = p.type->length;
		field.row_major = p.row_major;
		field.matrix_stride_B = p.row_major ? p.matrix_stride_B : spv_stride_B(&p);
		p = spv_child(w->r, p, 0);
	}
	field.rows = p.type->scalars * (p.type->bits == 64 ? 2 : 1);
	field.scalar = p.type->scalar;
	field.name = xasprintf("%s", name);
	vec_push(w->fields, field);
}

static void take_notes(struct walk *w, const struct spv_notes *notes)
{
	if (spv_has(notes, SpvDecorationStream))
		w->stream = notes->values[SpvDecorationStream];
	if (spv_has(notes, SpvDecorationXfbBuffer))
		w->xfb_buffer = notes->values[SpvDecorationXfbBuffer] & INT32_MAX;
	if (spv_has(notes, SpvDecorationXfbStride))
		w->xfb_stride_B = notes->values[SpvDecorationXfbStride];
	if (spv_has(notes, SpvDecorationOffset)) {
		w->xfb_offset_B = notes->values[SpvDecorationOffset];
		w->captured = true;
	}
}

static void walk(struct walk *w, struct spv_pointer p, const char *name)
{
	const struct spv_type *type = p.type;
	bool captured = w->captured;

	if (type->bits || (type->element && type->element->bits)) {
		add_field(w, p, name);
	} else if (type->element) {
		for (uint32_t i = 0; i < MAX(type->length, 1); i++)
			walk(w, spv_child(w->r, p, i), spv_format(w->r, "%s[%u]", name, i));
	} else if (type->members) {
		for (uint32_t i = 0; i < type->length; i++) {
			const struct spv_notes *notes = type->members[i].notes;
			bool bare = !*name || spv_has(notes, SpvDecorationBuiltIn);

			take_notes(w, notes);
			walk(w, spv_child(w->r, p, i),
			     bare ? notes->name : spv_format(w->r, "%s.%s", name, notes->name));
			w->captured = captured;
		}
		w->blocks += spv_has(type->notes, SpvDecorationBlock);
	} else {
		spv_unsupported(w->r, "textures inside structs");
	}
}

void spv_reflect(struct spv_reader *r, ir_fields *fields, struct spv_pointer p,
		 const struct spv_notes *notes)
{
	struct walk w = { .r = r, .fields = fields, .location = -1, .xfb_buffer = -1 };
	const struct spv_type *one = p.type->op == SpvOpTypeArray ? p.type->element : p.type;
	bool block = spv_has(one->notes, SpvDecorationBlock) ||
		     spv_has(one->notes, SpvDecorationBufferBlock);

	if (p.space == SPV_UNIFORM && spv_has(notes, SpvDecorationLocation))
		w.location = notes->values[SpvDecorationLocation] & UINT16_MAX;
	take_notes(&w, notes);
	walk(&w, p, block && *notes->name ? one->notes->name : notes->name);
}

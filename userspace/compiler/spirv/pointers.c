/* SPDX-License-Identifier: MIT */
/* Pointer arithmetic, in three layouts: natural, explicitly decorated, and slots of I/O. */
#include "compiler/spirv/reader.h"

static bool is_io(const struct spv_pointer *p)
{
	return p->space == SPV_INPUT || p->space == SPV_OUTPUT;
}

/* A matrix's layout comes from the struct around it, which a number cannot remember. */
static bool is_plain_address(const struct spv_pointer *p)
{
	const struct spv_type *type = p->type;

	while (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
		type = type->element;
	return type->op != SpvOpTypeMatrix &&
	       !(type->op == SpvOpTypeVector && p->component_stride_B);
}

struct spv_pointer spv_pointer(struct spv_reader *r, const struct spv_instr *in, unsigned operand)
{
	struct spv_value value = spv_any_value(r, in, operand);

	if (value.pointer)
		return *value.pointer;
	if (value.type->op != SpvOpTypePointer || !value.type->element)
		spv_invalid(r, "%%%u is not a pointer", in->words[operand]);

	struct spv_pointer p = { .type = value.type->element,
				 .dynamic = spv_comp(r, in, operand, 0) };

	switch (value.type->storage) {
	case SpvStorageClassUniformConstant:
		p.flags = IR_CONSTANT;
		/* fall through */
	case SpvStorageClassCrossWorkgroup:
		p.space = SPV_GLOBAL;
		return p;
	case SpvStorageClassPhysicalStorageBuffer:
		if (!is_plain_address(&p))
			spv_unsupported(r, "addresses of matrices outside their structs");
		p.space = SPV_GLOBAL;
		p.explicit_layout = p.physical = true;
		return p;
	case SpvStorageClassWorkgroup:
		p.space = SPV_LOCAL;
		return p;
	case SpvStorageClassFunction:
		return p;
	default:
		spv_unsupported(r, "generic and variable pointers");
	}
}

/* Whether such a pointer is also a number. */
static bool is_physical(const struct spv_reader *r, const struct spv_type *type)
{
	return type->op == SpvOpTypePointer &&
	       (r->kernel ? type->storage != SpvStorageClassGeneric :
			    type->storage == SpvStorageClassPhysicalStorageBuffer);
}

ir_value spv_address(struct spv_reader *r, const struct spv_pointer *p)
{
	return ir_iadd_imm(r->b, p->dynamic, p->offset_B);
}

void spv_pointer_result(struct spv_reader *r, const struct spv_instr *in, struct spv_pointer p)
{
	struct spv_value value = { .type = spv_type(r, in, 0) };

	value.pointer = spv_alloc(r, 1, sizeof(p));
	*value.pointer = p;
	if (is_physical(r, value.type) && p.space <= SPV_GLOBAL && is_plain_address(&p) &&
	    p.dynamic->bits == value.type->bits) {
		value.comps = spv_alloc(r, 1, sizeof(ir_value));
		value.comps[0] = spv_address(r, &p);
	}
	spv_id(r, in, 1)->value = value;
}

struct spv_pointer spv_private(struct spv_reader *r, const struct spv_type *type)
{
	if (type->size_B > COMPILER_MAX_SCRATCH_B)
		spv_unsupported(r, "a variable of more than %u bytes", COMPILER_MAX_SCRATCH_B);
	return (struct spv_pointer){
		.type = type,
		.dynamic = ir_emit(r->b, IR_PRIVATE, .bits = 32, .base = r->shader->private_count++,
				   .range = MAX(type->size_B, 1)),
	};
}

/* The distance between the elements of an array, matrix or vector. */
uint32_t spv_stride_B(const struct spv_pointer *p)
{
	const struct spv_type *type = p->type;

	if (is_io(p))
		return type->op == SpvOpTypeVector || p->compact ?
			       SPV_WORD_B :
			       type->element->slots * SPV_SLOT_B;
	if (!p->explicit_layout)
		return type->element->size_B;
	if (type->op == SpvOpTypeVector)
		return p->component_stride_B ?: type->element->size_B;
	if (type->op == SpvOpTypeMatrix)
		return p->row_major ? type->bits / 8 : p->matrix_stride_B;
	return type->notes->values[SpvDecorationArrayStride];
}

static struct spv_pointer member_of(struct spv_reader *r, struct spv_pointer p, uint32_t index)
{
	if (index >= p.type->length || p.space == SPV_RESOURCE)
		spv_invalid(r, "there is no member %u", index);

	const struct spv_member *member = &p.type->members[index];

	p.type = member->type;
	if (is_io(&p)) {
		p.offset_B += member->first_slot * SPV_SLOT_B;
		spv_place_io(r, &p, member->notes);
	} else if (p.explicit_layout) {
		p.offset_B += member->notes->values[SpvDecorationOffset];
		p.matrix_stride_B = member->notes->values[SpvDecorationMatrixStride];
		p.row_major = spv_has(member->notes, SpvDecorationRowMajor);
		if (spv_has(member->notes, SpvDecorationCoherent) ||
		    spv_has(member->notes, SpvDecorationVolatile))
			p.flags |= IR_COHERENT;
	} else {
		p.offset_B += member->offset_B;
	}
	return p;
}

static struct spv_pointer first_element(struct spv_reader *r, struct spv_pointer p)
{
	if (!p.type->element || p.type->op == SpvOpTypePointer)
		spv_invalid(r, "an index is applied to a scalar");
	if (p.type->op == SpvOpTypeMatrix && p.row_major)
		p.component_stride_B = p.matrix_stride_B;
	p.type = p.type->element;
	return p;
}

/* As in C: the index is signed, and as wide as the address. */
static void step(struct spv_reader *r, struct spv_pointer *p, ir_value index, uint32_t stride_B)
{
	index = ir_i2i(r->b, index, p->dynamic->bits);
	p->dynamic = ir_iadd(r->b, p->dynamic, ir_imul_imm(r->b, index, stride_B));
}

static void advance(struct spv_reader *r, struct spv_pointer *p, ir_value index, uint32_t stride_B)
{
	struct ir_builder *b = r->b;

	if (p->physical || (r->kernel && p->space <= SPV_GLOBAL)) {
		step(r, p, index, stride_B);
		return;
	}

	ir_value offset =
		ir_imul_imm(b, ir_u2u(b, index, 32), is_io(p) ? stride_B / SPV_WORD_B : stride_B);

	if (p->space == SPV_GLOBAL)
		p->dynamic = ir_address(b, p->dynamic, offset);
	else
		p->dynamic = p->dynamic ? ir_iadd(b, p->dynamic, offset) : offset;
}

static struct spv_pointer select_resource(struct spv_reader *r, struct spv_pointer p,
					  ir_value index)
{
	p = first_element(r, p);
	p.index = ir_u2u(r->b, index, 32);
	if (p.type->op == SpvOpTypeStruct) {
		p.space = SPV_GLOBAL;
		p.dynamic = ir_emit(r->b, IR_BUFFER_ADDRESS, .bits = 64, .base = p.resource,
				    .src = { p.index });
	}
	return p;
}

static struct spv_pointer index_into(struct spv_reader *r, struct spv_pointer p, ir_value index)
{
	if (p.type->op == SpvOpTypeStruct) {
		if (!ir_is_const(index))
			spv_invalid(r, "a member's index is not constant");
		return member_of(r, p, index->imm);
	}
	if (p.space == SPV_RESOURCE)
		return select_resource(r, p, index);

	struct spv_pointer element = first_element(r, p);

	if (p.per_vertex) {
		element.per_vertex = false;
		element.index = ir_u2u(r->b, index, 32);
	} else if (ir_is_const(index) && index->imm < p.type->length) {
		element.offset_B += index->imm * spv_stride_B(&p);
	} else {
		/* Counters and uniform blocks have no unsized arrays to reach past the end with. */
		if (p.space == SPV_GLOBAL && !r->kernel && p.type->length &&
		    (!p.explicit_layout || p.flags & IR_CONSTANT))
			index = ir_alu_imm(r->b, IR_UMIN, index, p.type->length - 1);
		if (!p.dynamic)
			element.end_B = p.offset_B + p.type->length * spv_stride_B(&p);
		advance(r, &element, index, spv_stride_B(&p));
	}
	return element;
}

struct spv_pointer spv_child(struct spv_reader *r, struct spv_pointer p, uint32_t index)
{
	spv_count_step(r);
	if (p.type->op == SpvOpTypeStruct)
		return member_of(r, p, index);
	if (p.per_vertex || p.space == SPV_RESOURCE)
		return index_into(r, p, ir_uint(r->b, index));

	struct spv_pointer element = first_element(r, p);

	element.offset_B += index * spv_stride_B(&p);
	return element;
}

void spv_access_chain(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer p = spv_pointer(r, in, 2);
	unsigned operand = 3;

	if (in->op == SpvOpPtrAccessChain || in->op == SpvOpInBoundsPtrAccessChain) {
		const struct spv_type *type = spv_any_value(r, in, 2).type;
		uint32_t stride_B =
			r->kernel ? p.type->size_B : type->notes->values[SpvDecorationArrayStride];

		if (!is_physical(r, type) || p.space > SPV_GLOBAL)
			spv_unsupported(r, "variable pointers");
		if (!r->kernel && !stride_B)
			spv_invalid(r, "a pointer is indexed, but its type has no ArrayStride");
		step(r, &p, spv_comp(r, in, operand++, 0), stride_B);
	}
	for (; operand < in->count; operand++)
		p = index_into(r, p, spv_comp(r, in, operand, 0));
	spv_pointer_result(r, in, p);
}

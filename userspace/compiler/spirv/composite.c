/* SPDX-License-Identifier: MIT */
/* Instructions that only rearrange scalars, and the products of vectors and matrices. */
#include "compiler/spirv/reader.h"

static void copy_scalars(struct spv_reader *r, struct spv_value to, uint32_t first,
			 const ir_value *from, uint32_t count)
{
	if (first + count > to.type->scalars)
		spv_invalid(r, "the result has the wrong type");
	memcpy(to.comps + first, from, count * sizeof(*from));
}

static void construct(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_value result = spv_result(r, in);
	uint32_t filled = 0;

	for (unsigned i = 2; i < in->count; i++) {
		struct spv_value part = spv_value(r, in, i);

		copy_scalars(r, result, filled, part.comps, part.type->scalars);
		filled += part.type->scalars;
	}
}

/* Follows literal indices: gives the first scalar of the part, and changes `type` to its type. */
static uint32_t find_part(struct spv_reader *r, const struct spv_instr *in, unsigned operand,
			  const struct spv_type **type)
{
	uint32_t first = 0;

	for (; operand < in->count; operand++) {
		uint32_t index = in->words[operand];
		const struct spv_member *members = (*type)->members;

		if (index >= (*type)->length)
			spv_invalid(r, "there is no element %u", index);
		*type = members ? members[index].type : (*type)->element;
		first += members ? members[index].first_scalar : index * (*type)->scalars;
	}
	return first;
}

static void extract(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_value whole = spv_value(r, in, 2);
	uint32_t first = find_part(r, in, 3, &whole.type);

	copy_scalars(r, spv_result(r, in), 0, whole.comps + first, whole.type->scalars);
}

static void insert(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_value part = spv_value(r, in, 2), whole = spv_value(r, in, 3);
	struct spv_value result = spv_result(r, in);

	copy_scalars(r, result, 0, whole.comps, whole.type->scalars);
	copy_scalars(r, result, find_part(r, in, 4, &whole.type), part.comps, part.type->scalars);
}

static void extract_dynamic(struct spv_reader *r, const struct spv_instr *in)
{
	ir_value index = spv_comp(r, in, 3, 0), value = spv_comp(r, in, 2, 0);

	for (uint32_t i = 1; i < spv_value(r, in, 2).type->scalars; i++)
		value = ir_select(r->b, ir_alu_imm(r->b, IR_IEQ, index, i), spv_comp(r, in, 2, i),
				  value);
	spv_scalar_result(r, in, value);
}

static void bitcast(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_type *to = spv_type(r, in, 0);
	struct spv_value from = spv_any_value(r, in, 2);
	struct ir_builder *b = r->b;

	if (from.pointer && to->op == SpvOpTypePointer && to->element &&
	    from.pointer->space <= SPV_GLOBAL) {
		struct spv_pointer p = *from.pointer;

		p.type = to->element;
		spv_pointer_result(r, in, p);
		return;
	}
	from = spv_value(r, in, 2);

	struct spv_value result = spv_result(r, in);
	unsigned old = from.type->bits, new = to->bits;

	if (old < 8 || new < 8 || old * from.type->scalars != new * to->scalars)
		spv_invalid(r, "a bitcast changes size");
	for (unsigned bit = 0; bit < new * to->scalars; bit += MIN(old, new)) {
		ir_value part = from.comps[bit / old], *whole = &result.comps[bit / new];

		if (old == new * 2 && new >= 16)
			*whole = ir_unpack(b, part, bit % old / new);
		else if (old > new)
			*whole = ir_u2u(b, ir_alu_imm(b, IR_USHR, part, bit % old), new);
		else if (!*whole)
			*whole = ir_u2u(b, part, new);
		else if (new == old * 2 && old >= 16)
			*whole = ir_pack(b, from.comps[bit / old - 1], part);
		else
			*whole = ir_ior(b, *whole,
					ir_alu_imm(b, IR_ISHL, ir_u2u(b, part, new), bit % new));
	}
}

static unsigned rows_of(const struct spv_type *type)
{
	return type->op == SpvOpTypeMatrix ? type->element->length : type->scalars;
}

/* One scalar of a product, with each operand seen as a column-major matrix. */
static ir_value product(struct spv_reader *r, const struct spv_instr *in, uint32_t index)
{
	const struct spv_type *left = spv_value(r, in, 2).type;
	bool row_vector = in->op == SpvOpVectorTimesMatrix || in->op == SpvOpDot;
	unsigned rows = row_vector ? 1 : rows_of(left);
	ir_value sum = NULL;

	if (!left->bits)
		spv_invalid(r, "a factor has the wrong type");
	for (unsigned k = 0, inner = left->scalars / rows; k < inner; k++) {
		ir_value term = ir_fmul(r->b, spv_comp(r, in, 2, k * rows + index % rows),
					spv_comp(r, in, 3, index / rows * inner + k));

		sum = sum ? ir_fadd(r->b, sum, term) : term;
	}
	return sum;
}

static ir_value shuffled(struct spv_reader *r, const struct spv_instr *in, uint32_t index)
{
	uint32_t choice = spv_word(r, in, 4 + index), first = spv_value(r, in, 2).type->scalars;

	if (choice == UINT32_MAX)
		return ir_undef(r->b, spv_comp(r, in, 2, 0)->bits);
	return choice < first ? spv_comp(r, in, 2, choice) : spv_comp(r, in, 3, choice - first);
}

static ir_value selected(struct spv_reader *r, const struct spv_instr *in, uint32_t index)
{
	struct spv_value x = spv_value(r, in, 3), y = spv_value(r, in, 4);

	if (index >= x.type->scalars || index >= y.type->scalars)
		spv_invalid(r, "a selected value has the wrong type");
	return ir_select(r->b, spv_comp(r, in, 2, index), x.comps[index], y.comps[index]);
}

static ir_value one_scalar(struct spv_reader *r, const struct spv_instr *in,
			   const struct spv_type *type, uint32_t i)
{
	struct ir_builder *b = r->b;

	switch (in->op) {
	case SpvOpUndef:
		return ir_undef(b, spv_scalar_bits(type, i));
	case SpvOpConstantNull:
		return ir_const(b, spv_scalar_bits(type, i), 0);
	case SpvOpVectorShuffle:
		return shuffled(r, in, i);
	case SpvOpVectorInsertDynamic:
		return ir_select(b, ir_alu_imm(b, IR_IEQ, spv_comp(r, in, 4, 0), i),
				 spv_comp(r, in, 3, 0), spv_comp(r, in, 2, i));
	case SpvOpTranspose:
		return spv_comp(r, in, 2, i % rows_of(type) * type->length + i / rows_of(type));
	case SpvOpSelect:
		return selected(r, in, i);
	default:
		return product(r, in, i);
	}
}

static void each_scalar(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars; i++) {
		spv_count_step(r);
		result.comps[i] = one_scalar(r, in, result.type, i);
	}
}

bool spv_composite(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpConstantComposite:
	case SpvOpSpecConstantComposite:
	case SpvOpCompositeConstruct:
	case SpvOpCopyLogical:
		construct(r, in);
		return true;
	case SpvOpCopyObject:
		spv_id(r, in, 1)->value = spv_any_value(r, in, 2);
		return true;
	case SpvOpCompositeExtract:
		extract(r, in);
		return true;
	case SpvOpCompositeInsert:
		insert(r, in);
		return true;
	case SpvOpVectorExtractDynamic:
		extract_dynamic(r, in);
		return true;
	case SpvOpBitcast:
	case SpvOpPtrCastToGeneric:
		bitcast(r, in);
		return true;
	case SpvOpUndef:
	case SpvOpConstantNull:
	case SpvOpVectorShuffle:
	case SpvOpVectorInsertDynamic:
	case SpvOpTranspose:
	case SpvOpSelect:
	case SpvOpVectorTimesMatrix ... SpvOpDot:
		each_scalar(r, in);
		return true;
	default:
		return false;
	}
}

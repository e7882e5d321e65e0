/* SPDX-License-Identifier: MIT */
/* Finds in each device address the hardware's base + (index << shift) * element size. */
#include "compiler/passes.h"

#define MAX_SHIFT 2
#define MAX_LOOK_BACK 6

static bool divisible(ir_value value, unsigned divisor, unsigned depth)
{
	if (divisor == 1)
		return true;
	if (value->op == IR_IADD && depth)
		return divisible(value->src[0], divisor, depth - 1) &&
		       divisible(value->src[1], divisor, depth - 1);
	if (value->op == IR_IMUL)
		value = value->src[1];
	return ir_is_const(value) && value->imm % divisor == 0;
}

static ir_value divide(struct ir_builder *b, ir_value value, unsigned divisor)
{
	if (divisor == 1)
		return value;
	if (ir_is_const(value))
		return ir_uint(b, (int32_t)value->imm / (int32_t)divisor);
	return ir_alu(b, value->op,
		      value->op == IR_IADD ? divide(b, value->src[0], divisor) : value->src[0],
		      divide(b, value->src[1], divisor));
}

static bool match_index(struct ir_builder *b, struct ir_instr *access, ir_value base,
			ir_value offset, int64_t constant_B, unsigned element_B)
{
	uint64_t scale_B = ir_is_op_imm(offset, IR_IMUL) ? offset->src[1]->imm : 1;
	bool atomic = access->op == IR_ATOMIC_GLOBAL;

	offset = scale_B == 1 ? offset : offset->src[0];
	if (!ir_is_extension(offset))
		return false;

	ir_value index = ir_convert(b, offset->op, offset->src[0], 32);
	bool small = scale_B == 1 && offset->flags & IR_NO_WRAP;

	/* Otherwise one 64-bit sum can serve several accesses, each with a constant index. */
	if (constant_B && !(small && constant_B > 0 && base->op == IR_UNIFORM_REG))
		return false;
	if (constant_B)
		index = ir_iadd_imm(b, index, constant_B);

	for (unsigned shift = atomic ? 1 : MAX_SHIFT + 1; shift--;) {
		unsigned unit_B = element_B << shift;

		if (scale_B != unit_B && !(small && divisible(index, unit_B, MAX_LOOK_BACK)))
			continue;
		access->src[0] = base;
		access->src[3] = scale_B == unit_B ? index : divide(b, index, unit_B);
		access->range = shift;
		access->flags |= offset->op == IR_I2I ? IR_SIGNED : 0;
		return true;
	}
	return false;
}

static ir_value lower(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	if (instr->op != IR_LOAD_GLOBAL && instr->op != IR_STORE_GLOBAL &&
	    instr->op != IR_ATOMIC_GLOBAL)
		return NULL;

	int64_t element_B = ir_element_size_B(instr), constant_B = 0;
	ir_value address = instr->src[0];

	if (!element_B || instr->src[3])
		return NULL;
	if (ir_is_op_imm(address, IR_IADD)) {
		constant_B = address->src[1]->imm;
		address = address->src[0];
	}
	if (constant_B % element_B || constant_B < INT32_MIN || constant_B > INT32_MAX)
		return NULL;
	for (unsigned i = 0; i < 2 && address->op == IR_IADD; i++) {
		if (match_index(b, instr, address->src[i], address->src[!i], constant_B, element_B))
			return instr;
	}
	if (constant_B <= 0)
		return NULL;
	instr->src[0] = address;
	instr->src[3] = ir_uint(b, constant_B / element_B);
	return instr;
}

bool lower_addresses(struct ir_shader *shader)
{
	return ir_lower(shader, lower, NULL);
}

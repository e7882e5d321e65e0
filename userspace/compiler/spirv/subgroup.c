/* SPDX-License-Identifier: MIT */
/* Operations across a SIMD group, in their OpenCL and their non-uniform spellings. */
#include "compiler/spirv/reader.h"

#define FIRST_OPERAND 3

static const enum ir_op reductions[] = {
	[SpvOpGroupIAdd] = IR_IADD,
	[SpvOpGroupFAdd] = IR_FADD,
	[SpvOpGroupFMin] = IR_FMIN,
	[SpvOpGroupUMin] = IR_UMIN,
	[SpvOpGroupSMin] = IR_IMIN,
	[SpvOpGroupFMax] = IR_FMAX,
	[SpvOpGroupUMax] = IR_UMAX,
	[SpvOpGroupSMax] = IR_IMAX,
	[SpvOpGroupNonUniformIAdd] = IR_IADD,
	[SpvOpGroupNonUniformFAdd] = IR_FADD,
	[SpvOpGroupNonUniformFMul] = IR_FMUL,
	[SpvOpGroupNonUniformSMin] = IR_IMIN,
	[SpvOpGroupNonUniformUMin] = IR_UMIN,
	[SpvOpGroupNonUniformFMin] = IR_FMIN,
	[SpvOpGroupNonUniformSMax] = IR_IMAX,
	[SpvOpGroupNonUniformUMax] = IR_UMAX,
	[SpvOpGroupNonUniformFMax] = IR_FMAX,
	[SpvOpGroupNonUniformBitwiseAnd] = IR_IAND,
	[SpvOpGroupNonUniformBitwiseOr] = IR_IOR,
	[SpvOpGroupNonUniformBitwiseXor] = IR_IXOR,
};

static ir_value ballot(struct ir_builder *b, ir_value condition)
{
	return ir_emit(b, IR_BALLOT, .bits = 32, .src = { condition });
}

static ir_value reduce(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	SpvGroupOperation kind = spv_word(r, in, FIRST_OPERAND);
	ir_value x = spv_comp(r, in, FIRST_OPERAND + 1, comp);
	enum ir_op op = reductions[in->op];

	if (kind > SpvGroupOperationExclusiveScan || x->bits != 32)
		spv_unsupported(r, "clustered reductions, and those not of 32 bits");

	ir_value result = ir_emit(r->b, kind == SpvGroupOperationReduce ? IR_REDUCE : IR_SCAN,
				  .bits = 32, .mode = op, .src = { x });

	return kind == SpvGroupOperationInclusiveScan ? ir_alu(r->b, op, result, x) : result;
}

static ir_value count_ballot(struct spv_reader *r, const struct spv_instr *in)
{
	SpvGroupOperation kind = spv_word(r, in, FIRST_OPERAND);
	ir_value mask = spv_comp(r, in, FIRST_OPERAND + 1, 0);
	struct ir_builder *b = r->b;

	if (kind != SpvGroupOperationReduce) {
		ir_value bound =
			ir_ishl(b, ir_uint(b, kind == SpvGroupOperationInclusiveScan ? 2 : 1),
				ir_special_reg(b, IR_SPECIAL_LANE));

		mask = ir_iand(b, mask, ir_iadd_imm(b, bound, -1));
	}
	return ir_bit_count(b, mask);
}

static ir_value shuffle(struct spv_reader *r, const struct spv_instr *in, ir_value x)
{
	struct ir_builder *b = r->b;
	ir_value self = ir_special_reg(b, IR_SPECIAL_LANE);
	ir_value lane = in->op == SpvOpGroupNonUniformBroadcastFirst ?
				spv_find_lsb(b, ballot(b, ir_bool(b, true))) :
				ir_u2u(b, spv_comp(r, in, FIRST_OPERAND + 1, 0), 32);

	if (in->op == SpvOpGroupNonUniformShuffleXor)
		lane = ir_ixor(b, self, lane);
	if (in->op == SpvOpGroupNonUniformShuffleUp)
		lane = ir_isub(b, self, lane);
	if (in->op == SpvOpGroupNonUniformShuffleDown)
		lane = ir_iadd(b, self, lane);
	return ir_emit(b, IR_SHUFFLE, .bits = x->bits, .src = { x, lane },
		       .flags = in->op < SpvOpGroupNonUniformShuffle ? IR_UNIFORM : 0);
}

static ir_value one_scalar(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	struct ir_builder *b = r->b;

	if (reductions[in->op] != IR_CONST)
		return reduce(r, in, comp);
	if (in->op == SpvOpGroupNonUniformElect)
		return ir_alu_imm(b, IR_IEQ, ir_special_reg(b, IR_SPECIAL_ACTIVE_RANK), 0);
	if (in->op == SpvOpGroupNonUniformBallotBitCount)
		return count_ballot(r, in);

	ir_value x = spv_comp(r, in, FIRST_OPERAND, comp);

	switch (in->op) {
	case SpvOpGroupAll:
	case SpvOpGroupNonUniformAll:
		return ir_alu_imm(b, IR_IEQ, ballot(b, ir_inot(b, x)), 0);
	case SpvOpGroupAny:
	case SpvOpGroupNonUniformAny:
		return ir_alu_imm(b, IR_INE, ballot(b, x), 0);
	case SpvOpGroupNonUniformBallot:
		return comp ? ir_uint(b, 0) : ballot(b, x);
	case SpvOpGroupNonUniformBallotFindLSB:
		return spv_find_lsb(b, x);
	case SpvOpGroupNonUniformBallotFindMSB:
		return ir_find_msb(b, x);
	case SpvOpGroupBroadcast:
	case SpvOpGroupNonUniformBroadcast:
	case SpvOpGroupNonUniformBroadcastFirst:
	case SpvOpGroupNonUniformShuffle ... SpvOpGroupNonUniformShuffleDown:
		return shuffle(r, in, x);
	default:
		spv_unsupported(r, "%s", grammar_find(&grammar_opcode, in->op)->name);
	}
}

bool spv_subgroup(struct spv_reader *r, const struct spv_instr *in)
{
	if (!(in->op >= SpvOpGroupAll && in->op <= SpvOpGroupSMax) &&
	    !(in->op >= SpvOpGroupNonUniformElect && in->op <= SpvOpGroupNonUniformBitwiseXor))
		return false;
	if (spv_constant(r, in, 2) != SpvScopeSubgroup)
		spv_unsupported(r, "collective operations on a whole workgroup");

	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars; i++) {
		spv_count_step(r);
		result.comps[i] = one_scalar(r, in, i);
	}
	return true;
}

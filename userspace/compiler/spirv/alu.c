/* SPDX-License-Identifier: MIT */
/* Core SPIR-V's arithmetic, conversions, comparisons and bit operations. */
#include "compiler/spirv/reader.h"

enum {
	PLAIN,
	SWAP = 1,
	INVERT = 2
};

static const struct direct {
	enum ir_op op;
	unsigned how;
} direct[] = {
	[SpvOpConvertFToU] = { IR_F2U, PLAIN },
	[SpvOpConvertFToS] = { IR_F2I, PLAIN },
	[SpvOpConvertSToF] = { IR_I2F, PLAIN },
	[SpvOpConvertUToF] = { IR_U2F, PLAIN },
	[SpvOpUConvert] = { IR_U2U, PLAIN },
	[SpvOpSConvert] = { IR_I2I, PLAIN },
	[SpvOpFConvert] = { IR_F2F, PLAIN },
	[SpvOpConvertPtrToU] = { IR_U2U, PLAIN },
	[SpvOpConvertUToPtr] = { IR_U2U, PLAIN },
	[SpvOpSNegate] = { IR_INEG, PLAIN },
	[SpvOpFNegate] = { IR_FNEG, PLAIN },
	[SpvOpIAdd] = { IR_IADD, PLAIN },
	[SpvOpFAdd] = { IR_FADD, PLAIN },
	[SpvOpISub] = { IR_ISUB, PLAIN },
	[SpvOpIMul] = { IR_IMUL, PLAIN },
	[SpvOpFMul] = { IR_FMUL, PLAIN },
	[SpvOpUDiv] = { IR_UDIV, PLAIN },
	[SpvOpSDiv] = { IR_IDIV, PLAIN },
	[SpvOpFDiv] = { IR_FDIV, PLAIN },
	[SpvOpUMod] = { IR_UMOD, PLAIN },
	[SpvOpSRem] = { IR_IREM, PLAIN },
	[SpvOpVectorTimesScalar] = { IR_FMUL, PLAIN },
	[SpvOpMatrixTimesScalar] = { IR_FMUL, PLAIN },
	[SpvOpLogicalEqual] = { IR_IEQ, PLAIN },
	[SpvOpLogicalNotEqual] = { IR_INE, PLAIN },
	[SpvOpLogicalOr] = { IR_IOR, PLAIN },
	[SpvOpLogicalAnd] = { IR_IAND, PLAIN },
	[SpvOpLogicalNot] = { IR_INOT, PLAIN },
	[SpvOpIEqual] = { IR_IEQ, PLAIN },
	[SpvOpINotEqual] = { IR_INE, PLAIN },
	[SpvOpUGreaterThan] = { IR_ULT, SWAP },
	[SpvOpSGreaterThan] = { IR_ILT, SWAP },
	[SpvOpUGreaterThanEqual] = { IR_UGE, PLAIN },
	[SpvOpSGreaterThanEqual] = { IR_IGE, PLAIN },
	[SpvOpULessThan] = { IR_ULT, PLAIN },
	[SpvOpSLessThan] = { IR_ILT, PLAIN },
	[SpvOpULessThanEqual] = { IR_UGE, SWAP },
	[SpvOpSLessThanEqual] = { IR_IGE, SWAP },
	[SpvOpFOrdEqual] = { IR_FEQ, PLAIN },
	[SpvOpFUnordNotEqual] = { IR_FNE, PLAIN },
	[SpvOpFOrdLessThan] = { IR_FLT, PLAIN },
	[SpvOpFUnordLessThan] = { IR_FGE, INVERT },
	[SpvOpFOrdGreaterThan] = { IR_FLT, SWAP },
	[SpvOpFUnordGreaterThan] = { IR_FGE, SWAP | INVERT },
	[SpvOpFOrdLessThanEqual] = { IR_FGE, SWAP },
	[SpvOpFUnordLessThanEqual] = { IR_FLT, SWAP | INVERT },
	[SpvOpFOrdGreaterThanEqual] = { IR_FGE, PLAIN },
	[SpvOpFUnordGreaterThanEqual] = { IR_FLT, INVERT },
	[SpvOpShiftRightLogical] = { IR_USHR, PLAIN },
	[SpvOpShiftRightArithmetic] = { IR_ISHR, PLAIN },
	[SpvOpShiftLeftLogical] = { IR_ISHL, PLAIN },
	[SpvOpBitwiseOr] = { IR_IOR, PLAIN },
	[SpvOpBitwiseXor] = { IR_IXOR, PLAIN },
	[SpvOpBitwiseAnd] = { IR_IAND, PLAIN },
	[SpvOpNot] = { IR_INOT, PLAIN },
	[SpvOpBitReverse] = { IR_BIT_REVERSE, PLAIN },
	[SpvOpBitCount] = { IR_BIT_COUNT, PLAIN },
	[SpvOpDPdx] = { IR_DDX, PLAIN },
	[SpvOpDPdy] = { IR_DDY, PLAIN },
	[SpvOpDPdxFine] = { IR_DDX, PLAIN },
	[SpvOpDPdyFine] = { IR_DDY, PLAIN },
	[SpvOpDPdxCoarse] = { IR_DDX, PLAIN },
	[SpvOpDPdyCoarse] = { IR_DDY, PLAIN },
};

static ir_value convert(struct spv_reader *r, const struct spv_instr *in, enum ir_op op, ir_value x,
			unsigned bits)
{
	static const enum ir_op roundings[] = {
		[SpvFPRoundingModeRTE] = IR_FROUND,
		[SpvFPRoundingModeRTZ] = IR_FTRUNC,
		[SpvFPRoundingModeRTP] = IR_FCEIL,
		[SpvFPRoundingModeRTN] = IR_FFLOOR,
	};
	const struct spv_notes *notes = spv_notes(spv_id(r, in, 1));
	uint32_t rounding = notes->values[SpvDecorationFPRoundingMode];
	bool to_integer = op == IR_F2U || op == IR_F2I;

	if (spv_has(notes, SpvDecorationSaturatedConversion) && !(to_integer && bits == 32))
		spv_unsupported(r, "saturating conversions, except from float to 32 bits");
	if (to_integer && spv_has(notes, SpvDecorationFPRoundingMode))
		x = ir_alu(r->b, roundings[rounding % ARRAY_SIZE(roundings)], x, NULL);
	else if (rounding != SpvFPRoundingModeRTE)
		spv_unsupported(r, "directed rounding to floats");
	return ir_convert(r->b, op, x, bits);
}

static ir_value translate_direct(struct spv_reader *r, const struct spv_instr *in, unsigned bits,
				 uint32_t comp)
{
	const struct direct *d = &direct[in->op];
	ir_value x = spv_comp(r, in, d->how & SWAP ? 3 : 2, comp);
	struct ir_builder *b = r->b;

	if (d->op >= IR_U2U && d->op <= IR_F2F)
		return convert(r, in, d->op, x, bits);
	if (ir_ops[d->op].alu_sources != 2)
		return ir_u2u(b, ir_alu(b, d->op, x, NULL), bits);

	ir_value y = spv_comp(r, in, d->how & SWAP ? 2 : 3, comp);

	/* Too large a count is undefined, but GLSL programs expect it to wrap, as on other GPUs. */
	if (d->op == IR_ISHL || d->op == IR_ISHR || d->op == IR_USHR)
		y = ir_alu_imm(b, IR_IAND, ir_u2u(b, y, 32), r->kernel ? UINT32_MAX : x->bits - 1u);
	x = ir_alu(b, d->op, x, y);
	return d->how & INVERT ? ir_inot(b, x) : x;
}

/* The low `count` bits, for a count from 0 to the width. */
static ir_value low_bits(struct ir_builder *b, unsigned bits, ir_value count)
{
	ir_value ones = ir_const(b, bits, UINT64_MAX);

	return ir_select(b, ir_alu_imm(b, IR_ULT, count, bits), ir_inot(b, ir_ishl(b, ones, count)),
			 ones);
}

static ir_value bit_field(struct spv_reader *r, const struct spv_instr *in, uint32_t comp)
{
	struct ir_builder *b = r->b;
	bool insert = in->op == SpvOpBitFieldInsert;
	ir_value x = spv_comp(r, in, 2, comp);
	ir_value offset = ir_u2u(b, spv_comp(r, in, 3 + insert, 0), 32);
	ir_value count = ir_u2u(b, spv_comp(r, in, 4 + insert, 0), 32);
	ir_value mask = low_bits(b, x->bits, count);

	if (insert) {
		ir_value changes = ir_ixor(b, x, ir_ishl(b, spv_comp(r, in, 3, comp), offset));

		return ir_ixor(b, x, ir_iand(b, changes, ir_ishl(b, mask, offset)));
	}

	ir_value field = ir_iand(b, ir_ushr(b, x, offset), mask);
	ir_value sign = ir_ixor(b, mask, ir_alu_imm(b, IR_USHR, mask, 1));

	return in->op == SpvOpBitFieldUExtract ? field : ir_isub(b, ir_ixor(b, field, sign), sign);
}

static ir_value signed_modulo(struct ir_builder *b, ir_value x, ir_value y)
{
	if (ir_is_const(y) && is_power_of_two(y->imm) && sign_extend(y->imm, y->bits) > 0)
		return ir_alu_imm(b, IR_IAND, x, y->imm - 1);

	ir_value rest = ir_irem(b, x, y);
	ir_value wrong_sign = ir_iand(b, ir_alu_imm(b, IR_ILT, ir_ixor(b, rest, y), 0),
				      ir_alu_imm(b, IR_INE, rest, 0));

	return ir_select(b, wrong_sign, ir_iadd(b, rest, y), rest);
}

/* `high` picks the second member, of the operations that give two. */
static ir_value translate_binary(struct ir_builder *b, SpvOp op, ir_value x, ir_value y, bool high)
{
	switch (op) {
	case SpvOpFSub:
		return ir_fsub(b, x, y);
	case SpvOpSMod:
		return signed_modulo(b, x, y);
	case SpvOpFRem:
	case SpvOpFMod:
		return ir_fsub(b, x,
			       ir_fmul(b, y,
				       ir_alu(b, op == SpvOpFRem ? IR_FTRUNC : IR_FFLOOR,
					      ir_fdiv(b, x, y), NULL)));
	case SpvOpIAddCarry:
		return high ? ir_u2u(b, ir_ult(b, ir_iadd(b, x, y), x), x->bits) : ir_iadd(b, x, y);
	case SpvOpISubBorrow:
		return high ? ir_u2u(b, ir_ult(b, x, y), x->bits) : ir_isub(b, x, y);
	case SpvOpUMulExtended:
		return ir_alu(b, high ? IR_UMUL_HIGH : IR_IMUL, x, y);
	case SpvOpSMulExtended:
		return ir_alu(b, high ? IR_IMUL_HIGH : IR_IMUL, x, y);
	case SpvOpOrdered:
		return ir_iand(b, ir_feq(b, x, x), ir_feq(b, y, y));
	case SpvOpUnordered:
		return ir_ior(b, ir_fne(b, x, x), ir_fne(b, y, y));
	case SpvOpFOrdNotEqual:
		return ir_ior(b, ir_flt(b, x, y), ir_flt(b, y, x));
	case SpvOpFUnordEqual:
		return ir_inot(b, translate_binary(b, SpvOpFOrdNotEqual, x, y, false));
	default:
		return ir_alu(b, op == SpvOpPtrEqual ? IR_IEQ : IR_INE, x, y);
	}
}

static ir_value translate(struct spv_reader *r, const struct spv_instr *in,
			  const struct spv_type *type, uint32_t i)
{
	struct ir_builder *b = r->b;
	uint32_t comp = type->members ? i % MAX(type->scalars / 2, 1) : i;
	ir_value x = spv_comp(r, in, 2, comp);

	switch (in->op) {
	case SpvOpAny:
	case SpvOpAll:
		for (uint32_t k = 1; k < spv_value(r, in, 2).type->scalars; k++)
			x = ir_alu(b, in->op == SpvOpAny ? IR_IOR : IR_IAND, x,
				   spv_comp(r, in, 2, k));
		return x;
	case SpvOpIsNan:
		return ir_fne(b, x, x);
	case SpvOpIsInf:
		return spv_is_infinite(b, x);
	case SpvOpIsFinite:
		return ir_flt(b, ir_fabs(b, x), spv_fimm(b, x, __builtin_inf()));
	case SpvOpSignBitSet:
		return ir_alu_imm(b, IR_ILT, x, 0);
	case SpvOpQuantizeToF16:
		return ir_f2f(b, ir_f2f(b, x, 16), x->bits);
	case SpvOpFwidth:
	case SpvOpFwidthFine:
	case SpvOpFwidthCoarse:
		return ir_fadd(b, ir_fabs(b, ir_alu(b, IR_DDX, x, NULL)),
			       ir_fabs(b, ir_alu(b, IR_DDY, x, NULL)));
	case SpvOpBitFieldInsert ... SpvOpBitFieldUExtract:
		return bit_field(r, in, comp);
	default:
		return translate_binary(b, in->op, x, spv_comp(r, in, 3, comp), i != comp);
	}
}

static bool is_composed(SpvOp op)
{
	switch (op) {
	case SpvOpFSub:
	case SpvOpSMod ... SpvOpFMod:
	case SpvOpIAddCarry ... SpvOpSMulExtended:
	case SpvOpAny ... SpvOpIsFinite:
	case SpvOpSignBitSet:
	case SpvOpOrdered:
	case SpvOpUnordered:
	case SpvOpFOrdNotEqual:
	case SpvOpFUnordEqual:
	case SpvOpQuantizeToF16:
	case SpvOpBitFieldInsert ... SpvOpBitFieldUExtract:
	case SpvOpFwidth:
	case SpvOpFwidthFine:
	case SpvOpFwidthCoarse:
	case SpvOpPtrEqual:
	case SpvOpPtrNotEqual:
		return true;
	default:
		return false;
	}
}

bool spv_alu(struct spv_reader *r, const struct spv_instr *in)
{
	bool is_direct = in->op < ARRAY_SIZE(direct) && direct[in->op].op != IR_CONST;

	if (!is_direct && !is_composed(in->op))
		return false;

	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars; i++) {
		spv_count_step(r);
		result.comps[i] =
			is_direct ? translate_direct(r, in, spv_scalar_bits(result.type, i), i) :
				    translate(r, in, result.type, i);
	}
	return true;
}

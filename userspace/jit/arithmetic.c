// SPDX-License-Identifier: MIT
/*
 * A handler's arithmetic, on whole vectors.
 *
 * The model's threads flush subnormals, and LLVM's optimisers assume that nothing does. They would
 * turn `x * 1` into `x`, work out a product of constants with a subnormal in it, and make a compare
 * and a select into a minimum, which flushes what it selects. So a float operand goes behind a
 * fence, which costs no instruction, unless none of that can change it.
 *
 * The handlers also give every NaN result one pattern, with a compare and a select. The next float
 * operation does not care which NaN it gets, so it takes the value from before the select. That
 * leaves one host instruction for each add or multiply in a chain.
 */
#include "jit/arithmetic.h"

#include <float.h>

#include "util/float_formats.h"

#define CLASS_NAN 3 /* of llvm.is.fpclass */

/* All are overloaded on their first operand, and work on each lane alone. */
static const char *const float_intrinsics[] = {
	"llvm.fma", "llvm.sqrt", "llvm.floor", "llvm.ceil", "llvm.trunc", "llvm.rint",
};
static const char *const bit_intrinsics[] = {
	"llvm.fabs", "llvm.copysign", "llvm.ctpop", "llvm.bswap", "llvm.bitreverse", "llvm.fshl",
	"llvm.fshr", "llvm.umin",     "llvm.umax",  "llvm.smin",  "llvm.smax",
};
static const char *const flagged_intrinsics[] = { "llvm.ctlz", "llvm.cttz", "llvm.abs" };

static bool calls(LLVMValueRef value, const char *name)
{
	LLVMValueRef callee = LLVMIsACallInst(value) ? LLVMGetCalledValue(value) : NULL;

	return callee && LLVMIsAFunction(callee) &&
	       LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name, strlen(name));
}

static const char *find_intrinsic(LLVMValueRef call, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (calls(call, names[i]))
			return names[i];
	return NULL;
}

#define intrinsic_among(call, names) find_intrinsic(call, names, ARRAY_SIZE(names))

static bool is_float_arithmetic(LLVMValueRef value)
{
	LLVMOpcode op = LLVMGetInstructionOpcode(value);

	return op == LLVMFAdd || op == LLVMFSub || op == LLVMFMul || op == LLVMFDiv ||
	       intrinsic_among(value, float_intrinsics);
}

static bool is_word(LLVMValueRef value, uint32_t word)
{
	return uniform_constant(value) == number(I32, word);
}

/* A float that is the same, except perhaps in which NaN it is. It takes floats or their bits. */
static LLVMValueRef any_nan(const struct build *b, LLVMValueRef value)
{
	LLVMValueRef inner, test;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMBitCast:
		if (!is_recast(value))
			break;
		return any_nan(b, LLVMGetOperand(value, 0));
	case LLVMXor:
		if (!is_word(LLVMGetOperand(value, 1), FLOAT_SIGN))
			break;
		return LLVMBuildFNeg(b->at, any_nan(b, LLVMGetOperand(value, 0)), "");
	case LLVMAnd:
		if (!is_word(LLVMGetOperand(value, 1), ~FLOAT_SIGN))
			break;
		inner = any_nan(b, LLVMGetOperand(value, 0));
		return build_intrinsic(b, "llvm.fabs", &inner, 1);
	case LLVMSelect:
		test = LLVMGetOperand(value, 0);
		inner = LLVMGetOperand(value, 2);
		if (is_word(LLVMGetOperand(value, 1), FLOAT_NAN) && LLVMIsAFCmpInst(test) &&
		    LLVMGetFCmpPredicate(test) == LLVMRealUNO && LLVMIsABitCastInst(inner) &&
		    LLVMGetOperand(test, 0) == LLVMGetOperand(inner, 0) &&
		    LLVMGetOperand(test, 1) == LLVMGetOperand(inner, 0))
			return LLVMGetOperand(inner, 0);
		break;
	default:
		break;
	}
	return build_cast(b, value, LLVMFloatType());
}

static LLVMValueRef build_is_nan(const struct build *b, LLVMValueRef value)
{
	if (scalar_type(value) == LLVMFloatType())
		value = any_nan(b, value);
	return LLVMBuildFCmp(b->at, LLVMRealUNO, value, value, "");
}

/* The size of a constant that is the same in every lane, or a negative number. */
static double magnitude(LLVMValueRef value)
{
	LLVMValueRef constant = uniform_constant(value);
	LLVMBool is_inexact;

	if (!constant || !LLVMIsAConstantFP(constant))
		return -1;
	return fabs(LLVMConstRealGetDouble(constant, &is_inexact));
}

/* Whether flushing plays no part in the value. The smallest normal may have been rounded up to. */
static bool is_plain_constant(LLVMValueRef value)
{
	return magnitude(value) == 0 || magnitude(value) > FLT_MIN;
}

/* A result is never subnormal, and is no constant if its operands were fenced. */
static bool is_result(LLVMValueRef value)
{
	if (LLVMGetInstructionOpcode(value) == LLVMFNeg || calls(value, "llvm.fabs"))
		return is_result(LLVMGetOperand(value, 0));
	return is_float_arithmetic(value);
}

static bool needs_fence(LLVMValueRef operand, bool is_compared)
{
	if (!is_plain_constant(operand))
		return !is_result(operand);
	return !is_compared && (magnitude(operand) == 0 || magnitude(operand) == 1);
}

static LLVMValueRef fence(const struct build *b, LLVMValueRef value)
{
	/* Outside the fence, a negation can become part of the operation. */
	if (LLVMGetInstructionOpcode(value) == LLVMFNeg)
		return LLVMBuildFNeg(b->at, fence(b, LLVMGetOperand(value, 0)), "");
	return build_intrinsic(b, "llvm.arithmetic.fence", &value, 1);
}

static LLVMValueRef build_float(const struct build *b, LLVMValueRef instruction,
				LLVMValueRef *operands, unsigned count)
{
	LLVMOpcode op = LLVMGetInstructionOpcode(instruction);

	if (op == LLVMCall)
		return build_intrinsic(b, intrinsic_among(instruction, float_intrinsics), operands,
				       count);
	if (op == LLVMFCmp)
		return LLVMBuildFCmp(b->at, LLVMGetFCmpPredicate(instruction), operands[0],
				     operands[1], "");
	if (count == 2)
		return LLVMBuildBinOp(b->at, op, operands[0], operands[1], "");
	return LLVMBuildCast(b->at, op, operands[0],
			     type_like(LLVMTypeOf(instruction), operands[0]), "");
}

static LLVMValueRef apply_float(const struct build *b, LLVMValueRef instruction,
				LLVMValueRef *operands, unsigned count)
{
	bool is_compare = LLVMIsAFCmpInst(instruction), is_constant = true;

	for (unsigned i = 0; i < count; i++) {
		if (scalar_type(operands[i]) == LLVMFloatType())
			operands[i] = any_nan(b, operands[i]);
		is_constant &= is_plain_constant(operands[i]);
	}
	build_match(b, operands, count);
	if (is_constant) {
		LLVMValueRef folded = build_float(b, instruction, operands, count);

		if (is_compare || is_plain_constant(folded))
			return folded;
	}
	for (unsigned i = 0; i < count; i++)
		if (is_constant || needs_fence(operands[i], is_compare))
			operands[i] = fence(b, operands[i]);
	return build_float(b, instruction, operands, count);
}

LLVMValueRef arithmetic_from_half(const struct build *b, LLVMValueRef bits)
{
	LLVMValueRef low = LLVMBuildTrunc(b->at, bits, type_like(LLVMInt16Type(), bits), "");

	return LLVMBuildFPExt(b->at, build_cast(b, low, LLVMHalfType()),
			      type_like(LLVMFloatType(), bits), "");
}

LLVMValueRef arithmetic_to_half(const struct build *b, LLVMValueRef value)
{
	value = any_nan(b, value);

	/* The fence keeps LLVM from doing the arithmetic in halves, which few hosts can. */
	LLVMValueRef half =
		LLVMBuildFPTrunc(b->at, fence(b, value), type_like(LLVMHalfType(), value), "");
	LLVMValueRef bits = LLVMBuildZExt(b->at, build_cast(b, half, LLVMInt16Type()),
					  type_like(I32, value), "");

	return build_select(b, build_is_nan(b, value), number(I32, float_to_half(NAN)), bits);
}

static LLVMValueRef apply_call(const struct build *b, LLVMValueRef call, LLVMValueRef *operands,
			       unsigned count)
{
	const char *name;

	if (calls(call, "llvm.expect"))
		return operands[0];
	if (calls(call, "llvm.is.fpclass") && is_word(operands[1], CLASS_NAN))
		return build_is_nan(b, operands[0]);
	if ((name = intrinsic_among(call, flagged_intrinsics)))
		return build_intrinsic(b, name, (LLVMValueRef[]){ operands[0], number(I1, 0) }, 2);
	if (!(name = intrinsic_among(call, bit_intrinsics)))
		return NULL;
	build_match(b, operands, count);
	return build_intrinsic(b, name, operands, count);
}

static bool is_supported(LLVMTypeRef type)
{
	LLVMTypeKind kind = LLVMGetTypeKind(type);

	return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ||
	       (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

static bool is_safe_divisor(LLVMValueRef value)
{
	return LLVMIsAConstantInt(value) && LLVMConstIntGetSExtValue(value) > 0;
}

/* LLVM's builder works out operations on constants, but not calls. */
static LLVMValueRef fold_bit_count(LLVMValueRef call, LLVMValueRef operand)
{
	LLVMTypeRef type = LLVMTypeOf(operand);
	uint64_t bits = LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;

	if (bits && calls(call, "llvm.ctpop"))
		return number(type, __builtin_popcountll(bits));
	if (bits && calls(call, "llvm.cttz"))
		return number(type, __builtin_ctzll(bits));
	if (bits && calls(call, "llvm.ctlz"))
		return number(type, __builtin_clzll(bits) - (64 - LLVMGetIntTypeWidth(type)));
	return NULL;
}

LLVMValueRef arithmetic_apply(const struct build *b, LLVMValueRef instruction,
			      LLVMValueRef *operands, unsigned count)
{
	LLVMOpcode op = LLVMGetInstructionOpcode(instruction);
	LLVMTypeRef type = LLVMTypeOf(instruction);

	if (!count || !is_supported(type))
		return NULL;
	if (is_float_arithmetic(instruction))
		return apply_float(b, instruction, operands, count);

	switch (op) {
	case LLVMFCmp:
		if (LLVMGetFCmpPredicate(instruction) == LLVMRealUNO && operands[0] == operands[1])
			return build_is_nan(b, operands[0]);
		/* fall through */
	case LLVMFPExt:
	case LLVMFPTrunc:
		return apply_float(b, instruction, operands, count);
	case LLVMFNeg:
		return LLVMBuildFNeg(b->at, operands[0], "");
	case LLVMUDiv:
	case LLVMSDiv:
	case LLVMURem:
	case LLVMSRem:
		return is_safe_divisor(operands[1]) ?
			       build_binary(b, op, operands[0], operands[1]) :
			       NULL;
	case LLVMAdd:
	case LLVMSub:
	case LLVMMul:
	case LLVMShl:
	case LLVMLShr:
	case LLVMAShr:
	case LLVMAnd:
	case LLVMOr:
	case LLVMXor:
		return build_binary(b, op, operands[0], operands[1]);
	case LLVMICmp:
		build_match(b, operands, count);
		return LLVMBuildICmp(b->at, LLVMGetICmpPredicate(instruction), operands[0],
				     operands[1], "");
	case LLVMSelect:
		return build_select(b, operands[0], operands[1], operands[2]);
	case LLVMBitCast:
		return build_cast(b, operands[0], type);
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
	case LLVMFPToUI:
	case LLVMFPToSI:
	case LLVMUIToFP:
	case LLVMSIToFP:
		return LLVMBuildCast(b->at, op, operands[0], type_like(type, operands[0]), "");
	case LLVMCall:
		return fold_bit_count(instruction, operands[0]) ?:
			       apply_call(b, instruction, operands, count);
	default:
		return NULL;
	}
}

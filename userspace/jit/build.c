// SPDX-License-Identifier: MIT
#include "jit/build.h"

unsigned part_lanes;

LLVMValueRef lane_numbers(void)
{
	LLVMValueRef numbers[JIT_LANES];

	for (unsigned i = 0; i < part_lanes; i++)
		numbers[i] = number(I32, i);
	return LLVMConstVector(numbers, part_lanes);
}

static LLVMValueRef spread_constant(LLVMValueRef value)
{
	LLVMValueRef copies[JIT_LANES];

	for (unsigned i = 0; i < part_lanes; i++)
		copies[i] = value;
	return LLVMConstVector(copies, part_lanes);
}

LLVMValueRef uniform_constant(LLVMValueRef value)
{
	if (!LLVMIsConstant(value))
		return NULL;
	if (!is_varying(value))
		return value;

	LLVMValueRef first = LLVMGetAggregateElement(value, 0);

	return first && spread_constant(first) == value ? first : NULL;
}

LLVMValueRef build_spread(const struct build *b, LLVMValueRef value)
{
	if (is_varying(value))
		return value;
	if (LLVMIsConstant(value))
		return spread_constant(value);

	LLVMValueRef unused = LLVMGetPoison(lanes_of(LLVMTypeOf(value)));

	return LLVMBuildShuffleVector(
		b->at, LLVMBuildInsertElement(b->at, unused, value, number(I32, 0), ""), unused,
		LLVMConstNull(lanes_of(I32)), "");
}

void build_match(const struct build *b, LLVMValueRef *values, unsigned count)
{
	bool varies = false;

	for (unsigned i = 0; i < count; i++)
		varies |= is_varying(values[i]);
	for (unsigned i = 0; varies && i < count; i++)
		values[i] = build_spread(b, values[i]);
}

LLVMValueRef build_cast(const struct build *b, LLVMValueRef value, LLVMTypeRef scalar)
{
	if (scalar_type(value) != scalar && is_recast(value))
		value = LLVMGetOperand(value, 0);
	return LLVMBuildBitCast(b->at, value, type_like(scalar, value), "");
}

LLVMValueRef build_binary(const struct build *b, LLVMOpcode op, LLVMValueRef x, LLVMValueRef y)
{
	bool ignores_zero =
		op == LLVMAdd || op == LLVMOr || op == LLVMXor || op == LLVMShl || op == LLVMLShr;
	LLVMValueRef both[] = { x, y };

	/* Handlers apply absent modifiers, and these would hide what the value is. */
	if (ignores_zero ? LLVMIsNull(y) : op == LLVMAnd && is_all_ones(y))
		return x;
	build_match(b, both, 2);
	return LLVMBuildBinOp(b->at, op, both[0], both[1], "");
}

LLVMValueRef build_select(const struct build *b, LLVMValueRef condition, LLVMValueRef yes,
			  LLVMValueRef no)
{
	LLVMValueRef all[] = { yes, no, condition };

	if (yes == no || is_all_ones(condition))
		return yes;
	if (LLVMIsNull(condition))
		return no;
	build_match(b, all, is_varying(condition) ? 3 : 2);
	return LLVMBuildSelect(b->at, condition, all[0], all[1], "");
}

LLVMValueRef build_overloaded(const struct build *b, const char *name, LLVMTypeRef *types,
			      unsigned type_count, LLVMValueRef *arguments, unsigned count)
{
	LLVMValueRef function = LLVMGetIntrinsicDeclaration(
		b->module, LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);

	return LLVMBuildCall2(b->at, LLVMGlobalGetValueType(function), function, arguments, count,
			      "");
}

LLVMValueRef build_intrinsic(const struct build *b, const char *name, LLVMValueRef *arguments,
			     unsigned count)
{
	return build_overloaded(b, name, &(LLVMTypeRef){ LLVMTypeOf(arguments[0]) }, 1, arguments,
				count);
}

static LLVMValueRef lane_bits(const struct build *b)
{
	return build_binary(b, LLVMShl, number(I32, 1), lane_numbers());
}

LLVMValueRef build_mask_to_lanes(const struct build *b, LLVMValueRef mask)
{
	/* AVX-512 has registers for masks. */
	if (part_lanes == 16)
		return LLVMBuildBitCast(b->at, LLVMBuildTrunc(b->at, mask, LLVMInt16Type(), ""),
					lanes_of(I1), "");
	return LLVMBuildICmp(b->at, LLVMIntNE, build_binary(b, LLVMAnd, mask, lane_bits(b)),
			     LLVMConstNull(lanes_of(I32)), "");
}

LLVMValueRef build_lanes_to_mask(const struct build *b, LLVMValueRef conditions)
{
#ifdef __x86_64__
	LLVMValueRef mask =
		LLVMBuildBitCast(b->at, build_spread(b, conditions), LLVMIntType(part_lanes), "");

	return LLVMBuildZExt(b->at, mask, I32, "");
#else
	/* arm64 has no instruction for that cast, and LLVM would take the lanes one by one. */
	LLVMValueRef bits = build_select(b, conditions, lane_bits(b), number(I32, 0));

	return build_intrinsic(b, "llvm.vector.reduce.add",
			       &(LLVMValueRef){ build_spread(b, bits) }, 1);
#endif
}

LLVMValueRef build_offset(const struct build *b, LLVMValueRef base, int64_t offset_B)
{
	return LLVMBuildGEP2(b->at, I8, base, &(LLVMValueRef){ number(I64, offset_B) }, 1, "");
}

LLVMValueRef build_load(const struct build *b, LLVMTypeRef type, LLVMValueRef base,
			int64_t offset_B)
{
	LLVMValueRef load = LLVMBuildLoad2(b->at, type, build_offset(b, base, offset_B), "");

	LLVMSetAlignment(load, 1);
	return load;
}

void build_store(const struct build *b, LLVMValueRef value, LLVMValueRef base, int64_t offset_B)
{
	LLVMSetAlignment(LLVMBuildStore(b->at, value, build_offset(b, base, offset_B)), 1);
}

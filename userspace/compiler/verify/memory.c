/* SPDX-License-Identifier: MIT */
/* The types of loads, stores, access chains and atomics. */
#include "compiler/verify/verify.h"

enum {
	STORAGE = 1,
	POINTEE
};

static struct instr pointer_operand(struct verifier *v, unsigned operand)
{
	struct instr type = verify_type(v, verify_type_of(v, operand));

	require(v, type.op == SpvOpTypePointer, "%%%u is not a pointer", v->in.words[operand]);
	return type;
}

static uint32_t written_type(struct verifier *v, unsigned operand)
{
	struct instr pointer = pointer_operand(v, operand);
	SpvStorageClass storage = pointer.words[STORAGE];

	require(v,
		storage != SpvStorageClassUniformConstant && storage != SpvStorageClassInput &&
			storage != SpvStorageClassPushConstant,
		"%%%u points to memory that cannot be written", v->in.words[operand]);
	return pointer.words[POINTEE];
}

static void check_access(struct verifier *v, unsigned operand, uint32_t type)
{
	uint32_t mask = operand < v->in.count ? v->in.words[operand] : 0;

	require(v, verify_type(v, type).op != SpvOpTypeRuntimeArray,
		"it moves an array with no length");
	require(v,
		!(mask & SpvMemoryAccessAlignedMask) ||
			__builtin_popcount(v->in.words[operand + 1]) == 1,
		"its alignment is not a power of two");
}

static void check_chain(struct verifier *v)
{
	struct instr result = verify_expect(v, v->in.words[0], SpvOpTypePointer);
	struct instr base = pointer_operand(v, 2);
	bool steps = v->in.op == SpvOpPtrAccessChain || v->in.op == SpvOpInBoundsPtrAccessChain;
	uint32_t type = base.words[POINTEE];

	require(v, result.words[STORAGE] == base.words[STORAGE], "it changes the storage class");
	for (uint32_t i = 3; i < v->in.count; i++) {
		uint64_t index = 0;

		verify_operand(v, i, SpvOpTypeInt, 1);
		if (steps && i == 3)
			continue;
		if (verify_type(v, type).op == SpvOpTypeStruct)
			require(v,
				verify_source(v, v->in.words[i]).op != SpvOpSpecConstant &&
					verify_integer(v, v->in.words[i], &index),
				"the index of a member, %%%u, is not a constant", v->in.words[i]);
		type = verify_part(v, type, index, false);
	}
	require(v, type == result.words[POINTEE],
		"it reaches a %%%u, but its result points to %%%u", type, result.words[POINTEE]);
}

static void check_length(struct verifier *v)
{
	struct instr block =
		verify_expect(v, pointer_operand(v, 2).words[POINTEE], SpvOpTypeStruct);

	require(v, verify_result(v, SpvOpTypeInt, 1).bits == 32, "its result is not 32 bits wide");
	verify_expect(v, verify_part(v, block.words[0], v->in.words[3], true),
		      SpvOpTypeRuntimeArray);
}

static void check_atomic(struct verifier *v)
{
	SpvOp op = v->in.op;
	bool compares = op == SpvOpAtomicCompareExchange || op == SpvOpAtomicCompareExchangeWeak;
	unsigned pointer = op == SpvOpAtomicStore ? 0 : 2, values = pointer + 3 + compares;
	uint32_t type = op == SpvOpAtomicLoad ? pointer_operand(v, pointer).words[POINTEE] :
						written_type(v, pointer);
	SpvOp kind = verify_type(v, type).op;

	require(v, kind == SpvOpTypeInt || (kind == SpvOpTypeFloat && op <= SpvOpAtomicExchange),
		"it cannot work on a %%%u", type);
	require(v, !pointer || v->in.words[0] == type, "its result is not what its pointer holds");
	for (uint32_t i = values; i < v->in.count; i++)
		verify_same(v, i, type);
}

bool verify_memory(struct verifier *v)
{
	const uint32_t *w = v->in.words;

	switch (v->in.op) {
	case SpvOpLoad:
		require(v, pointer_operand(v, 2).words[POINTEE] == w[0],
			"its result is not what %%%u points to", w[2]);
		check_access(v, 3, w[0]);
		break;
	case SpvOpStore:
		verify_same(v, 1, written_type(v, 0));
		check_access(v, 2, written_type(v, 0));
		break;
	case SpvOpCopyMemory:
		require(v, written_type(v, 0) == pointer_operand(v, 1).words[POINTEE],
			"its pointers are to different types");
		check_access(v, 2, written_type(v, 0));
		break;
	case SpvOpCopyMemorySized:
		pointer_operand(v, 1);
		verify_operand(v, 2, SpvOpTypeInt, 1);
		check_access(v, 3, written_type(v, 0));
		break;
	case SpvOpAccessChain ... SpvOpPtrAccessChain:
	case SpvOpInBoundsPtrAccessChain:
		check_chain(v);
		break;
	case SpvOpArrayLength:
		check_length(v);
		break;
	case SpvOpPtrEqual:
	case SpvOpPtrNotEqual:
		verify_result(v, SpvOpTypeBool, 1);
		verify_same(v, 3, pointer_operand(v, 2).words[0]);
		break;
	case SpvOpAtomicLoad ... SpvOpAtomicXor:
		check_atomic(v);
		break;
	default:
		return false;
	}
	return true;
}

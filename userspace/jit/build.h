/* SPDX-License-Identifier: MIT */
/*
 * Helpers for building LLVM IR. Code works on one *part* of a wave at a time, which has as many
 * lanes as suit the host. A value that may differ between them is a vector, and any other a scalar.
 */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "model/jit/protocol.h"
#include "util/alloc.h"

/* The module that is being built, and the place in it. */
struct build {
	LLVMModuleRef module;
	LLVMBuilderRef at;
	LLVMTargetDataRef data;
};

/* It is set once, before anything is built. */
extern unsigned part_lanes;

#define I1 LLVMInt1Type()
#define I8 LLVMInt8Type()
#define I32 LLVMInt32Type()
#define I64 LLVMInt64Type()
#define POINTER LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0)

static inline LLVMTypeRef lanes_of(LLVMTypeRef type)
{
	return LLVMVectorType(type, part_lanes);
}

static inline bool is_varying(LLVMValueRef value)
{
	return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

/* The type in one lane. */
static inline LLVMTypeRef scalar_type(LLVMValueRef value)
{
	return is_varying(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

/* A scalar type, in as many lanes as a value has. */
static inline LLVMTypeRef type_like(LLVMTypeRef type, LLVMValueRef value)
{
	return is_varying(value) ? lanes_of(type) : type;
}

static inline LLVMValueRef number(LLVMTypeRef type, uint64_t value)
{
	return LLVMConstInt(type, value, false);
}

static inline bool is_all_ones(LLVMValueRef value)
{
	return value == LLVMConstAllOnes(LLVMTypeOf(value));
}

/* Whether it is another value's bits, lane for lane. */
static inline bool is_recast(LLVMValueRef value)
{
	return LLVMIsABitCastInst(value) &&
	       is_varying(value) == is_varying(LLVMGetOperand(value, 0));
}

/* From 0, in the part. */
LLVMValueRef lane_numbers(void);

/* The constant that is in every lane, or NULL. */
LLVMValueRef uniform_constant(LLVMValueRef value);

/* Makes a value varying, if it is not. */
LLVMValueRef build_spread(const struct build *b, LLVMValueRef value);

/* Makes all the values varying, if one is. */
void build_match(const struct build *b, LLVMValueRef *values, unsigned count);

/* These take any mixture of scalars and vectors. The first gives the same bits another type. */
LLVMValueRef build_cast(const struct build *b, LLVMValueRef value, LLVMTypeRef scalar);
LLVMValueRef build_binary(const struct build *b, LLVMOpcode op, LLVMValueRef x, LLVMValueRef y);
LLVMValueRef build_select(const struct build *b, LLVMValueRef condition, LLVMValueRef yes,
			  LLVMValueRef no);

/* One that is overloaded on the type of its first argument alone. */
LLVMValueRef build_intrinsic(const struct build *b, const char *name, LLVMValueRef *arguments,
			     unsigned count);
LLVMValueRef build_overloaded(const struct build *b, const char *name, LLVMTypeRef *types,
			      unsigned type_count, LLVMValueRef *arguments, unsigned count);

/* Between a word with a low bit for each lane, and a vector of conditions. */
LLVMValueRef build_mask_to_lanes(const struct build *b, LLVMValueRef mask);
LLVMValueRef build_lanes_to_mask(const struct build *b, LLVMValueRef conditions);

LLVMValueRef build_offset(const struct build *b, LLVMValueRef base, int64_t offset_B);
LLVMValueRef build_load(const struct build *b, LLVMTypeRef type, LLVMValueRef base,
			int64_t offset_B);
void build_store(const struct build *b, LLVMValueRef value, LLVMValueRef base, int64_t offset_B);

/* SPDX-License-Identifier: MIT */
#pragma once

#include "jit/build.h"

#define MAX_OPERANDS 4

/*
 * Does what an instruction of a handler does, to operands that may be varying. It may change the
 * array. Gives NULL for an instruction that is not plain arithmetic, or that could trap.
 */
LLVMValueRef arithmetic_apply(const struct build *b, LLVMValueRef instruction,
			      LLVMValueRef *operands, unsigned count);

/*
 * half_to_float() and float_to_half(), in one of the host's instructions. The first may give
 * another NaN than the handlers' own does, which no result shows.
 */
LLVMValueRef arithmetic_from_half(const struct build *b, LLVMValueRef bits);
LLVMValueRef arithmetic_to_half(const struct build *b, LLVMValueRef value);

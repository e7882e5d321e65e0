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

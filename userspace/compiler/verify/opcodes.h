/* SPDX-License-Identifier: MIT */
/* What the verifier and the reader both know of opcodes. */
#pragma once

#include <spirv/unified1/spirv.h>

/* The sparse lookups are numbered in the order of the plain ones. */
static inline SpvOp spirv_dense_image_op(SpvOp op)
{
	if (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseDrefGather)
		return op - SpvOpImageSparseSampleImplicitLod + SpvOpImageSampleImplicitLod;
	return op == SpvOpImageSparseRead ? SpvOpImageRead : op;
}

/* SPDX-License-Identifier: MIT */
/* Where a wave's registers and masks are, at one place in a block of compiled code. */
#pragma once

#include "jit/build.h"

struct registers {
	const struct build *build;
	const struct jit_layout *layout;
	LLVMValueRef wave;

	/* Each is NULL if it is only in the wave. */
	struct {
		LLVMValueRef settled; /* as it was when the active lanes last changed */
		LLVMValueRef fresh; /* written since, and true only in the lanes that are written */
		bool is_dirty;      /* the wave does not have it */
	} words[JIT_REGISTERS];
	LLVMValueRef active, active_lanes, written_lanes;
	bool is_whole; /* all the lanes that are present are known to be active */

	/* NULL, or the least of all the words that the block has assumed not to be zero. */
	LLVMValueRef assumed;

	/* Those that the block needs from before it, and those that it replaces in every lane. */
	struct jit_registers needed, replaced;
};

static inline bool registers_has(const struct jit_registers *set, unsigned n)
{
	return set->words[n / 64] >> n % 64 & 1;
}

LLVMValueRef registers_active(struct registers *r);

/* Unless `is_exact`, the value is true only in the lanes that an instruction would write. */
LLVMValueRef registers_read(struct registers *r, unsigned n, bool is_exact);

/* Unless `is_exact`, only those lanes get the value. */
void registers_write(struct registers *r, unsigned n, LLVMValueRef value, bool is_exact);

/* `lanes` is the same mask, as all ones or zero in each lane. */
void registers_set_active(struct registers *r, LLVMValueRef active, LLVMValueRef lanes);

void registers_assume_not_zero(struct registers *r, LLVMValueRef words);

/* At the end of the block: puts these in the wave, and the mask. */
void registers_store(struct registers *r, const struct jit_registers *set);

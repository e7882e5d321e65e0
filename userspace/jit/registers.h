/* SPDX-License-Identifier: MIT */
/* Where the registers and the mask of a wave's part are, at one place in a block. */
#pragma once

#include "jit/build.h"

struct registers {
	const struct build *build;
	const struct jit_layout *layout;
	LLVMValueRef wave, first_lane, lane_numbers; /* the last two are of the part */

	/* Each is NULL if it is only in the wave. */
	struct {
		LLVMValueRef settled; /* as it was when the active lanes last changed */
		LLVMValueRef fresh; /* written since, and true only in the lanes that are written */
		bool is_dirty;      /* the wave does not have it */
	} words[JIT_REGISTERS];
	LLVMValueRef active;        /* a condition in each lane, if the block has changed them */
	LLVMValueRef written_lanes; /* those that are active or absent */
	bool is_whole;              /* all the lanes that are present are known to be active */

	/* NULL, or the least of all the words that the block has assumed not to be zero. */
	LLVMValueRef assumed;

	/* Those that the block needs from before it, and those that it replaces in every lane. */
	struct jit_registers needed, replaced;
};

static inline bool registers_has(const struct jit_registers *set, unsigned n)
{
	return set->words[n / 64] >> n % 64 & 1;
}

/* The part's elements in an array that has one for each lane. */
LLVMValueRef registers_part_of(const struct registers *r, LLVMValueRef array, LLVMTypeRef element);

/* A bit for each of the part's active lanes. */
LLVMValueRef registers_active_bits(const struct registers *r);

/* Unless `is_exact`, the value is true only in the lanes that an instruction would write. */
LLVMValueRef registers_read(struct registers *r, unsigned n, bool is_exact);

/* Unless `is_exact`, only those lanes get the value. */
void registers_write(struct registers *r, unsigned n, LLVMValueRef value, bool is_exact);

/* From all ones or zero in each lane. */
void registers_set_active(struct registers *r, LLVMValueRef lanes);

void registers_assume_not_zero(struct registers *r, LLVMValueRef words);

/* Whether the block changes any of these, or the mask. */
bool registers_change(const struct registers *r, const struct jit_registers *set);

/* At the end of the block: puts these in the wave, and the part's `active_lanes`. */
void registers_store(struct registers *r, const struct jit_registers *set);

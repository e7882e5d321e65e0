// SPDX-License-Identifier: MIT
/*
 * Within a block, registers are LLVM values. Nothing in the wave changes until the block ends.
 *
 * An instruction writes only the active lanes, or all lanes if none is inactive. But most results
 * in an active lane depend on that lane alone, so a run of instructions with one mask computes as
 * if there were none. Each register is merged with its old value once, when the run ends.
 */
#include "jit/registers.h"

static void add(struct jit_registers *set, unsigned n)
{
	set->words[n / 64] |= BIT(n % 64);
}

static int64_t offset_of(const struct registers *r, unsigned n)
{
	return r->layout->wave.registers + n * JIT_LANES * sizeof(uint32_t);
}

LLVMValueRef registers_active(struct registers *r)
{
	return r->active = r->active ?: build_load(r->build, I32, r->wave, r->layout->wave.active);
}

static LLVMValueRef written_lanes(struct registers *r)
{
	const struct build *b = r->build;

	if (!r->written_lanes) {
		LLVMValueRef active = registers_active(r);
		LLVMValueRef present = build_load(b, I32, r->wave, r->layout->wave.present);
		LLVMValueRef is_whole = LLVMBuildICmp(b->at, LLVMIntEQ, active, present, "");

		r->written_lanes = build_mask_to_lanes(
			b, build_select(b, is_whole, LLVMConstAllOnes(I32), active));
	}
	return r->written_lanes;
}

static LLVMValueRef settle(struct registers *r, unsigned n)
{
	__auto_type word = &r->words[n];

	if (!word->settled)
		word->settled = build_load(r->build, lanes_of(I32), r->wave, offset_of(r, n));
	if (word->fresh)
		word->settled =
			build_select(r->build, written_lanes(r), word->fresh, word->settled);
	word->fresh = NULL;
	return word->settled;
}

LLVMValueRef registers_read(struct registers *r, unsigned n, bool is_exact)
{
	if (r->words[n].fresh && !is_exact)
		return r->words[n].fresh;
	if (!registers_has(&r->replaced, n))
		add(&r->needed, n);
	return settle(r, n);
}

void registers_write(struct registers *r, unsigned n, LLVMValueRef value, bool is_exact)
{
	r->words[n].is_dirty = true;
	r->words[n].fresh = is_exact || r->is_whole ? NULL : value;
	if (!r->words[n].fresh) {
		r->words[n].settled = value;
		add(&r->replaced, n);
	}
}

void registers_set_active(struct registers *r, LLVMValueRef active, LLVMValueRef lanes)
{
	for (unsigned n = 0; n < JIT_REGISTERS; n++)
		if (r->words[n].fresh)
			settle(r, n);
	r->active = active;
	r->active_lanes = build_spread(r->build, lanes);
	r->written_lanes = NULL;
	r->is_whole = false;
}

void registers_assume_not_zero(struct registers *r, LLVMValueRef words)
{
	LLVMValueRef both[] = { build_spread(r->build, words), r->assumed };

	r->assumed = r->assumed ? build_intrinsic(r->build, "llvm.umin", both, 2) : both[0];
}

void registers_store(struct registers *r, const struct jit_registers *set)
{
	const struct build *b = r->build;

	for (unsigned n = 0; n < JIT_REGISTERS; n++)
		if (r->words[n].is_dirty && registers_has(set, n))
			build_store(b, build_spread(b, settle(r, n)), r->wave, offset_of(r, n));
	if (r->active_lanes) {
		build_store(b, r->active, r->wave, r->layout->wave.active);
		build_store(b, r->active_lanes, r->wave, r->layout->wave.active_lanes);
	}
}

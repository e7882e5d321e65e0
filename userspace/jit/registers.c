// SPDX-License-Identifier: MIT
/*
 * Within a block, registers are LLVM values. Nothing in the wave changes until the block ends.
 *
 * An instruction leaves alone the lanes that are present and inactive. But most results in an
 * active lane depend on that lane alone, so a run of instructions with one mask computes as if
 * there were none. Each register is merged with its old value once, when the run ends.
 */
#include "jit/registers.h"

static void add(struct jit_registers *set, unsigned n)
{
	set->words[n / 64] |= BIT(n % 64);
}

LLVMValueRef registers_part_of(const struct registers *r, LLVMValueRef array, LLVMTypeRef element)
{
	return LLVMBuildGEP2(r->build->at, element, array, &(LLVMValueRef){ r->first_lane }, 1, "");
}

static int64_t offset_of(const struct registers *r, unsigned n)
{
	return r->layout->wave.registers + n * JIT_LANES * sizeof(uint32_t);
}

/* The part's bits of one of the wave's masks, with others above them. */
static LLVMValueRef load_mask(const struct registers *r, int64_t offset_B)
{
	return build_binary(r->build, LLVMLShr, build_load(r->build, I32, r->wave, offset_B),
			    LLVMBuildTrunc(r->build->at, r->first_lane, I32, ""));
}

LLVMValueRef registers_active_bits(const struct registers *r)
{
	if (r->active)
		return build_lanes_to_mask(r->build, r->active);
	return build_binary(r->build, LLVMAnd, load_mask(r, r->layout->wave.active),
			    number(I32, BIT_MASK(part_lanes)));
}

static LLVMValueRef find_written_lanes(const struct registers *r)
{
	const struct build *b = r->build;
	LLVMValueRef absent = LLVMBuildNot(b->at, load_mask(r, r->layout->wave.present), "");

	if (r->active)
		return build_binary(b, LLVMOr, r->active, build_mask_to_lanes(b, absent));
	return build_mask_to_lanes(
		b, build_binary(b, LLVMOr, load_mask(r, r->layout->wave.active), absent));
}

static LLVMValueRef settle(struct registers *r, unsigned n)
{
	__auto_type word = &r->words[n];

	if (!word->settled)
		word->settled = build_load(r->build, lanes_of(I32),
					   registers_part_of(r, r->wave, I32), offset_of(r, n));
	if (word->fresh) {
		r->written_lanes = r->written_lanes ?: find_written_lanes(r);
		word->settled =
			build_select(r->build, r->written_lanes, word->fresh, word->settled);
	}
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

void registers_set_active(struct registers *r, LLVMValueRef lanes)
{
	for (unsigned n = 0; n < JIT_REGISTERS; n++)
		if (r->words[n].fresh)
			settle(r, n);
	r->active = LLVMBuildIsNotNull(r->build->at, build_spread(r->build, lanes), "");
	r->written_lanes = NULL;
	r->is_whole = false;
}

void registers_assume_not_zero(struct registers *r, LLVMValueRef words)
{
	LLVMValueRef both[] = { build_spread(r->build, words), r->assumed };

	r->assumed = r->assumed ? build_intrinsic(r->build, "llvm.umin", both, 2) : both[0];
}

bool registers_change(const struct registers *r, const struct jit_registers *set)
{
	for (unsigned n = 0; n < JIT_REGISTERS; n++)
		if (r->words[n].is_dirty && registers_has(set, n))
			return true;
	return r->active;
}

void registers_store(struct registers *r, const struct jit_registers *set)
{
	const struct build *b = r->build;
	LLVMValueRef part = registers_part_of(r, r->wave, I32);

	for (unsigned n = 0; n < JIT_REGISTERS; n++)
		if (r->words[n].is_dirty && registers_has(set, n))
			build_store(b, build_spread(b, settle(r, n)), part, offset_of(r, n));
	if (r->active)
		build_store(b, LLVMBuildSExt(b->at, r->active, lanes_of(I32), ""), part,
			    r->layout->wave.active_lanes);
}

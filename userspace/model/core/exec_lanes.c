// SPDX-License-Identifier: MIT
/*
 * Ballots, shuffles and the special registers. The first two are measured on an M1, by applegpu's
 * hwtest.py.
 */
#include "model/core/compare.h"
#include "model/core/helper.h"
#include "model/raster/fragment.h"

/* What a kernel reads as its coverage (measured on an M2 Max). */
#define KERNEL_COVERAGE 0xf

/* The lanes that share a quad, or the whole SIMD group, with lane i. */
static uint32_t peers(bool simd, unsigned i)
{
	return simd ? UINT32_MAX : BIT_MASK(QUAD_LANES) << (i - i % QUAD_LANES);
}

VECTORISED void exec_ballot(struct wave *wave, const struct insn *insn)
{
	lane_bits out;

	compare_sources(wave, insn, insn->isa.op == ISA_OP_FCMP_BALLOT, out);

	uint32_t votes = lanes_to_mask(out) & wave->active;

	foreach_lane(i)
		out[i] = insn->isa.simd ? votes :
					  votes >> (i - i % QUAD_LANES) & BIT_MASK(QUAD_LANES);
	write_bits(wave, &insn->isa.dest, out);
}

static unsigned shuffle_source(enum isa_shuffle mode, unsigned lane, unsigned index)
{
	switch (mode) {
	case ISA_SHUFFLE_XOR:
		return lane ^ index;
	case ISA_SHUFFLE_UP:
		return lane - index;
	case ISA_SHUFFLE_DOWN:
		return lane + index;
	default:
		return index;
	}
}

/*
 * Each quad first permutes itself, by the OR of the indices in its lanes that exist, active or not.
 * Then each lane picks a quad. A lane that points outside keeps its own value, and so does one that
 * points to a lane that has stopped (measured on an M2 Max).
 */
void exec_shuffle(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	unsigned window = isa->simd ? LANES : QUAD_LANES;
	lane_bits sa, sb, permuted, out;
	const uint32_t *a = read_bits(wave, &isa->src[0], sa);
	const uint32_t *index = read_bits(wave, &isa->src[1], sb);

	foreach_lane(i) {
		unsigned quad = i - i % QUAD_LANES, shared = 0;

		foreach_bit(peer, wave->present & peers(false, i))
			shared |= index[peer];
		permuted[i] = quad + shuffle_source(isa->shuffle, i, shared) % QUAD_LANES;
	}
	foreach_lane(i) {
		unsigned from = shuffle_source(isa->shuffle, i % window, index[i]);

		if (isa->rotate)
			from %= window;
		from = from >= window ?
			       i :
			       permuted[i - i % window + from - from % QUAD_LANES + i % QUAD_LANES];
		out[i] = a[wave->present >> from & 1 ? from : i];
	}
	write_bits(wave, &isa->dest, out);
}

static uint32_t special_register(struct wave *wave, enum isa_sr sr, unsigned i)
{
	const struct quads *quads = wave->quads;

	switch (sr) {
	case ISA_SR_WORKGROUP_X ... ISA_SR_WORKGROUP_Z:
		return wave->group[sr - ISA_SR_WORKGROUP_X];
	case ISA_SR_LOCAL_SIZE_X ... ISA_SR_LOCAL_SIZE_Z:
		return wave->group_size[sr - ISA_SR_LOCAL_SIZE_X];
	case ISA_SR_LAUNCH_SIZE_X ... ISA_SR_LAUNCH_SIZE_Z:
		return wave->launch_size[sr - ISA_SR_LAUNCH_SIZE_X];
	case ISA_SR_LOCAL_INDEX:
		return wave->simd_group * LANES + i;
	case ISA_SR_LANE:
		return i;
	case ISA_SR_QUAD_LANE:
		return i % QUAD_LANES;
	case ISA_SR_SIMD_GROUPS:
		return DIV_ROUND_UP(wave->group_size[0] * wave->group_size[1] * wave->group_size[2],
				    LANES);
	case ISA_SR_SIMD_GROUP:
		return wave->simd_group;
	case ISA_SR_QUAD_RANK:
	case ISA_SR_SIMD_RANK:
		return __builtin_popcount(wave->active & peers(sr == ISA_SR_SIMD_RANK, i) &
					  (BIT(i) - 1));
	case ISA_SR_QUAD_ACTIVE:
	case ISA_SR_SIMD_ACTIVE:
		return __builtin_popcount(wave->active & peers(sr == ISA_SR_SIMD_ACTIVE, i));
	case ISA_SR_SAMPLES_LOG2:
		return g13_log2(wave->tile.samples);
	case ISA_SR_COVERAGE:
		return quads                      ? quads->coverage[i] :
		       wave->worker->job->compute ? KERNEL_COVERAGE :
						    0;
	case ISA_SR_INPUT_COVERAGE:
		return quads ? quads->input_coverage[i] : 0;
	case ISA_SR_NOT_HELPER:
		return !quads || quads->coverage[i];
	case ISA_SR_BACK_FACING:
		return quads && quads_back_facing(quads, i);
	case ISA_SR_HELPER_OP:
	case ISA_SR_HELPER_ARG_LO:
	case ISA_SR_HELPER_ARG_HI:
	case ISA_SR_CORE:
		return helper_special_register(wave, sr);
	default:
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED, "special register %u", sr);
	}
}

/* It says where a thread is in its launch, and so can be read in any lane without a fault. */
static bool is_position(enum isa_sr sr)
{
	switch (sr) {
	case ISA_SR_WORKGROUP_X ... ISA_SR_WORKGROUP_Z:
	case ISA_SR_LOCAL_SIZE_X ... ISA_SR_LOCAL_SIZE_Z:
	case ISA_SR_LAUNCH_SIZE_X ... ISA_SR_LAUNCH_SIZE_Z:
	case ISA_SR_LOCAL_INDEX:
	case ISA_SR_LANE:
	case ISA_SR_SIMD_GROUP:
		return true;
	default:
		return false;
	}
}

VECTORISED void exec_get_sr(struct wave *wave, const struct insn *insn)
{
	enum isa_sr sr = insn->isa.sr;
	lane_bits out = { 0 };

	if (sr >= ISA_SR_GLOBAL_X && sr <= ISA_SR_GLOBAL_Z)
		memcpy(out, wave->global[sr - ISA_SR_GLOBAL_X], sizeof(out));
	else if (sr >= ISA_SR_LOCAL_X && sr <= ISA_SR_LOCAL_Z)
		memcpy(out, wave->local[sr - ISA_SR_LOCAL_X], sizeof(out));
	else if (is_position(sr))
		foreach_lane(i)
			out[i] = special_register(wave, sr, i);
	else
		foreach_bit(i, wave->active)
			out[i] = special_register(wave, sr, i);
	write_bits(wave, &insn->isa.dest, out);
}

// SPDX-License-Identifier: MIT
/* What a program does that the state around it must allow for. ../draw.c and ../state.c use it. */
#include "model/core/transfer.h"
#include "observers/check/shader/proof.h"

/* lod=auto does not count: Mesa also uses it for a constant level of 0. */
static bool takes_derivative(const struct isa_instr *isa)
{
	if (isa->op == ISA_OP_TEXTURE_SAMPLE)
		return isa->lod == ISA_LOD_BIAS || isa->lod == ISA_LOD_BIAS_UNIFORM ||
		       isa->lod == ISA_LOD_BIAS_MIN || isa->lod == ISA_LOD_BIAS_MIN_UNIFORM;
	return isa->op == ISA_OP_DFDX || isa->op == ISA_OP_DFDY;
}

static const struct insn **find_kind(struct proof *proof, const struct isa_instr *isa)
{
	switch (isa->op) {
	case ISA_OP_SAMPLE_MASK:
	case ISA_OP_ZS_EMIT:
		return &proof->test;
	case ISA_OP_LD_TILE:
		return &proof->tile_load;
	case ISA_OP_DEVICE_STORE:
	case ISA_OP_DEVICE_ATOMIC:
	case ISA_OP_IMAGE_STORE:
		return &proof->store;
	case ISA_OP_LOCAL_LOAD:
	case ISA_OP_LOCAL_STORE:
	case ISA_OP_LOCAL_ATOMIC:
		return &proof->local_access;
	default:
		return takes_derivative(isa) ? &proof->derivative : NULL;
	}
}

static void note_tile_access(struct step *step)
{
	const struct insn *insn = step->insn;
	struct proof *proof = step->proof;
	struct transfer transfer;

	transfer_init(&transfer, insn);
	if (insn->isa.offset % transfer.element_B)
		step_breach(step, RULE_MISALIGNED_ACCESS, NULL,
			    "offset %u of the tile buffer is not aligned to its %u-byte elements",
			    insn->isa.offset, transfer.element_B);

	foreach_bit(c, insn->isa.op == ISA_OP_ST_TILE ? transfer.element_mask : 0) {
		unsigned start_B = insn->isa.offset + c * transfer.element_B;

		if (start_B < 8 * sizeof(proof->tile_bytes))
			proof->tile_bytes |= (unsigned __int128)BIT_MASK(transfer.element_B)
					     << start_B;
		if (start_B + transfer.element_B > proof->sample_B.count)
			proof->sample_B = (struct need){ start_B + transfer.element_B, insn };
	}
}

void step_effects(struct step *step)
{
	const struct isa_instr *isa = &step->insn->isa;
	const struct insn **first = find_kind(step->proof, isa);

	if (first && !*first)
		*first = step->insn;
	if (first == &step->proof->store &&
	    (isa->op != ISA_OP_DEVICE_ATOMIC || isa->dest.file == ISA_REG))
		step->proof->effect = step->proof->effect ?: step->insn;
	if ((isa->op == ISA_OP_LD_TILE || isa->op == ISA_OP_ST_TILE) && isa->mask)
		note_tile_access(step);
}

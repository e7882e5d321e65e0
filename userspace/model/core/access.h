/* SPDX-License-Identifier: MIT */
/* What the instructions on device memory, workgroup memory and the stack have in common. */
#pragma once

#include "model/core/operand_parts.h"
#include "model/core/transfer.h"

/* What an atomic moves. */
static const struct transfer one_word = { sizeof(uint32_t), 1, .size_B = sizeof(uint32_t) };

INLINE void report_access(struct wave *wave, const struct isa_instr *isa,
			  const struct transfer *transfer, uint32_t lanes,
			  const uint64_t *addresses, const uint32_t *offsets_B)
{
	/* Not observed(), after which GCC would build the event as rare, slow code. */
	if (!(wave->worker->observed & BIT(EVENT_ACCESS)))
		return;

	enum isa_op op = isa->op;
	bool is_stack = op == ISA_OP_STACK_LOAD || op == ISA_OP_STACK_STORE;
	bool loads = op == ISA_OP_DEVICE_LOAD || op == ISA_OP_LOCAL_LOAD || op == ISA_OP_STACK_LOAD;
	bool uses_old = transfer == &one_word &&
			(isa->atomic != ISA_ATOMIC_XCHG || isa->dest.file == ISA_REG);
	const struct memory_access access = { addresses ? SPACE_DEVICE :
					      is_stack  ? SPACE_STACK :
							  SPACE_WORKGROUP,
					      loads || uses_old,
					      !loads,
					      lanes,
					      addresses,
					      offsets_B,
					      transfer->element_B,
					      transfer->element_mask,
					      transfer->size_B,
					      loads || transfer == &one_word ? NULL :
									       transfer->elements };

	worker_notify(&(struct event){ EVENT_ACCESS, wave->worker, wave, .access = &access });
}

/* As transfer_init(), if it moves consecutive words with no conversion, as most accesses do. */
INLINE bool init_plain(struct transfer *transfer, const struct isa_instr *isa, enum isa_size size)
{
	if (isa->format != ISA_FORMAT_I32 || size != ISA_32 || !isa->mask ||
	    isa->mask & (isa->mask + 1))
		return false;
	transfer->element_B = sizeof(uint32_t);
	transfer->element_mask = isa->mask;
	transfer->size_B = sizeof(uint32_t) * (g13_log2(isa->mask) + 1);
	return true;
}

/* Gives whether it is plain. */
INLINE bool begin_transfer(struct transfer *transfer, struct wave *wave, const struct insn *insn,
			   bool store)
{
	const struct isa_instr *isa = &insn->isa;
	bool is_plain = init_plain(transfer, isa, store ? isa->src[0].size : isa->dest.size);

	if (!is_plain)
		transfer_init(transfer, insn);
	if (store)
		transfer_from_registers(transfer, wave, insn);
	return is_plain;
}

/*
 * Aligns the offsets, and gives the active lanes whose access fits. An array index out of range
 * must not bring a program down, so the others read zero and write nothing.
 */
INLINE uint32_t bounded(struct wave *wave, const struct isa_instr *isa, uint32_t memory_B,
			const struct transfer *transfer, uint32_t *restrict offsets_B)
{
	uint32_t element_B = transfer->element_B, size_B = transfer->size_B;
	uint32_t misaligned = 0, outside = 0;

	foreach_part(i) {
		misaligned |= v_lanes_not_zero(V(offsets_B[i]) & (element_B - 1), i);
		outside |=
			v_lanes_above(V(offsets_B[i]) & -element_B, v_words(memory_B - size_B), i);
	}
	if (unlikely(misaligned)) {
		foreach_bit(i, misaligned & wave->active)
			observe(wave->worker, EVENT_MISALIGNED, .wave = wave,
				.misaligned = { offsets_B[i], element_B, i });
		foreach_part(i)
			V(offsets_B[i]) &= -element_B;
	}
	report_access(wave, isa, transfer, wave->active, NULL, offsets_B);
	return size_B > memory_B ? 0 : wave->active & ~outside;
}

/* The index counts vectors of four elements (measured on an M2 Max, for loads and stores). */
INLINE uint32_t local_offsets(struct wave *wave, const struct insn *insn, unsigned source,
			      const struct transfer *transfer, uint32_t *offsets_B)
{
	const struct isa_operand *base = &insn->isa.src[source], *index = base + 1;

	foreach_part(i)
		V(offsets_B[i]) = read_part(wave, base, 0, i);
	if (unlikely(index->file != ISA_IMM || index->value)) {
		const uint32_t *indices = bits_source(wave, insn, source + 1);

		if (transfer == &one_word)
			worker_fault(
				wave->worker, MODEL_FAULT_UNIMPLEMENTED,
				"an index in an atomic on workgroup memory, whose unit is unknown");
		foreach_lane(i)
			offsets_B[i] += (int16_t)indices[i] * 4 * transfer->element_B;
	}
	return bounded(wave, &insn->isa, wave->local_memory_B, transfer, offsets_B);
}

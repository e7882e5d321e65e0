// SPDX-License-Identifier: MIT
/* Loads and stores on workgroup memory and the stack. Their offsets count bytes. */
#include "model/core/access.h"
#include "model/core/words.h"
#include "util/alloc.h"

#define STACK_LIMIT_B (256 << 10)

/* On workgroup memory or the stack. Each kind gets its own copy. */
INLINE void private_access(struct wave *wave, const struct insn *insn, bool is_stack, bool store)
{
	const struct isa_instr *isa = &insn->isa;
	uint8_t *memory = is_stack ? wave->stack : wave->worker->local_memory;
	struct transfer transfer;
	lane_bits offsets_B;
	bool is_plain = begin_transfer(&transfer, wave, insn, store);
	uint32_t lanes;

	if (is_stack) {
		foreach_part(i)
			V(offsets_B[i]) = read_part(wave, &isa->src[store], 0, i);
		lanes = bounded(wave, isa, wave->stack_B, &transfer, offsets_B);
		foreach_lane(i)
			offsets_B[i] += i * (uint32_t)wave->stack_capacity_B;
	} else {
		lanes = local_offsets(wave, insn, store, &transfer, offsets_B);
	}

	if (is_plain && lanes && lanes == wave->active && !store)
		return words_load(wave, isa, transfer.size_B / sizeof(uint32_t), memory, offsets_B,
				  is_stack ? 0 : LOCAL_MEMORY_B);
	if (is_plain && lanes && store && transfer.element_mask > 1)
		return words_store_vectors(transfer.elements, transfer.size_B, memory, offsets_B,
					   lanes);

	if (!store)
		transfer_clear(&transfer);
	if (lanes)
		transfer_move(&transfer, memory, offsets_B, lanes, transfer.element_mask, store);
	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}

/* The commonest: one word for each lane. False, with nothing done, if it is not so simple. */
INLINE bool load_local_word(struct wave *wave, const struct isa_instr *isa)
{
	const struct isa_operand base = isa_reg(isa->src[0].value, ISA_16);
	static const struct transfer word = { sizeof(uint32_t), 1, .size_B = sizeof(uint32_t) };
	uint32_t count = wave->local_memory_B / sizeof(uint32_t), wrong = 0;
	lane_bits offsets_B;

	if (isa->format != ISA_FORMAT_I32 || isa->mask != 1 || isa->dest.size != ISA_32 ||
	    isa->src[0].file != ISA_REG || isa->src[1].file != ISA_IMM || isa->src[1].value ||
	    !count || !wave->active)
		return false;

	/* The rotation makes a misaligned offset a huge one. */
	foreach_part(i) {
		vuint at_B = V(offsets_B[i]) = read_part(wave, &base, 0, i);

		wrong |= v_lanes_above(at_B >> 2 | at_B << 30, v_words(count - 1), i);
	}
	if (wrong & wave->active)
		return false;
	report_access(wave, isa, &word, wave->active, NULL, offsets_B);
	words_load(wave, isa, 1, wave->worker->local_memory, offsets_B, LOCAL_MEMORY_B);
	return true;
}

static __attribute__((noinline)) void any_private_access(struct wave *wave, const struct insn *insn)
{
	enum isa_op op = insn->isa.op;

	if (op == ISA_OP_LOCAL_LOAD)
		private_access(wave, insn, false, false);
	else if (op == ISA_OP_LOCAL_STORE)
		private_access(wave, insn, false, true);
	else
		private_access(wave, insn, true, op == ISA_OP_STACK_STORE);
}

SIMD_FUNCTION(void, exec_private_access)(struct wave *wave, const struct insn *insn)
{
	if (insn->isa.op != ISA_OP_LOCAL_LOAD || !load_local_word(wave, &insn->isa))
		any_private_access(wave, insn);
}

/* Each lane has a private stack, in place of the blocks that helper.c checks. */
SIMD_FUNCTION(void, exec_stack_adjust)(struct wave *wave, const struct insn *insn)
{
	int64_t size_B =
		wave->stack_B + (int16_t)insn->isa.src[0].value * (int64_t)sizeof(uint32_t);

	if (insn->isa.src[0].file != ISA_IMM || size_B < 0 || size_B > STACK_LIMIT_B)
		worker_fault(wave->worker, MODEL_FAULT_UNIMPLEMENTED,
			     "a stack whose size is variable or not from 0 to %d bytes",
			     STACK_LIMIT_B);

	if ((size_t)size_B > wave->stack_capacity_B) {
		uint8_t *stack = xcalloc(LANES, size_B);

		for (unsigned i = 0; wave->stack_B && i < LANES; i++)
			memcpy(stack + i * size_B, wave->stack + i * wave->stack_capacity_B,
			       wave->stack_B);
		free(wave->stack);
		wave->stack = stack;
		wave->stack_capacity_B = size_B;
	}
	wave->stack_B = size_B;
}

// SPDX-License-Identifier: MIT
/*
 * Loads, stores and atomics on device memory, workgroup memory and the stack.
 *
 * - A device address is a 64-bit base plus an index that counts elements. A misaligned one is
 *   rounded down, and does not fault (applegpu). Offsets in the other two spaces count bytes.
 * - An access moves up to four elements, chosen by a mask, to or from consecutive registers.
 * - On the hardware a load completes later, and the shader must wait for it. Here it completes at
 *   once, and only the checker sees a missing wait.
 * - With soft faults, an unmapped load gives 0 and a store vanishes, as the UAPI's header says.
 *   That covers shaders' own accesses only: every other unit still faults.
 */
#include "model/core/transfer.h"
#include "util/alloc.h"

#define STACK_LIMIT_B (256 << 10)

/* What an atomic moves. */
static const struct transfer one_word = { sizeof(uint32_t), 1, .size_B = sizeof(uint32_t) };

static void report_access(struct wave *wave, const struct isa_instr *isa,
			  const struct transfer *transfer, uint32_t lanes,
			  const uint64_t *addresses, const uint32_t *offsets_B)
{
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

	observe(wave->worker, EVENT_ACCESS, .wave = wave, .access = &access);
}

INLINE void device_addresses(struct wave *wave, const struct isa_instr *isa,
			     const struct isa_operand *base, const struct transfer *transfer,
			     uint32_t lanes, uint64_t *restrict addresses)
{
	uint64_t element_B = transfer->element_B, shift = g13_log2(element_B) + isa->shift;
	int64_t bases[LANES], indices[LANES], low_bits = 0;

	read_wide(wave, &base[0], bases);
	read_wide(wave, &base[1], indices);
	foreach_lane(i) {
		addresses[i] = (bases[i] + ((uint64_t)indices[i] << shift)) & -element_B;
		low_bits |= bases[i];
	}

	mmu_sync(wave->worker);
	foreach_bit(i, unlikely(low_bits & (element_B - 1)) ? lanes : 0)
		if (bases[i] & (element_B - 1))
			observe(wave->worker, EVENT_MISALIGNED, .wave = wave,
				.misaligned = { addresses[i] | (bases[i] & (element_B - 1)),
						element_B, i });
	if (observed(wave->worker, EVENT_ACCESS))
		report_access(wave, isa, transfer, lanes, addresses, NULL);
}

INLINE uint8_t *device_pointer(struct worker *worker, uint64_t address, bool write)
{
	uint8_t *host = mmu_try(worker, address, write);

	if (unlikely(!host) && !worker->job->soft_faults)
		mmu_fault(worker, address, write, write ? "shader store" : "shader load");
	return host;
}

/* An element is aligned, so it lies in one page. A vector may not. */
static void move_by_element(struct worker *worker, struct transfer *transfer, uint64_t address,
			    unsigned lane, bool store)
{
	foreach_bit(c, transfer->element_mask) {
		uint8_t *host = device_pointer(worker, address + c * transfer->element_B, store);
		uint32_t *element = &transfer->elements[c][lane];

		if (host)
			memcpy(store ? (void *)host : element, store ? (void *)element : host,
			       transfer->element_B);
	}
}

/* Moves the first of `lanes` and those that are in the same mapping, and gives them. */
INLINE uint32_t move_in_mapping(struct worker *worker, struct transfer *transfer,
				const uint64_t *addresses, uint32_t lanes, bool store)
{
	unsigned first = __builtin_ctz(lanes);
	const struct model_mapping *mapping = mmu_try_mapping(worker, addresses[first], store);

	if (unlikely(!mapping ||
		     addresses[first] - mapping->address > mapping->size_B - transfer->size_B)) {
		move_by_element(worker, transfer, addresses[first], first, store);
		return BIT(first);
	}

	/* Offsets have 32 bits, so a larger mapping is seen through a window. */
	uint64_t skipped_B = (addresses[first] - mapping->address) & ~(uint64_t)UINT32_MAX;
	uint64_t start = mapping->address + skipped_B;
	uint32_t last_B = MIN(mapping->size_B - transfer->size_B - skipped_B, UINT32_MAX);
	lane_bits offsets_B, windows;

	foreach_lane(i) {
		offsets_B[i] = addresses[i] - start;
		windows[i] = (addresses[i] - start) >> 32;
	}
	lanes &= lanes_where(i, (windows[i] == 0) & (offsets_B[i] <= last_B));
	transfer_move(transfer, (uint8_t *)mapping->host + skipped_B, offsets_B, lanes,
		      transfer->element_mask, store);
	return lanes;
}

VECTORISED void exec_device_access(struct wave *wave, const struct insn *insn)
{
	bool store = insn->isa.op == ISA_OP_DEVICE_STORE;
	uint32_t lanes = store ? exec_storing_lanes(wave) : wave->active;
	uint64_t addresses[LANES];
	struct transfer transfer;

	if (!lanes)
		return;

	transfer_init(&transfer, insn);
	if (store)
		transfer_from_registers(&transfer, wave, insn);
	else
		transfer_clear(&transfer);
	device_addresses(wave, &insn->isa, &insn->isa.src[store], &transfer, lanes, addresses);

	while (lanes)
		lanes &= ~move_in_mapping(wave->worker, &transfer, addresses, lanes, store);
	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}

/*
 * Aligns the offsets, and gives the active lanes whose access fits. An array index out of range
 * must not bring a program down, so the others read zero and write nothing.
 */
INLINE uint32_t bounded(struct wave *wave, const struct isa_instr *isa, const uint32_t *unaligned,
			uint32_t memory_B, const struct transfer *transfer,
			uint32_t *restrict offsets_B)
{
	unsigned element_B = transfer->element_B, size_B = transfer->size_B, low_bits = 0;

	foreach_lane(i) {
		offsets_B[i] = unaligned[i] & -element_B;
		low_bits |= unaligned[i] & wave->active_lanes[i];
	}
	foreach_bit(i, unlikely(low_bits & (element_B - 1)) ? wave->active : 0)
		if (unaligned[i] != offsets_B[i])
			observe(wave->worker, EVENT_MISALIGNED, .wave = wave,
				.misaligned = { unaligned[i], element_B, i });
	if (observed(wave->worker, EVENT_ACCESS))
		report_access(wave, isa, transfer, wave->active, NULL, offsets_B);

	uint32_t inside = size_B > memory_B ? 0 : lanes_where(i, offsets_B[i] <= memory_B - size_B);

	return wave->active & inside;
}

/* The index counts vectors of four elements (measured on an M2 Max, for loads and stores). */
INLINE uint32_t local_offsets(struct wave *wave, const struct insn *insn, unsigned source,
			      const struct transfer *transfer, uint32_t *offsets_B)
{
	const struct isa_operand *index = &insn->isa.src[source + 1];
	const uint32_t *bases = bits_source(wave, insn, source);
	lane_bits indexed;

	if (unlikely(index->file != ISA_IMM || index->value)) {
		const uint32_t *indices = bits_source(wave, insn, source + 1);

		if (transfer == &one_word)
			worker_fault(
				wave->worker, MODEL_FAULT_UNIMPLEMENTED,
				"an index in an atomic on workgroup memory, whose unit is unknown");
		foreach_lane(i)
			indexed[i] = bases[i] + (int16_t)indices[i] * 4 * transfer->element_B;
		bases = indexed;
	}
	return bounded(wave, &insn->isa, bases, wave->local_memory_B, transfer, offsets_B);
}

/* On workgroup memory or the stack. Each gets its own copy, which saves a tenth of its work. */
INLINE void private_access(struct wave *wave, const struct insn *insn, bool is_stack)
{
	const struct isa_instr *isa = &insn->isa;
	bool store = isa->op == ISA_OP_LOCAL_STORE || isa->op == ISA_OP_STACK_STORE;
	uint32_t lane_stride_B = is_stack ? wave->stack_capacity_B : 0;
	struct transfer transfer;
	lane_bits offsets_B;

	transfer_init(&transfer, insn);
	if (store)
		transfer_from_registers(&transfer, wave, insn);
	else
		transfer_clear(&transfer);

	uint32_t lanes = is_stack ? bounded(wave, isa, bits_source(wave, insn, store),
					    wave->stack_B, &transfer, offsets_B) :
				    local_offsets(wave, insn, store, &transfer, offsets_B);

	foreach_lane(i)
		offsets_B[i] += i * lane_stride_B;
	if (lanes)
		transfer_move(&transfer, is_stack ? wave->stack : wave->worker->local_memory,
			      offsets_B, lanes, transfer.element_mask, store);
	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}

VECTORISED void exec_private_access(struct wave *wave, const struct insn *insn)
{
	if (insn->isa.op == ISA_OP_STACK_LOAD || insn->isa.op == ISA_OP_STACK_STORE)
		private_access(wave, insn, true);
	else
		private_access(wave, insn, false);
}

/* Each lane has a private stack, in place of the blocks that helper.c checks. */
void exec_stack_adjust(struct wave *wave, const struct insn *insn)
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

static uint32_t atomic_result(enum isa_atomic op, uint32_t old, uint32_t value, uint32_t expected)
{
	switch (op) {
	case ISA_ATOMIC_ADD:
		return old + value;
	case ISA_ATOMIC_SUB:
		return old - value;
	case ISA_ATOMIC_XCHG:
		return value;
	case ISA_ATOMIC_CMPXCHG:
		return old == expected ? value : old;
	case ISA_ATOMIC_UMIN:
		return MIN(old, value);
	case ISA_ATOMIC_SMIN:
		return MIN((int32_t)old, (int32_t)value);
	case ISA_ATOMIC_UMAX:
		return MAX(old, value);
	case ISA_ATOMIC_SMAX:
		return MAX((int32_t)old, (int32_t)value);
	case ISA_ATOMIC_AND:
		return old & value;
	case ISA_ATOMIC_OR:
		return old | value;
	default:
		return old ^ value;
	}
}

/* Measured on an M2 Max. Mesa sets the same bit in every atomic for a chip with two dies. */
static void refuse_g14_atomics(struct worker *worker, const struct isa_instr *isa)
{
	const struct drm_asahi_params_global *chip = worker->job->chip;

	if (chip && chip->gpu_generation == 14 && chip->num_dies == 1)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "on this chip, that is %s",
			     isa->atomic == ISA_ATOMIC_SUB ? "an atomic sum of floats" :
							     "a 64-bit atomic maximum");
}

void exec_atomic(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const uint32_t *values = wave->registers[isa->src[0].value / 2];
	const uint32_t *expected =
		wave->registers[isa->src[0].value / 2 + (isa->atomic == ISA_ATOMIC_CMPXCHG)];
	uint8_t *pointers[LANES] = { 0 };
	uint64_t addresses[LANES];
	lane_bits old = { 0 };

	if (unlikely(isa->coherent == ISA_ATOMIC_ACROSS_CLUSTERS) && wave->active &&
	    (isa->atomic == ISA_ATOMIC_SUB || isa->atomic == ISA_ATOMIC_CMPXCHG))
		refuse_g14_atomics(wave->worker, isa);
	if (isa->op == ISA_OP_LOCAL_ATOMIC) {
		lane_bits offsets_B;

		foreach_bit(i, local_offsets(wave, insn, 1, &one_word, offsets_B))
			pointers[i] = wave->worker->local_memory + offsets_B[i];
	} else {
		device_addresses(wave, isa, &isa->src[1], &one_word, wave->active, addresses);
		foreach_bit(i, wave->active)
			if (device_pointer(wave->worker, addresses[i], true))
				pointers[i] = device_pointer(wave->worker, addresses[i], false);
	}

	foreach_lane(i) {
		uint32_t *word = (uint32_t *)pointers[i];

		while (word && !__atomic_compare_exchange_n(
				       word, &old[i],
				       atomic_result(isa->atomic, old[i], values[i], expected[i]),
				       false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			;
	}
	if (isa->dest.file == ISA_REG)
		write_bits(wave, &isa->dest, old);
}

/* Workgroups and tiles run on several host threads. */
void exec_fence(struct wave *wave, const struct insn *insn UNUSED)
{
	if (wave->worker->model->worker_count > 1)
		atomic_thread_fence(memory_order_seq_cst);
}

// SPDX-License-Identifier: MIT
/*
 * Loads and stores on device memory, and atomics.
 *
 * - A device address is a 64-bit base plus an index that counts elements. A misaligned one is
 *   rounded down, and does not fault (applegpu).
 * - An access moves up to four elements, chosen by a mask, to or from consecutive registers.
 * - If several lanes store to one address, the lowest lane's value stays (measured on an M2 Max).
 * - On the hardware a load completes later, and the shader must wait for it. Here it completes at
 *   once, and only the checker sees a missing wait.
 * - With soft faults, an unmapped load gives 0 and a store vanishes, as the UAPI's header says.
 *   That covers shaders' own accesses only: every other unit still faults.
 */
#include "model/core/access.h"
#include "model/core/words.h"

#define PREFETCH_LIMIT_B 2048

/* Vectors of 32 bits are twice as fast, so each address is also kept in two words. */
struct addresses {
	lane_bits low, high;
	uint64_t whole[LANES];
};

INLINE int32_t immediate_index(const struct isa_operand *index)
{
	return index->sx ? (int16_t)index->value : (int32_t)index->value;
}

INLINE void device_addresses(struct wave *wave, const struct isa_instr *isa,
			     const struct isa_operand *base, const struct transfer *transfer,
			     uint32_t lanes, struct addresses *restrict at)
{
	const struct isa_operand words = { base->file, base->value, .size = ISA_32 };
	const struct isa_operand *index = base + 1;
	uint32_t element_B = transfer->element_B, shift = g13_log2(element_B) + isa->shift;
	uint32_t misaligned = 0;

	foreach_part(i) {
		vuint low = read_part(wave, &words, 0, i), high = read_part(wave, &words, 1, i);
		vuint count = index->file == ISA_REG ? V(wave->registers[index->value / 2][i]) :
						       v_words(immediate_index(index));
		vuint sign = (vuint)((vint)count >> 31) & -index->sx, sum = low + (count << shift);

		V(at->low[i]) = sum & -element_B;
		V(at->high[i]) =
			high + (count >> 1 >> (31 - shift) | sign << shift) - (vuint)(sum < low);
		misaligned |= v_lanes_not_zero(low & (element_B - 1), i);
	}
	foreach_lane(i)
		at->whole[i] = (uint64_t)at->high[i] << 32 | at->low[i];

	mmu_sync(wave->worker);
	foreach_bit(i, unlikely(misaligned) ? misaligned & lanes : 0) {
		uint32_t excess_B = read_bits(wave, &words, wave->sources[0])[i] & (element_B - 1);

		observe(wave->worker, EVENT_MISALIGNED, .wave = wave,
			.misaligned = { at->whole[i] | excess_B, element_B, i });
	}
	report_access(wave, isa, transfer, lanes, at->whole, NULL);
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

/* Gives the first of `lanes` and those in the same mapping, or none if it is not wholly in one. */
INLINE uint32_t find_mapping(struct worker *worker, const struct addresses *at, uint32_t lanes,
			     unsigned size_B, bool store, uint8_t **host, uint32_t *offsets_B)
{
	uint64_t address = at->whole[__builtin_ctz(lanes)];
	const struct model_mapping *mapping = mmu_try_mapping(worker, address, store);
	uint32_t outside = 0;

	if (unlikely(!mapping || address - mapping->address > mapping->size_B - size_B))
		return 0;

	/* Offsets have 32 bits, so a larger mapping is seen through a window. */
	uint64_t skipped_B = (address - mapping->address) & ~(uint64_t)UINT32_MAX;
	uint64_t start = mapping->address + skipped_B;
	uint32_t last_B = MIN(mapping->size_B - size_B - skipped_B, UINT32_MAX);

	foreach_part(i) {
		vuint low = V(at->low[i]), window = V(at->high[i]) + (vuint)(low < (uint32_t)start);

		V(offsets_B[i]) = low - (uint32_t)start;
		outside |= v_lanes_not_zero(window - (uint32_t)(start >> 32), i) |
			   v_lanes_above(V(offsets_B[i]), v_words(last_B), i);
	}
	*host = (uint8_t *)mapping->host + skipped_B;
	return lanes & ~outside;
}

/*
 * A SIMD group that reads a compact range is mostly followed by one that reads the next. The host
 * cannot foresee that when a shader walks many such ranges at once, and would wait for each.
 */
INLINE void prefetch_next_range(const uint8_t *memory, const uint32_t *offsets_B, uint32_t lanes)
{
	uint32_t last_B = offsets_B[LANES - 1], span_B = last_B - offsets_B[0];

	if (lanes != UINT32_MAX || span_B > PREFETCH_LIMIT_B)
		return;
	for (size_t at_B = 0; at_B < span_B; at_B += HOST_LINE_B)
		__builtin_prefetch(memory + last_B + HOST_LINE_B + at_B, 0, 2);
}

INLINE uint32_t first_at_each_address(const struct addresses *at, uint32_t lanes)
{
	uint64_t before[LANES] = { 0 };

	/* Addresses mostly rise from lane to lane, and then none repeats. */
	memcpy(before + 1, at->whole, sizeof(before) - sizeof(*before));
	if (!(lanes_where(i, at->whole[i] <= before[i]) & BIT_MASK(LANES - __builtin_clz(lanes))))
		return lanes;

	uint32_t firsts = 0;

	while (lanes) {
		uint64_t address = at->whole[__builtin_ctz(lanes)];

		firsts |= lanes & -lanes;
		lanes &= lanes_where(i, at->whole[i] != address);
	}
	return firsts;
}

INLINE void device_access(struct wave *wave, const struct insn *insn, bool store)
{
	uint32_t all = store ? exec_storing_lanes(wave) : wave->active;
	struct addresses at;
	struct transfer transfer;
	lane_bits offsets_B;
	uint8_t *host = NULL;

	if (!all)
		return;

	bool is_plain = begin_transfer(&transfer, wave, insn, store);

	device_addresses(wave, &insn->isa, &insn->isa.src[store], &transfer, all, &at);
	if (store)
		all = first_at_each_address(&at, all);
	for (uint32_t left = all, lanes; left; left &= ~lanes) {
		lanes = find_mapping(wave->worker, &at, left, transfer.size_B, store, &host,
				     offsets_B);
		if (!store)
			prefetch_next_range(host, offsets_B, lanes);
		if (is_plain && lanes == all && !store)
			return words_load(wave, &insn->isa, transfer.size_B / sizeof(uint32_t),
					  host, offsets_B, 0);
		if (is_plain && lanes == all && transfer.element_mask > 1)
			return words_store_vectors(transfer.elements, transfer.size_B, host,
						   offsets_B, all);

		if (left == all && !store)
			transfer_clear(&transfer);
		if (lanes) {
			transfer_move(&transfer, host, offsets_B, lanes, transfer.element_mask,
				      store);
		} else {
			lanes = left & -left;
			move_by_element(wave->worker, &transfer, at.whole[__builtin_ctz(left)],
					__builtin_ctz(left), store);
		}
	}
	if (!store)
		transfer_to_registers(&transfer, wave, insn);
}

/* A read of a uniform buffer needs no vectors. False, with nothing done, if it is not so simple. */
INLINE bool load_constants(struct wave *wave, const struct isa_instr *isa)
{
	const struct isa_operand dest = isa_reg(isa->dest.value, ISA_32);
	struct transfer transfer;
	uint64_t address, addresses[LANES];

	if (isa->src[0].file != ISA_UNIFORM || isa->src[1].file != ISA_IMM || !wave->active ||
	    !init_plain(&transfer, isa, isa->dest.size))
		return false;

	memcpy(&address, &wave->shader->uniforms[isa->src[0].value], sizeof(address));
	address += (uint64_t)immediate_index(&isa->src[1]) * sizeof(uint32_t) << isa->shift;
	mmu_sync(wave->worker);

	const uint8_t *host = mmu_try(wave->worker, address, false);

	if (!host || address % sizeof(uint32_t) ||
	    address % MODEL_PAGE_B + transfer.size_B > MODEL_PAGE_B)
		return false;

	foreach_lane(i)
		addresses[i] = address;
	report_access(wave, isa, &transfer, wave->active, addresses, NULL);
	words_broadcast(wave, &dest, host, transfer.size_B / sizeof(uint32_t));
	return true;
}

/* Apart, so that the quick cases do not pay for their stack frames. */
static __attribute__((noinline)) void device_load(struct wave *wave, const struct insn *insn)
{
	device_access(wave, insn, false);
}

static __attribute__((noinline)) void device_store(struct wave *wave, const struct insn *insn)
{
	device_access(wave, insn, true);
}

SIMD_FUNCTION(void, exec_device_access)(struct wave *wave, const struct insn *insn)
{
	if (insn->isa.op == ISA_OP_DEVICE_STORE)
		device_store(wave, insn);
	else if (!load_constants(wave, &insn->isa))
		device_load(wave, insn);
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

SIMD_FUNCTION(void, exec_atomic)(struct wave *wave, const struct insn *insn)
{
	const struct isa_instr *isa = &insn->isa;
	const uint32_t *values = wave->registers[isa->src[0].value / 2];
	const uint32_t *expected =
		wave->registers[isa->src[0].value / 2 + (isa->atomic == ISA_ATOMIC_CMPXCHG)];
	uint8_t *pointers[LANES] = { 0 };
	struct addresses at;
	lane_bits old = { 0 };

	if (unlikely(isa->coherent == ISA_ATOMIC_ACROSS_CLUSTERS) && wave->active &&
	    (isa->atomic == ISA_ATOMIC_SUB || isa->atomic == ISA_ATOMIC_CMPXCHG))
		refuse_g14_atomics(wave->worker, isa);
	if (isa->op == ISA_OP_LOCAL_ATOMIC) {
		lane_bits offsets_B;

		foreach_bit(i, local_offsets(wave, insn, 1, &one_word, offsets_B))
			pointers[i] = wave->worker->local_memory + offsets_B[i];
	} else {
		device_addresses(wave, isa, &isa->src[1], &one_word, wave->active, &at);
		foreach_bit(i, wave->active)
			if (device_pointer(wave->worker, at.whole[i], true))
				pointers[i] = device_pointer(wave->worker, at.whole[i], false);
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
SIMD_FUNCTION(void, exec_fence)(struct wave *wave, const struct insn *insn UNUSED)
{
	if (wave->worker->model->worker_count > 1)
		atomic_thread_fence(memory_order_seq_cst);
}

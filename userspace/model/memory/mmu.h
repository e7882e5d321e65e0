/* SPDX-License-Identifier: MIT */
/* GPU addresses. `what` names the access in a fault. */
#pragma once

#include "observers/envelope.h"

void mmu_flush(struct worker *worker);
void *mmu_miss(struct worker *worker, uint64_t address, bool write);
_Noreturn void mmu_fault(struct worker *worker, uint64_t address, bool write, const char *what);

/* Comes before each instruction's or block's accesses, so that revoked pages take effect. */
static inline void mmu_sync(struct worker *worker)
{
	const atomic_uint *epoch = worker->job->memory.epoch;

	if (unlikely(epoch && atomic_load(epoch) != worker->tlb_epoch))
		mmu_flush(worker);
}

/* NULL if the access would fault. The pointer holds to the end of the page. */
static inline void *mmu_try(struct worker *worker, uint64_t address, bool write)
{
	const struct model_mapping *entry = &worker->tlb[address / MODEL_PAGE_B % TLB_ENTRIES];

	if (likely(address - entry->address < entry->size_B &&
		   (write ? entry->writable : entry->readable)))
		return (uint8_t *)entry->host + (address - entry->address);
	return mmu_miss(worker, address, write);
}

/* All that is contiguous with an address, or NULL. It holds until the next translation. */
static inline const struct model_mapping *mmu_try_mapping(struct worker *worker, uint64_t address,
							  bool write)
{
	return mmu_try(worker, address, write) ?
		       &worker->tlb[address / MODEL_PAGE_B % TLB_ENTRIES] :
		       NULL;
}

static inline void *mmu_map(struct worker *worker, uint64_t address, bool write, const char *what)
{
	void *host = mmu_try(worker, address, write);

	if (unlikely(!host))
		mmu_fault(worker, address, write, what);
	return host;
}

/* Gives the number of bytes that could be read. */
size_t mmu_try_read(struct worker *worker, uint64_t address, void *to, size_t size_B);
void mmu_read(struct worker *worker, uint64_t address, void *to, size_t size_B, const char *what);

#define mmu_unpack(worker, name, packed) mmu_unpack_at(worker, name, packed, 0)
#define mmu_unpack_at(worker, name, packed, address)                                               \
	({                                                                                         \
		struct g13_##name fields_;                                                         \
		if (!g13_##name##_unpack(packed, &fields_))                                        \
			worker_fault_layout(worker, &g13_##name##_layout, packed, address);        \
		if (unlikely((worker)->job->report_feature))                                       \
			envelope_note_word(worker, &g13_##name##_layout, packed);                  \
		fields_;                                                                           \
	})

/* Reads and unpacks a `struct g13_NAME` at *cursor, and steps past it. */
#define mmu_take(worker, name, cursor)                                                             \
	({                                                                                         \
		uint8_t packed_[G13_LAYOUT_MAX_B];                                                 \
		mmu_read(worker, *(cursor), packed_, g13_##name##_layout.size_B, #name);           \
		*(cursor) += g13_##name##_layout.size_B;                                           \
		mmu_unpack_at(worker, name, packed_, *(cursor)-g13_##name##_layout.size_B);        \
	})

static inline uint32_t mmu_take_word(struct worker *worker, uint64_t *cursor, const char *what)
{
	uint32_t word;

	mmu_read(worker, *cursor, &word, sizeof(word), what);
	*cursor += sizeof(word);
	return word;
}

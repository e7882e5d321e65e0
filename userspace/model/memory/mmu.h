/* SPDX-License-Identifier: MIT */
/* GPU addresses. `what` names the access in a fault. */
#pragma once

#include "model/worker.h"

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

/* The two functions of worker->reader. They fault on what they cannot read or accept. */
bool mmu_read_record(struct stream_reader *reader, const struct stream_record *record, void *to);
void mmu_visit_record(struct stream_reader *reader, const struct stream_record *record,
		      const void *bytes, bool is_valid);

#define mmu_cursor(worker, address) ((struct stream_cursor){ &(worker)->reader, address, false })

/* Reads, checks and unpacks the `struct g13_TYPE` at an address. */
#define mmu_take(worker, type, address) stream_take(&mmu_cursor(worker, address), type)

/* The same for bytes that are already at hand. `address` is where they came from, or 0. */
#define mmu_unpack(worker, type, packed) mmu_unpack_at(worker, type, packed, 0)
#define mmu_unpack_at(worker, type, packed, address_)                                              \
	({                                                                                         \
		struct stream_record from_ = { .layout = &g13_##type##_layout,                     \
					       .address = address_ };                              \
		struct g13_##type fields_;                                                         \
		mmu_visit_record(&(worker)->reader, &from_, packed,                                \
				 g13_##type##_unpack(packed, &fields_));                           \
		fields_;                                                                           \
	})

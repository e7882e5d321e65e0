// SPDX-License-Identifier: MIT
/*
 * Address translation. Each worker has a direct-mapped TLB of whole mappings, so that nearly every
 * access costs a subtraction and a comparison. It is there for speed, and is no model of the GPU's
 * own.
 *
 * Pages are 16 KiB (Mesa's docs/drivers/asahi.rst). There are no caches: a write is seen at once by
 * every unit, which the hardware does not promise.
 */
#include "model/memory/mmu.h"

void mmu_flush(struct worker *worker)
{
	const atomic_uint *epoch = worker->job->memory.epoch;

	worker->tlb_epoch = epoch ? atomic_load(epoch) : 0;
	memset(worker->tlb, 0, sizeof(worker->tlb));
}

void *mmu_miss(struct worker *worker, uint64_t address, bool write)
{
	const struct model_memory *memory = &worker->job->memory;
	struct model_mapping mapping;

	if (!memory->translate(memory->context, address, &mapping) ||
	    !(write ? mapping.writable : mapping.readable))
		return NULL;

	worker->tlb[address / MODEL_PAGE_B % TLB_ENTRIES] = mapping;
	return (uint8_t *)mapping.host + (address - mapping.address);
}

void mmu_fault(struct worker *worker, uint64_t address, bool write, const char *what)
{
	const struct model_memory *memory = &worker->job->memory;
	struct model_mapping mapping;
	struct model_fault fault = { MODEL_FAULT_UNMAPPED, what, .has_address = true, write,
				     address };

	if (memory->translate(memory->context, address, &mapping))
		fault.kind = MODEL_FAULT_PERMISSION;
	worker_raise(worker, &fault);
}

size_t mmu_try_read(struct worker *worker, uint64_t address, void *to, size_t size_B)
{
	size_t done_B = 0;

	mmu_sync(worker);
	while (done_B < size_B) {
		const void *host = mmu_try(worker, address, false);
		size_t part_B = MIN(size_B - done_B, MODEL_PAGE_B - address % MODEL_PAGE_B);

		if (!host)
			break;
		memcpy((uint8_t *)to + done_B, host, part_B);
		done_B += part_B;
		address += part_B;
	}
	return done_B;
}

void mmu_read(struct worker *worker, uint64_t address, void *to, size_t size_B, const char *what)
{
	observe(worker, EVENT_READ, .read = { address, size_B, what });

	size_t done_B = mmu_try_read(worker, address, to, size_B);

	if (done_B < size_B)
		mmu_fault(worker, address + done_B, false, what);
}

bool mmu_read_record(struct stream_reader *reader, const struct stream_record *record, void *to)
{
	struct worker *worker = (struct worker *)reader;
	unsigned step_B = record->kind == RECORD_FIELDS ? record->size_B : sizeof(uint32_t);

	if (record->kind == RECORD_GLANCE)
		return mmu_try_read(worker, record->address, to, record->size_B) == record->size_B;
	for (unsigned at_B = 0; record->kind != RECORD_MARK && at_B < record->size_B;
	     at_B += step_B) {
		mmu_read(worker, record->address + at_B, (uint8_t *)to + at_B, step_B,
			 record->what ?: record->layout->name);
		if (record->kind == RECORD_ZEROS && ((uint32_t *)to)[at_B / step_B])
			worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED,
				     "a %s record that is not zero", record->what);
	}
	return true;
}

void mmu_visit_record(struct stream_reader *reader, const struct stream_record *record,
		      const void *bytes, bool is_valid)
{
	struct worker *worker = (struct worker *)reader;

	if (!is_valid)
		worker_fault_layout(worker, record->layout, bytes, record->address);
	if (record->kind == RECORD_FIELDS)
		observe(worker, EVENT_WORD, .word = { record->layout, bytes });
}

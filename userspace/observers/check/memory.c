// SPDX-License-Identifier: MIT
/* Reads that race with a write, or that no write came before. */
#include <inttypes.h>
#include <sys/mman.h>

#include "model/core/transfer.h"
#include "observers/check/check.h"

/* The longest block of a control stream. */
#define BLOCK_MAX_B 64

static _Noreturn void report_race(struct worker *worker, const struct model_writes *writes,
				  const struct site *writer, uint64_t address, const char *what)
{
	char text[128];

	worker_fault_at(worker, MODEL_FAULT_STRICT, address,
			"no barrier between the write of %#" PRIx64 " by %s and this read (%s)",
			address, writes_describe(writes, writer, text, sizeof(text)), what);
}

static void check_other_commands(struct worker *worker, uint64_t address, unsigned size_B,
				 const char *what)
{
	const struct model_job *job = worker->job;
	uint64_t found;

	for (unsigned i = 0; i < job->unordered_count; i++) {
		const struct site *writer = writes_find(job->unordered[i], address, size_B, &found);

		if (writer)
			report_race(worker, job->unordered[i], writer, found, what);
	}
}

/* Draws overlap by design, so within a render command only the stream itself is held to this. */
static void check_own_command(struct worker *worker, uint64_t address, unsigned size_B,
			      const char *what)
{
	const struct model *model = worker->model;
	bool is_stream = !worker->insn && address - worker->site.address < BLOCK_MAX_B;
	uint64_t found;

	if (!model->has_unfenced_writes || !(worker->job->compute || is_stream))
		return;

	const struct site *writer = writes_find(model->writes, address, size_B, &found);

	if (writer && writer->serial > model->fenced_serial &&
	    writer->serial != worker->site.serial)
		report_race(worker, model->writes, writer, found, what);
}

/* A page that was swapped out is absent too, so it must also be all zeros. */
static bool is_untouched(const uint8_t *page, size_t page_B)
{
	unsigned char resident;

	return mincore((void *)page, page_B, &resident) == 0 && !(resident & 1) && !page[0] &&
	       !memcmp(page, page + 1, page_B - 1);
}

/* Read-only zeros are taken to be deliberate, as Mesa's zero page is. */
static void check_page(struct worker *worker, uint64_t address, const uint8_t *host,
		       const char *what)
{
	const struct model_memory *memory = &worker->job->memory;
	size_t page_B = worker->model->host_page_B;
	const uint8_t *page = host - ((uintptr_t)host & (page_B - 1));
	uintptr_t *known =
		&worker->check->filled_pages[(uintptr_t)page >> __builtin_ctzl(page_B) &
					     (ARRAY_SIZE(worker->check->filled_pages) - 1)];
	struct model_mapping mapping;

	if (*known == (uintptr_t)page || !memory->lazily_filled)
		return;
	*known = (uintptr_t)page;
	if (is_untouched(page, page_B) && memory->translate(memory->context, address, &mapping) &&
	    mapping.writable)
		worker_note(worker, address,
			    "read of %#" PRIx64 " (%s), in a page that was never written", address,
			    what);
}

void check_filled(struct worker *worker, uint64_t address, const char *what)
{
	const uint8_t *host = mmu_try(worker, address, false);

	if (host)
		check_page(worker, address, host, what);
}

static void check_bytes(struct worker *worker, uint64_t address, unsigned size_B, const char *what)
{
	check_other_commands(worker, address, size_B, what);
	check_own_command(worker, address, size_B, what);
}

void check_read(struct worker *worker, uint64_t address, size_t size_B, const char *what)
{
	for (size_t part_B; size_B; size_B -= part_B, address += part_B) {
		part_B = MIN(size_B, MODEL_PAGE_B - address % MODEL_PAGE_B);
		check_bytes(worker, address, part_B, what);
		check_filled(worker, address, what);
	}
}

static bool is_device_access(const struct insn *insn)
{
	return insn && (insn->isa.op == ISA_OP_DEVICE_LOAD || insn->isa.op == ISA_OP_DEVICE_STORE ||
			insn->isa.op == ISA_OP_DEVICE_ATOMIC);
}

/*
 * Images, indices and code are reached through bare pointers. So a write is seen only when it
 * misses the TLB, and reads are made to miss in the pages that another command has written.
 */
void check_translation(struct worker *worker, uint64_t address, bool write,
		       struct model_mapping *mapping)
{
	const struct model_job *job = worker->job;
	uint64_t page = address - address % MODEL_PAGE_B;

	/* A helper's stack blocks are translated only to see that they exist. */
	bool is_helper = worker->check->wave && worker->check->wave->helper;

	if (!is_device_access(worker->insn) && !is_helper) {
		if (write)
			writes_add(worker, address, 1);
		else if (!worker->check->in_plain_read)
			check_other_commands(worker, address, 1, "image, index or code");
	}

	mapping->writable &= write;
	if (!job->unordered_count)
		return;

	mapping->host = (uint8_t *)mapping->host + (page - mapping->address);
	mapping->address = page;
	mapping->size_B = MODEL_PAGE_B;
	for (unsigned i = 0; i < job->unordered_count; i++)
		mapping->readable &= !writes_have_page(job->unordered[i], page);
}

struct access {
	bool reads, writes;
	unsigned element_B, element_mask, size_B;
	const struct isa_operand *address; /* and the index after it */
};

static struct access describe_access(const struct insn *insn)
{
	enum isa_op op = insn->isa.op;
	bool store =
		op == ISA_OP_DEVICE_STORE || op == ISA_OP_LOCAL_STORE || op == ISA_OP_STACK_STORE;
	struct transfer transfer;

	if (op == ISA_OP_DEVICE_ATOMIC || op == ISA_OP_LOCAL_ATOMIC)
		return (struct access){ insn->isa.atomic != ISA_ATOMIC_XCHG ||
						insn->isa.dest.file == ISA_REG,
					true,
					sizeof(uint32_t),
					1,
					sizeof(uint32_t),
					&insn->isa.src[1] };

	transfer_init(&transfer, insn);
	return (struct access){ !store,
				store,
				transfer.element_B,
				transfer.element_mask,
				transfer.size_B,
				&insn->isa.src[store] };
}

/* An atomic counts as a write alone: commands may share a word so, and count from a fresh zero. */
static void check_device_bytes(struct worker *worker, const struct access *access, uint64_t address,
			       unsigned size_B)
{
	const char *what = access->writes ? "shader store" : "shader load";
	const uint8_t *host = mmu_try(worker, address, access->writes);

	if (!host && !worker->job->soft_faults)
		mmu_fault(worker, address, access->writes, what);
	if (!host)
		return;

	if (access->writes) {
		writes_add(worker, address, size_B);
	} else {
		check_page(worker, address, host, what);
		check_bytes(worker, address, size_B, what);
	}
}

void check_device_access(struct wave *wave, const struct insn *insn)
{
	struct worker *worker = wave->worker;
	uint32_t lanes =
		insn->isa.op == ISA_OP_DEVICE_STORE ? exec_storing_lanes(wave) : wave->active;
	int64_t bases[LANES], indices[LANES];
	uint64_t previous = 0;

	if (!lanes)
		return;

	struct access access = describe_access(insn);
	unsigned shift = g13_log2(access.element_B) + insn->isa.shift;
	bool is_dense = !(access.element_mask & (access.element_mask + 1));

	read_wide(wave, &access.address[0], bases);
	read_wide(wave, &access.address[1], indices);
	mmu_sync(worker);
	foreach_bit(i, access.element_mask ? lanes : 0) {
		uint64_t address =
			(bases[i] + ((uint64_t)indices[i] << shift)) & -(uint64_t)access.element_B;

		if (address && address == previous)
			continue;
		previous = address;
		worker->check->lane = i;
		if (is_dense && address % MODEL_PAGE_B + access.size_B <= MODEL_PAGE_B)
			check_device_bytes(worker, &access, address, access.size_B);
		else
			foreach_bit(c, access.element_mask)
				check_device_bytes(worker, &access, address + c * access.element_B,
						   access.element_B);
	}
	worker->check->lane = NO_LANE;
}

/* The flag of the lane's byte 0. That of byte N is N * LANES further on. */
static bool *stack_flags(struct wave *wave, unsigned lane)
{
	__auto_type flags = &wave->worker->check->stack_written[wave->worker->check->wave_index];
	size_t count = wave->stack_B * LANES;

	if (flags->count < count) {
		memset(vec_reserve(flags, count) + flags->count, false, count - flags->count);
		flags->count = count;
	}
	return flags->items + lane;
}

static void check_private_lane(struct wave *wave, const struct access *access, unsigned lane,
			       uint32_t offset_B, bool is_stack)
{
	struct worker *worker = wave->worker;
	const char *name = is_stack ? "the stack" : "workgroup memory";
	size_t memory_B = is_stack ? wave->stack_B : wave->local_memory_B;
	size_t step = is_stack ? LANES : 1;

	if ((size_t)offset_B + access->size_B > memory_B)
		worker_fault(worker, MODEL_FAULT_STRICT, "offset %u is past the %zu bytes of %s",
			     offset_B, memory_B, name);

	/* Tile stores write workgroup memory too. */
	if (!access->size_B || (!is_stack && wave->tile.width))
		return;

	bool *flags = is_stack ? stack_flags(wave, lane) : worker->check->local_written;

	foreach_bit(c, access->element_mask) {
		size_t first_B = offset_B + c * access->element_B;
		bool written = false;

		for (size_t at = first_B; at < first_B + access->element_B; at++) {
			written |= flags[at * step];
			flags[at * step] |= access->writes;
		}
		if (access->reads && !written)
			worker_note(worker, 0, "read of offset %zu of %s, which was never written",
				    first_B, name);
	}
}

void check_private_access(struct wave *wave, const struct insn *insn)
{
	bool is_stack = insn->isa.op == ISA_OP_STACK_LOAD || insn->isa.op == ISA_OP_STACK_STORE;
	struct access access = describe_access(insn);
	lane_bits scratch;
	const uint32_t *offsets_B = read_bits(wave, access.address, scratch);

	foreach_bit(i, wave->active) {
		wave->worker->check->lane = i;
		check_private_lane(wave, &access, i, offsets_B[i] & -access.element_B, is_stack);
	}
	wave->worker->check->lane = NO_LANE;
}

// SPDX-License-Identifier: MIT
/*
 * Reads that race with a write, or that no write came before.
 *
 * The model runs dispatches and commands one after another, with no caches. The hardware overlaps
 * them: a dispatch that reads what the last one wrote gets stale data unless a Barrier is between
 * them (measured on an M1 Max and an M1 Ultra). Commands are ordered only as the UAPI's barriers
 * and fences say. So each read is looked up in the record of what may not yet have landed
 * (writes.c).
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "observers/check/check.h"

/* The longest block of a control stream. */
#define BLOCK_MAX_B 64

static void report_race(struct check *check, enum rule_id id, const struct model_writes *writes,
			const struct model_site *writer, uint64_t address, const char *what)
{
	char text[128];

	check_breach_with(check, id, address, writes_describe(writes, writer, text, sizeof(text)),
			  "no barrier between the write of %#" PRIx64 " and this read (%s)",
			  address, what);
}

static void check_other_commands(struct check *check, uint64_t address, unsigned size_B,
				 const char *what)
{
	const struct checker *checker = check->checker;
	uint64_t found;

	for (unsigned i = 0; i < checker->unordered_count; i++) {
		const struct model_site *writer =
			writes_find(checker->unordered[i], address, size_B, &found);

		if (writer)
			report_race(check, RULE_UNORDERED_COMMANDS, checker->unordered[i], writer,
				    found, what);
	}
}

/* Draws overlap by design, so within a render command only the stream itself is held to this. */
static void check_own_command(struct check *check, uint64_t address, unsigned size_B,
			      const char *what)
{
	struct worker *worker = check->worker;
	const struct checker *checker = check->checker;
	bool is_stream = !worker->insn && address - worker->site.address < BLOCK_MAX_B;
	uint64_t found;

	if (!checker->has_unfenced_writes || !(worker->job->compute || is_stream))
		return;

	const struct model_site *writer = writes_find(checker->writes, address, size_B, &found);

	if (writer && writer->serial > checker->fenced_serial &&
	    writer->serial != worker->site.serial)
		report_race(check, RULE_MISSING_BARRIER, checker->writes, writer, found, what);
}

/* A page that was swapped out is absent too, so it must also be all zeros. */
static bool is_untouched(const uint8_t *page, size_t page_B)
{
	unsigned char resident;

	return mincore((void *)page, page_B, &resident) == 0 && !(resident & 1) && !page[0] &&
	       !memcmp(page, page + 1, page_B - 1);
}

/* Read-only zeros are taken to be deliberate, as Mesa's zero page is. */
static void check_page(struct check *check, uint64_t address, const uint8_t *host, const char *what)
{
	const struct model_memory *memory = &check->worker->job->memory;
	size_t page_B = check->checker->host_page_B;
	const uint8_t *page = host - ((uintptr_t)host & (page_B - 1));
	uintptr_t *known = &check->filled_pages[(uintptr_t)page >> __builtin_ctzl(page_B) &
						(ARRAY_SIZE(check->filled_pages) - 1)];
	struct model_mapping mapping;

	if (*known == (uintptr_t)page || !memory->lazily_filled)
		return;
	*known = (uintptr_t)page;
	if (is_untouched(page, page_B) && memory->translate(memory->context, address, &mapping) &&
	    mapping.writable)
		check_breach_with(check, RULE_UNWRITTEN_PAGE, address, NULL,
				  "read of %#" PRIx64 " (%s), in a page that was never written",
				  address, what);
}

void check_filled(struct check *check, uint64_t address, const char *what)
{
	const uint8_t *host = mmu_try(check->worker, address, false);

	if (host)
		check_page(check, address, host, what);
}

static void check_bytes(struct check *check, uint64_t address, unsigned size_B, const char *what)
{
	check_other_commands(check, address, size_B, what);
	check_own_command(check, address, size_B, what);
}

void check_read(struct check *check, uint64_t address, size_t size_B, const char *what)
{
	for (size_t part_B; size_B; size_B -= part_B, address += part_B) {
		part_B = MIN(size_B, MODEL_PAGE_B - address % MODEL_PAGE_B);
		check_bytes(check, address, part_B, what);
		check_filled(check, address, what);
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
void check_translation(struct check *check, uint64_t address, bool write,
		       struct model_mapping *mapping)
{
	struct worker *worker = check->worker;
	const struct checker *checker = check->checker;
	uint64_t page = address - address % MODEL_PAGE_B;

	/* A helper's stack blocks are translated only to see that they exist. */
	bool is_helper = worker->wave && worker->wave->helper;

	if (!is_device_access(worker->insn) && !is_helper) {
		if (write)
			writes_add(check, address, 1);
		else if (!worker->is_reading)
			check_other_commands(check, address, 1, "image, index or code");
	}

	mapping->writable &= write;
	if (!checker->unordered_count)
		return;

	mapping->host = (uint8_t *)mapping->host + (page - mapping->address);
	mapping->address = page;
	mapping->size_B = MODEL_PAGE_B;
	for (unsigned i = 0; i < checker->unordered_count; i++)
		mapping->readable &= !writes_have_page(checker->unordered[i], page);
}

/* An atomic counts as a write alone: commands may share a word so, and count from a fresh zero. */
static void check_device_bytes(struct check *check, const struct memory_access *access,
			       uint64_t address, unsigned size_B)
{
	const char *what = access->writes ? "shader store" : "shader load";
	const uint8_t *host = mmu_try(check->worker, address, access->writes);

	if (!host && !check->worker->job->soft_faults)
		mmu_fault(check->worker, address, access->writes, what);
	if (!host)
		return;

	if (access->writes) {
		writes_add(check, address, size_B);
	} else {
		check_page(check, address, host, what);
		check_bytes(check, address, size_B, what);
	}
}

static void check_device_access(struct check *check, const struct memory_access *access)
{
	bool is_dense = !(access->element_mask & (access->element_mask + 1));
	uint64_t previous = 0;

	foreach_bit(i, access->element_mask ? access->lanes : 0) {
		uint64_t address = access->addresses[i];

		if (address && address == previous)
			continue;
		previous = address;
		check->worker->lane = i;
		if (is_dense && address % MODEL_PAGE_B + access->size_B <= MODEL_PAGE_B)
			check_device_bytes(check, access, address, access->size_B);
		else
			foreach_bit(c, access->element_mask)
				check_device_bytes(check, access, address + c * access->element_B,
						   access->element_B);
	}
}

/* The flag of the lane's byte 0. That of byte N is N * LANES further on. */
static bool *stack_flags(struct check *check, struct wave *wave, unsigned lane)
{
	__auto_type flags = &check->stack_written[wave->index];
	size_t count = wave->stack_B * LANES;

	if (flags->count < count) {
		memset(vec_reserve(flags, count) + flags->count, false, count - flags->count);
		flags->count = count;
	}
	return flags->items + lane;
}

static void check_private_lane(struct check *check, struct wave *wave,
			       const struct memory_access *access, unsigned lane)
{
	bool is_stack = access->space == SPACE_STACK;
	uint32_t offset_B = access->offsets_B[lane];
	const char *name = is_stack ? "the stack" : "workgroup memory";
	size_t memory_B = is_stack ? wave->stack_B : wave->local_memory_B;
	size_t step = is_stack ? LANES : 1;

	if ((size_t)offset_B + access->size_B > memory_B)
		return check_breach(check, RULE_OUT_OF_BOUNDS,
				    "offset %u is past the %zu bytes of %s", offset_B, memory_B,
				    name);

	/* Tile stores write workgroup memory too. */
	if (!access->size_B || (!is_stack && wave->tile.width))
		return;

	bool *flags = is_stack ? stack_flags(check, wave, lane) : check->local_written;

	foreach_bit(c, access->element_mask) {
		size_t first_B = offset_B + c * access->element_B;
		bool written = false;

		for (size_t at = first_B; at < first_B + access->element_B; at++) {
			written |= flags[at * step];
			flags[at * step] |= access->writes;
		}
		if (access->reads && !written)
			check_breach(check, RULE_UNWRITTEN_PRIVATE,
				     "read of offset %zu of %s, which was never written", first_B,
				     name);
	}
}

void check_access(struct check *check, struct wave *wave, const struct memory_access *access)
{
	if (access->space == SPACE_DEVICE)
		check_device_access(check, access);
	foreach_bit(i, access->space == SPACE_DEVICE ? 0 : access->lanes) {
		check->worker->lane = i;
		check_private_lane(check, wave, access, i);
	}
	check->worker->lane = NO_LANE;
}

// SPDX-License-Identifier: MIT
/* Reads that no write came before, and accesses past the end of private memory. */
#include <inttypes.h>
#include <sys/mman.h>

#include "observers/check/shader/proof.h"

#define RUN_PAGES 64

/* A bit for each page that the kernel says is absent. It says nothing if one is not mapped. */
static bool find_absent(uintptr_t start, size_t count, size_t page_B, uint64_t *absent)
{
	unsigned char resident[RUN_PAGES];

	if (mincore((void *)start, count * page_B, resident))
		return false;
	*absent = 0;
	for (size_t i = 0; i < count; i++)
		*absent |= (uint64_t)(~resident[i] & 1) << i;
	return true;
}

/* A page that was swapped out is absent too, so it must also be all zeros. */
static bool is_untouched(const uint8_t *page, size_t page_B)
{
	uint64_t absent;

	return find_absent((uintptr_t)page, 1, page_B, &absent) && absent && !page[0] &&
	       !memcmp(page, page + 1, page_B - 1);
}

/* False if the page was resident or seen before. Scattered reads ask about a run only once. */
static bool needs_look(struct check *check, const uint8_t *page, size_t page_B)
{
	uintptr_t number = (uintptr_t)page >> __builtin_ctzl(page_B), run = number / RUN_PAGES;
	struct filled_pages *filled = &check->filled[run % ARRAY_SIZE(check->filled)];
	uint64_t bit = BIT(number % RUN_PAGES), absent = UINT64_MAX;

	if (unlikely(filled->run != run)) {
		find_absent(run * RUN_PAGES * page_B, RUN_PAGES, page_B, &absent);
		*filled = (struct filled_pages){ run, ~absent };
	}
	if (likely(filled->known & bit))
		return false;
	filled->known |= bit;
	return true;
}

/* The source that holds the data of a store, or -1. */
static int stored_source(enum isa_op op)
{
	if (op == ISA_OP_IMAGE_STORE)
		return 4;
	return op == ISA_OP_DEVICE_STORE || op == ISA_OP_ST_TILE ? 0 : -1;
}

static bool only_moves_bits(enum isa_op op)
{
	return op == ISA_OP_BITOP || op == ISA_OP_BFI || op == ISA_OP_BFEIL;
}

/*
 * Whether a kernel only stores what a load gave it. The APIs let a program copy memory that it has
 * not written, and so do Valgrind and MemorySanitizer.
 */
static bool is_only_copied(const struct insn *load)
{
	struct register_set held = load->writes;
	bool is_stored = false, in_other_branch = false;
	unsigned depth = 0;

	for (const struct insn *insn = load + 1; insn->size_B && insn->isa.op != ISA_OP_STOP;
	     insn++) {
		enum isa_op op = insn->isa.op;
		bool moves = false;

		for (int i = 0; i < ISA_MAX_SOURCES && !in_other_branch; i++) {
			struct register_set read = { 0 };

			if (insn->isa.src[i].file == ISA_REG)
				set_add_range(&read, insn->isa.src[i].value,
					      insn_source_halves(insn, i));
			if (set_first_common(&read, &held) < 0)
				continue;
			if (i != stored_source(op) && !only_moves_bits(op))
				return false;
			is_stored |= i == stored_source(op);
			moves = true;
		}
		if (moves)
			set_add(&held, &insn->writes);
		else if (!depth && !in_other_branch)
			set_remove(&held, &insn->writes);

		if (op == ISA_OP_IF_ICMP || op == ISA_OP_IF_FCMP) {
			depth += insn->isa.nest;
		} else if (op == ISA_OP_ELSE_ICMP || op == ISA_OP_ELSE_FCMP) {
			in_other_branch |= !depth;
		} else if (op == ISA_OP_POP_EXEC) {
			in_other_branch &= insn->isa.nest <= depth;
			depth -= MIN(depth, insn->isa.nest);
		}
	}
	return is_stored;
}

/* Read-only zeros are taken to be deliberate, as Mesa's zero page is. */
static void check_page(struct check *check, uint64_t address, const uint8_t *host, const char *what,
		       const struct insn *load)
{
	const struct model_memory *memory = &check->worker->job->memory;
	size_t page_B = check->checker->host_page_B;
	const uint8_t *page = host - ((uintptr_t)host & (page_B - 1));
	struct model_mapping mapping;

	if (!memory->lazily_filled || !needs_look(check, page, page_B))
		return;
	if (is_untouched(page, page_B) && memory->translate(memory->context, address, &mapping) &&
	    mapping.writable &&
	    !(load && check->worker->wave->shader->stage == MODEL_STAGE_COMPUTE &&
	      is_only_copied(load)))
		check_breach_with(check, RULE_UNWRITTEN_PAGE, address, NULL,
				  "read of %#" PRIx64 " (%s), in a page that was never written",
				  address, what);
}

void check_filled(struct check *check, uint64_t address, const char *what)
{
	const uint8_t *host = mmu_try(check->worker, address, false);

	if (host)
		check_page(check, address, host, what, NULL);
}

void check_read(struct check *check, uint64_t address, size_t size_B, const char *what)
{
	for (size_t part_B; size_B; size_B -= part_B, address += part_B) {
		part_B = MIN(size_B, MODEL_PAGE_B - address % MODEL_PAGE_B);
		check_filled(check, address, what);
	}
}

static void check_device_bytes(struct check *check, const struct memory_access *access,
			       uint64_t address)
{
	const char *what = access->writes ? "shader store" : "shader load";
	const uint8_t *host = mmu_try(check->worker, address, access->writes);

	if (!host && !check->worker->job->soft_faults)
		mmu_fault(check->worker, address, access->writes, what);
	if (host && !access->writes)
		check_page(check, address, host, what, check->worker->insn);
}

static void check_device_access(struct check *check, const struct memory_access *access)
{
	bool is_dense = !(access->element_mask & (access->element_mask + 1));
	uint64_t page_B = check->checker->host_page_B, previous = 0;

	foreach_bit(i, access->element_mask ? access->lanes : 0) {
		uint64_t address = access->addresses[i];

		/* A page is looked at once for a run of lanes. */
		if ((address | (page_B - 1)) == previous &&
		    previous - address >= access->size_B - 1)
			continue;
		previous = address | (page_B - 1);
		check->worker->lane = i;
		if (is_dense && address % MODEL_PAGE_B + access->size_B <= MODEL_PAGE_B)
			check_device_bytes(check, access, address);
		else
			foreach_bit(c, access->element_mask)
				check_device_bytes(check, access, address + c * access->element_B);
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

	if ((size_t)offset_B + access->size_B > memory_B) {
		if (is_stack || !access->writes)
			check_breach(check, RULE_OUT_OF_BOUNDS,
				     "offset %u is past the %zu bytes of %s", offset_B, memory_B,
				     name);
		return;
	}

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

/* A compiler may hoist a load out of the test of its index, but never a store. */
VECTORISED void check_workgroup_store(struct check *check, const struct wave *wave,
				      const struct memory_access *access)
{
	uint32_t past =
		access->lanes & lanes_where(i, (uint64_t)access->offsets_B[i] + access->size_B >
						       wave->local_memory_B);

	if (likely(!past))
		return;
	check->worker->lane = __builtin_ctz(past);
	check_breach(check, RULE_WORKGROUP_MEMORY,
		     "a store at offset %u passes the workgroup's %u bytes",
		     access->offsets_B[check->worker->lane], wave->local_memory_B);
	check->worker->lane = NO_LANE;
}

/* Does check_private_lane()'s work for whole words of workgroup memory. Gives the lanes left. */
static VECTORISED uint32_t pass_workgroup_words(struct check *check, const struct wave *wave,
						const struct memory_access *access)
{
	uint32_t lanes = access->lanes, size_B = access->size_B;

	if (access->space != SPACE_WORKGROUP || wave->tile.width ||
	    access->element_B != sizeof(uint32_t) || size_B > wave->local_memory_B ||
	    access->element_mask & (access->element_mask + 1) || access->reads == access->writes)
		return lanes;

	const uint32_t *offsets_B = access->offsets_B;
	uint32_t last_B = wave->local_memory_B - size_B;
	uint32_t left = lanes & lanes_where(i, offsets_B[i] > last_B), inside = lanes & ~left;

	for (uint32_t at_B = 0; at_B < size_B; at_B += sizeof(uint32_t)) {
		bool *flags = check->local_written + at_B;
		lane_bits words;

		if (access->writes) {
			foreach_bit(i, inside)
				memset(flags + offsets_B[i], true, sizeof(uint32_t));
			continue;
		}
		foreach_lane(i)
			memcpy(&words[i], flags + MIN(offsets_B[i], last_B), sizeof(words[i]));
		left |= inside & lanes_where(i, !words[i]);
	}
	return left;
}

void check_access(struct check *check, struct wave *wave, const struct memory_access *access)
{
	if (access->space == SPACE_DEVICE) {
		check_device_access(check, access);
	} else {
		foreach_bit(i, pass_workgroup_words(check, wave, access)) {
			check->worker->lane = i;
			check_private_lane(check, wave, access, i);
		}
	}
	check->worker->lane = NO_LANE;
}

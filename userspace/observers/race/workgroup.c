// SPDX-License-Identifier: MIT
/*
 * Races in workgroup memory. From one barrier to the next, which is a phase, the model runs each
 * SIMD group in turn. So an access races if an earlier group of the phase touched its bytes.
 *
 * Accesses are only logged at first. Those of earlier groups become bitmaps when a later access
 * could race with them, which a stamp on each stored word mostly rules out. A phase in which every
 * group can only load from workgroup memory is *quiet*, and its accesses are not even taken.
 */
#include <stdio.h>

#include "observers/check/check.h"
#include "util/alloc.h"

/* After this many in a phase, an access is logged only if it is the first of those to some byte. */
#define PLAIN_ENTRIES 1024

#define LINE_B 64
#define LINES (LOCAL_MEMORY_B / LINE_B + 2)

enum role {
	LOADS,
	STORES,
	ATOMICS,
	ROLES
};

struct entry {
	const struct insn *insn;
	unsigned group;
	uint32_t lanes;
	uint64_t bytes;
	uint32_t offsets_B[LANES];
};

struct phase {
	const struct insn *last_load; /* of which threads_value_is_stored() said no */

	/* For each word, the phase and the first group that stored to it. They may wrap. */
	uint16_t stamps[LOCAL_MEMORY_B / sizeof(uint32_t)];

	struct log {
		VEC(struct entry) entries;
		unsigned mapped; /* how many of them are in `lines` */
		uint64_t lines[LINES];
		uint64_t late_lines[LINES]; /* the bytes of the entries after the plain ones */
	} logs[ROLES];
};

static const bool is_loud[ISA_OP_COUNT] = {
	[ISA_OP_DEVICE_LOAD] = true, [ISA_OP_DEVICE_STORE] = true,  [ISA_OP_DEVICE_ATOMIC] = true,
	[ISA_OP_LOCAL_STORE] = true, [ISA_OP_LOCAL_ATOMIC] = true,  [ISA_OP_STACK_LOAD] = true,
	[ISA_OP_STACK_STORE] = true, [ISA_OP_STOP] = true,          [ISA_OP_TRAP] = true,
	[ISA_OP_RET] = true,         [ISA_OP_CALL_INDIRECT] = true, [ISA_OP_JMP_DOORBELL] = true,
};

/* Whether no path to the next barrier can end the wave, or make any access but a workgroup load. */
static bool search_phase(const struct insn *start)
{
	const struct program *program = start->program;
	bool *seen = xcalloc(program->insn_count, sizeof(bool)), is_quiet = true;
	VEC(const struct insn *) paths = { 0 };

	for (vec_push(&paths, start); paths.count && is_quiet;) {
		const struct insn *insn = paths.items[--paths.count];

		for (; is_quiet && !seen[insn - program->insns] && insn->isa.op != ISA_OP_BARRIER;
		     insn++) {
			seen[insn - program->insns] = true;
			if (insn->target)
				vec_push(&paths, insn->target);
			is_quiet = !is_loud[insn->isa.op];
		}
	}
	vec_free(&paths);
	free(seen);
	return is_quiet;
}

static bool is_quiet_from(struct race_worker *race, const struct insn *start)
{
	__auto_type known = &race->phase_starts[start->pc / 2 % ARRAY_SIZE(race->phase_starts)];

	if (known->insn != start) {
		known->insn = start;
		known->is_quiet = search_phase(start);
	}
	return known->is_quiet;
}

/* A tiled kernel spends most of its time in quiet phases. Each ends at a barrier, which comes here.
 */
void workgroup_look_ahead(struct check *check, uint32_t waiting)
{
	struct worker *worker = check->worker;
	bool is_quiet = true;

	/* A strict rule or another observer wants every access. */
	if (check->checker->events & BIT(EVENT_ACCESS) || worker->model->takers[EVENT_ACCESS][1])
		return;
	foreach_bit(i, waiting)
		is_quiet &= is_quiet_from(&check->race, worker->waves[i]->resume);
	worker_set_observed(worker, BIT(EVENT_ACCESS), !is_quiet);
}

void workgroup_begin_phase(struct check *check)
{
	check->race.phase++;
	for (enum role role = 0; check->race.local && role < ROLES; role++) {
		struct log *log = &check->race.local->logs[role];

		log->entries.count = log->mapped = 0;
	}
}

void workgroup_free(struct phase *phase)
{
	for (enum role role = 0; phase && role < ROLES; role++)
		vec_free(&phase->logs[role].entries);
	free(phase);
}

/* Of `bytes` at an offset, those in the line after the offset's. */
static uint64_t overflow(uint64_t bytes, uint32_t offset_B)
{
	return bytes >> 1 >> (LINE_B - 1 - offset_B % LINE_B);
}

static void map_earlier_groups(struct log *log, const struct wave *wave)
{
	for (; log->mapped < log->entries.count &&
	       log->entries.items[log->mapped].group != wave->simd_group;
	     log->mapped++) {
		const struct entry *entry = &log->entries.items[log->mapped];

		if (!log->mapped)
			memset(log->lines, 0,
			       (wave->local_memory_B / LINE_B + 2) * sizeof(uint64_t));
		foreach_bit(i, entry->lanes) {
			uint32_t offset_B = entry->offsets_B[i];

			log->lines[offset_B / LINE_B] |= entry->bytes << offset_B % LINE_B;
			log->lines[offset_B / LINE_B + 1] |= overflow(entry->bytes, offset_B);
		}
	}
}

static bool covers(const struct entry *entry, unsigned lane, uint32_t offset_B)
{
	offset_B -= entry->offsets_B[lane];
	return offset_B < LINE_B && entry->bytes >> offset_B & 1;
}

static bool is_only_tested(struct check *check, const struct insn *insn)
{
	struct phase *phase = check->race.local;

	if (insn->isa.op == ISA_OP_LOCAL_LOAD && insn != phase->last_load &&
	    !threads_value_is_stored(check, insn))
		phase->last_load = insn;
	return insn == phase->last_load;
}

static const char *describe(const struct entry *entry, unsigned lane, char text[FOOTPRINT_TEXT_B])
{
	enum isa_op op = entry->insn->isa.op;

	snprintf(text, FOOTPRINT_TEXT_B, "the %s at PC %#llx by thread %u of the workgroup",
		 op == ISA_OP_LOCAL_LOAD  ? "load" :
		 op == ISA_OP_LOCAL_STORE ? "store" :
					    "atomic",
		 (unsigned long long)entry->insn->pc, entry->group * LANES + lane);
	return text;
}

static void report(struct check *check, const struct log *log, unsigned lane, uint32_t offset_B)
{
	char text[FOOTPRINT_TEXT_B];

	for (const struct entry *entry = log->entries.items;
	     entry < log->entries.items + log->mapped; entry++) {
		/* Threads that find something may all store it, if any of their answers will do. */
		foreach_bit(i, entry->insn == check->worker->insn ? 0 : entry->lanes) {
			if (!covers(entry, i, offset_B) || is_only_tested(check, entry->insn))
				continue;
			check->worker->lane = lane;
			check_breach_with(
				check, RULE_WORKGROUP_RACE, 0, describe(entry, i, text),
				"no barrier between two SIMD groups' uses of offset %u of workgroup memory",
				offset_B);
			check->worker->lane = NO_LANE;
			return;
		}
	}
}

static bool changes_nothing(const struct wave *wave, const struct memory_access *access,
			    unsigned lane)
{
	const uint8_t *memory = wave->worker->local_memory + access->offsets_B[lane];

	foreach_bit(c, access->element_mask) {
		if (memcmp(memory + c * access->element_B, &access->stored[c][lane],
			   access->element_B) != 0)
			return false;
	}
	return true;
}

static void check_against(struct check *check, const struct wave *wave,
			  const struct memory_access *access, uint32_t lanes, enum role role)
{
	struct log *log = &check->race.local->logs[role];
	uint64_t bytes = access_bytes(access);

	map_earlier_groups(log, wave);
	foreach_bit(i, log->mapped ? lanes : 0) {
		uint32_t offset_B = access->offsets_B[i], shift = offset_B % LINE_B;
		uint64_t *line = &log->lines[offset_B / LINE_B];
		uint64_t shared = (line[0] >> shift | line[1] << 1 << (LINE_B - 1 - shift)) & bytes;

		if (likely(!shared))
			continue;
		if (!access->stored || !changes_nothing(wave, access, i)) {
			if (!is_only_tested(check, check->worker->insn))
				report(check, log, i, offset_B + __builtin_ctzll(shared));
			return;
		}

		/* Having stored the same value, this group may load it too. */
		if (role == STORES) {
			line[0] &= ~(bytes << shift);
			line[1] &= ~overflow(bytes, offset_B);
		}
	}
}

/* Whether an earlier group may have stored to a word that the lanes touch. Stamps those of a store.
 */
INLINE bool meets_store(struct check *check, const struct wave *wave,
			const struct memory_access *access, uint32_t lanes, bool stores)
{
	uint16_t *stamps = check->race.local->stamps;
	uint16_t first = check->race.phase * WORKER_WAVES, group = wave->simd_group;
	uint32_t last_B = access->size_B - 1;
	bool meets = false;

	foreach_bit(i, lanes) {
		uint32_t word = access->offsets_B[i] / sizeof(uint32_t);
		uint32_t last = (access->offsets_B[i] + last_B) / sizeof(uint32_t);

		do {
			if (unlikely((uint16_t)(stamps[word] - first) < group))
				meets = true;
			else if (stores)
				stamps[word] = first + group;
		} while (word++ < last);
	}
	return meets;
}

static bool adds_late_bytes(struct log *log, const struct wave *wave,
			    const struct memory_access *access, uint32_t lanes)
{
	uint64_t bytes = access_bytes(access), added = 0;

	if (log->entries.count == PLAIN_ENTRIES)
		memset(log->late_lines, 0, (wave->local_memory_B / LINE_B + 2) * sizeof(uint64_t));
	foreach_bit(i, lanes) {
		uint32_t offset_B = access->offsets_B[i];
		uint64_t *line = &log->late_lines[offset_B / LINE_B];
		uint64_t first = bytes << offset_B % LINE_B, second = overflow(bytes, offset_B);

		added |= (first & ~line[0]) | (second & ~line[1]);
		line[0] |= first;
		line[1] |= second;
	}
	return added;
}

VECTORISED void workgroup_access(struct check *check, const struct wave *wave,
				 const struct memory_access *access)
{
	const struct insn *insn = check->worker->insn;
	enum role own = access_is_atomic(insn) ? ATOMICS : access->writes ? STORES : LOADS;
	uint32_t lanes =
		access->lanes & lanes_where(i, (uint64_t)access->offsets_B[i] + access->size_B <=
						       wave->local_memory_B);
	struct phase *phase = check->race.local;

	if (!phase) {
		phase = check->race.local = xreallocarray(NULL, 1, sizeof(*phase));
		phase->last_load = NULL;
		memset(phase->stamps, 0, sizeof(phase->stamps));
		for (enum role role = 0; role < ROLES; role++)
			memset(&phase->logs[role], 0, offsetof(struct log, lines));
	}

	bool meets = own == STORES ? meets_store(check, wave, access, lanes, true) :
				     phase->logs[STORES].entries.count &&
					     meets_store(check, wave, access, lanes, false);

	for (enum role role = 0; role < ROLES; role++) {
		if (phase->logs[role].entries.count && (role == STORES ? meets : role != own))
			check_against(check, wave, access, lanes, role);
	}

	struct log *log = &phase->logs[own];

	if (log->entries.count >= PLAIN_ENTRIES && !adds_late_bytes(log, wave, access, lanes))
		return;

	struct entry *entry =
		vec_reserve(&log->entries, log->entries.count + 1) + log->entries.count;

	log->entries.count++;
	entry->insn = insn;
	entry->group = wave->simd_group;
	entry->lanes = lanes;
	entry->bytes = access_bytes(access);
	memcpy(entry->offsets_B, access->offsets_B, sizeof(entry->offsets_B));
}

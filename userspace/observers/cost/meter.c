// SPDX-License-Identifier: MIT
/*
 * Follows one worker's SIMD groups. Each has a clock, which runs as if the group were alone on its
 * core: by the schedule's ticks, and further at a jump, a `wait` or a barrier.
 *
 * Memory moves in lines of 64 bytes. Loads pass through a small L1 cache; stores, atomics and the
 * stack go to the L2 cache (assumed). Which group is the first to want a line from DRAM depends on
 * the host's threads, so the lines are only marked here, and estimate.c shares their cost out.
 */
#include "observers/cost/demand.h"

#define BANKS 32
#define SECTOR_B 32
#define LEAST_SECTORS 4 /* an atomic instruction costs as much as these (PS shared-memory-sync) */
#define LINES_PER_ENTRY 64

static bool is_later(struct span a, struct span b)
{
	return a.ticks > b.ticks || (a.ticks == b.ticks && a.misses > b.misses);
}

static void span_add(struct span *total, struct span part)
{
	total->ticks += part.ticks;
	total->misses += part.misses;
}

void demand_add(struct demand *total, const struct demand *part)
{
	for (unsigned unit = 0; unit < CORE_UNITS; unit++)
		total->units[unit] += part->units[unit];
	total->groups += part->groups;
	total->workgroups += part->workgroups;
	span_add(&total->all_groups, part->all_groups);
	span_add(&total->preshaders, part->preshaders);
	if (is_later(part->longest_group, total->longest_group))
		total->longest_group = part->longest_group;
	total->missed_lines += part->missed_lines;
	total->streamed_B += part->streamed_B;
	total->primitives += part->primitives;
	total->instances += part->instances;
	total->output_words += part->output_words;
}

void meter_empty_cache(struct meter *meter)
{
	meter->l1_lines = CLAMP(meter->figures->l1_kib * 1024 / LINE_B, 1, MAX_L1_LINES);
	memset(meter->l1, 0, meter->l1_lines * sizeof(*meter->l1));
}

void meter_run(struct meter *meter, const struct wave *wave)
{
	meter->clock = &meter->clocks[wave->index];
	if (!wave->instructions)
		*meter->clock = (struct group_clock){ .lanes = __builtin_popcount(wave->present) };
}

static void stall(struct meter *meter, struct group_clock *clock, uint64_t ticks)
{
	clock->now.ticks += ticks;
	meter->counts[clock->last - meter->insns].stall_ticks += ticks;
}

static void wait_until(struct meter *meter, struct group_clock *clock, struct span time)
{
	stall(meter, clock, MAX(time.ticks, clock->now.ticks) - clock->now.ticks);
	clock->now.misses = MAX(clock->now.misses, time.misses);
}

void meter_instruction(struct meter *meter, const struct insn *insn)
{
	size_t index = insn - meter->insns;
	const struct insn_cost *cost = &meter->costs[index];
	struct group_clock *clock = meter->clock;

	if (unlikely(clock->last && insn != clock->last + 1))
		stall(meter, clock, to_ticks(meter->figures->jump_latency));
	clock->last = insn;
	clock->now.ticks += cost->ticks;
	meter->counts[index].count++;
	for (unsigned unit = 0; unit < STATIC_UNITS; unit++)
		meter->demand.units[unit] += cost->units[unit];
	if (unlikely(insn->isa.op == ISA_OP_WAIT))
		wait_until(meter, clock, clock->ready[insn->isa.slot % WAIT_SLOTS]);
}

/* Loads that are in flight together share one wait for DRAM. */
static void expect(struct meter *meter, const struct insn *insn, double cycles, bool missed)
{
	const struct span now = meter->clock->now;
	struct span *ready = &meter->clock->ready[insn->isa.slot % WAIT_SLOTS];

	ready->ticks = MAX(ready->ticks, now.ticks + to_ticks(cycles));
	ready->misses = MAX(ready->misses, now.misses + missed);
}

static void use(struct meter *meter, enum cost_bound unit, double cycles)
{
	meter->demand.units[unit] += to_ticks(cycles);
}

/* The distinct values among those added, and how often each came. */
struct distinct {
	uint64_t values[2 * LANES];
	uint8_t uses[2 * LANES];
	unsigned count;
	uint64_t greatest;
};

INLINE void distinct_add(struct distinct *set, uint64_t value)
{
	/* Most accesses rise from lane to lane. */
	unsigned at = value > set->greatest ? 0 : set->count;

	while (at > 0 && set->values[at - 1] != value)
		at--;
	if (at > 0) {
		set->uses[at - 1]++;
		return;
	}
	set->greatest = MAX(set->greatest, value);
	set->values[set->count] = value;
	set->uses[set->count++] = 1;
}

/* The pieces of `piece_B` bytes in which the lanes' ranges start or end. */
INLINE void find_pieces(struct distinct *set, const uint64_t *addresses, uint32_t lanes,
			unsigned size_B, unsigned piece_B)
{
	set->count = set->greatest = 0;
	foreach_bit(i, lanes) {
		uint64_t first = addresses[i] / piece_B,
			 last = (addresses[i] + size_B - 1) / piece_B;

		distinct_add(set, first);
		if (last != first)
			distinct_add(set, last);
	}
}

static void reach_l2(struct meter *meter, uint64_t line, bool writes)
{
	*tally_at(&meter->traffic->lines, line / LINES_PER_ENTRY * 2 + writes) |=
		BIT(line % LINES_PER_ENTRY);
	meter->demand.missed_lines++;
	use(meter, COST_L2, meter->figures->l2_cycles);
}

/* Gives whether any line was missing. */
static bool read_lines(struct meter *meter, const struct distinct *lines)
{
	bool missed = false;

	for (const uint64_t *line = lines->values; line < lines->values + lines->count; line++) {
		/* The higher bits keep arrays that are a power of two apart in other sets. */
		uint64_t *set = &meter->l1[(uint32_t)(*line + *line / 131 * 17) % meter->l1_lines];

		if (*set == *line + 1)
			continue;
		*set = *line + 1;
		reach_l2(meter, *line, false);
		missed = true;
	}
	return missed;
}

static void device_atomic(struct meter *meter, const struct insn *insn,
			  const struct memory_access *access)
{
	const struct cost_figures *f = meter->figures;
	struct distinct pieces, words;

	find_pieces(&pieces, access->addresses, access->lanes, 1, SECTOR_B);
	use(meter, COST_ATOMICS, MAX(pieces.count, LEAST_SECTORS) * f->atomic_cycles);

	/* Lanes on different words of a line go together, and those on one word take turns. */
	find_pieces(&pieces, access->addresses, access->lanes, 1, LINE_B);
	find_pieces(&words, access->addresses, access->lanes, 1, sizeof(uint32_t));
	for (const uint64_t *line = pieces.values; line < pieces.values + pieces.count; line++) {
		unsigned turns = 0;

		for (unsigned i = 0; i < words.count; i++)
			if (words.values[i] * sizeof(uint32_t) / LINE_B == *line)
				turns = MAX(turns, words.uses[i]);
		*tally_at(&meter->traffic->atomics, *line) += turns;
		reach_l2(meter, *line, true);
	}
	if (access->reads)
		expect(meter, insn, f->l2_latency, true);
}

static void device_access(struct meter *meter, const struct insn *insn,
			  const struct memory_access *access)
{
	const struct cost_figures *f = meter->figures;
	struct distinct lines;

	find_pieces(&lines, access->addresses, access->lanes, access->size_B, LINE_B);

	/* Even a single line takes the time of two. */
	double cycles =
		MAX(lines.count, 2) * (access->writes ? f->l1_store_cycles : f->l1_load_cycles);

	use(meter, COST_L1, cycles);
	if (access->writes) {
		for (unsigned i = 0; i < lines.count; i++)
			reach_l2(meter, lines.values[i], true);
	} else {
		bool missed = read_lines(meter, &lines);

		expect(meter, insn, cycles + (missed ? f->l2_latency : f->l1_latency), missed);
	}
}

static void local_access(struct meter *meter, const struct insn *insn,
			 const struct memory_access *access)
{
	unsigned busiest = 0, banks[BANKS] = { 0 };
	struct distinct starts;

	starts.count = starts.greatest = 0;
	foreach_bit(i, access->lanes)
		distinct_add(&starts, access->offsets_B[i] / sizeof(uint32_t));
	for (unsigned i = 0; i < starts.count; i++) {
		for (unsigned w = 0; w < DIV_ROUND_UP(access->size_B, sizeof(uint32_t)); w++) {
			unsigned *bank = &banks[(starts.values[i] + w) % BANKS];

			*bank += insn->isa.op == ISA_OP_LOCAL_ATOMIC ? starts.uses[i] : 1;
			busiest = MAX(busiest, *bank);
		}
	}
	use(meter, COST_LOCAL, busiest * meter->figures->local_cycles);
	stall(meter, meter->clock, to_ticks((busiest - 1) * meter->figures->local_cycles));
}

/* Assumed: the lanes' stacks are interleaved by words, so that one offset takes two lines. */
static void stack_access(struct meter *meter, const struct insn *insn,
			 const struct memory_access *access)
{
	const unsigned lanes_per_line = LINE_B / sizeof(uint32_t);
	struct distinct starts;

	starts.count = starts.greatest = 0;
	foreach_bit(i, access->lanes)
		distinct_add(&starts, (uint64_t)access->offsets_B[i] * LANES + i / lanes_per_line);

	size_t words = starts.count * DIV_ROUND_UP(access->size_B, sizeof(uint32_t));

	use(meter, COST_L2, words * meter->figures->l2_cycles);
	if (access->reads)
		expect(meter, insn, meter->figures->l2_latency, false);
}

void meter_access(struct meter *meter, const struct insn *insn, const struct memory_access *access)
{
	if (!access->lanes || !access->size_B)
		return;
	if (access->space == SPACE_WORKGROUP)
		local_access(meter, insn, access);
	else if (access->space == SPACE_STACK)
		stack_access(meter, insn, access);
	else if (insn->isa.op == ISA_OP_DEVICE_ATOMIC)
		device_atomic(meter, insn, access);
	else
		device_access(meter, insn, access);
}

void meter_transfer(struct meter *meter, const struct insn *insn,
		    const struct unit_transfer *transfer)
{
	const struct cost_figures *f = meter->figures;
	struct distinct lines;

	if (transfer->unit != UNIT_TEXTURE || !insn || transfer->size_B > LINE_B) {
		meter->demand.streamed_B += transfer->size_B * __builtin_popcount(transfer->lanes);
		return;
	}
	find_pieces(&lines, transfer->addresses, transfer->lanes, transfer->size_B, LINE_B);

	bool missed = read_lines(meter, &lines);

	expect(meter, insn, f->texture_latency + (missed ? f->l2_latency - f->l1_latency : 0),
	       missed);
}

void meter_barrier(struct meter *meter, uint32_t waiting)
{
	struct span last = { 0 };

	foreach_bit(i, waiting) {
		last.ticks = MAX(last.ticks, meter->clocks[i].now.ticks);
		last.misses = MAX(last.misses, meter->clocks[i].now.misses);
	}
	last.ticks += to_ticks(meter->figures->sync_latency);
	foreach_bit(i, waiting)
		wait_until(meter, &meter->clocks[i], last);
}

void meter_end(struct meter *meter, const struct wave *wave)
{
	struct demand *demand = &meter->demand;
	struct span time = meter->clock->now;

	if (wave->preshaded) {
		span_add(&demand->preshaders, time);
		return;
	}
	demand->groups++;
	span_add(&demand->all_groups, time);
	if (is_later(time, demand->longest_group))
		demand->longest_group = time;
	if (wave->vertices)
		demand->output_words += (uint64_t)wave->vertex_words * meter->clock->lanes;
}

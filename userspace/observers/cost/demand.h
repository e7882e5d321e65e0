/* SPDX-License-Identifier: MIT */
/*
 * The cost model's parts. While a job runs, each worker's meter adds up what its SIMD groups demand
 * of the chip: schedule.c knows the cost of each instruction, and meter.c follows the groups and
 * their memory. estimate.c then turns the demands into time, and observer.c joins the three.
 *
 * Demands are integers, and are only added or compared, so the order of the workers cannot matter.
 */
#pragma once

#include <math.h>

#include "model/core/wave.h"
#include "observers/cost.h"

#define LINE_B 64
#define TICKS_PER_CYCLE 64

#define STATIC_UNITS (COST_TEXTURE + 1) /* an instruction's use of these is always the same */
#define CORE_UNITS (COST_TILES + 1)

static inline uint64_t to_ticks(double cycles)
{
	return llround(cycles * TICKS_PER_CYCLE);
}

struct demand {
	uint64_t units[CORE_UNITS]; /* the ticks for which they are held, summed over the cores */
	uint64_t groups, workgroups;

	/*
	 * How long the SIMD groups would take, each alone on a core, if the L2 cache held all data.
	 * Each wait for a line that the L1 cache lacked may take longer, so those are counted.
	 */
	struct span {
		uint64_t ticks, misses;
	} all_groups, longest_group, preshaders;

	uint64_t missed_lines; /* that were read from the L2 cache, or written to it */
	uint64_t streamed_B;   /* indices and tiles, which pass once */
	uint64_t primitives, instances, output_words;
};

void demand_add(struct demand *total, const struct demand *part);

/* schedule.c */
struct insn_cost {
	uint32_t units[STATIC_UNITS];
	uint32_t ticks; /* from the last instruction's issue to the end of this one's */
	uint32_t interval;
};

/* Fills in an entry for each of the program's instructions. */
void schedule_program(const struct cost_figures *figures, const struct program *program,
		      struct insn_cost *costs);

/* tally.c: a hash table of numbers that are not zero. All zeros is an empty one. */
struct tally {
	struct tally_entry {
		uint64_t key, value;
	} * entries;
	size_t count, capacity;
	uint64_t overflow; /* stands for every new key once it is full */
};

/* Gives the key's value, which is 0 if it is new, and must then be set. */
uint64_t *tally_at(struct tally *tally, uint64_t key);
uint64_t tally_get(const struct tally *tally, uint64_t key);
void tally_free(struct tally *tally);

#define tally_foreach(entry, tally)                                                                \
	for (struct tally_entry *entry = (tally)->entries;                                         \
	     entry && entry < (tally)->entries + (tally)->capacity; entry++)                       \
		if (entry->value)

/* What a dispatch, or all of one half of a render, has touched. */
struct traffic {
	struct tally lines;   /* for 64 lines, and for reads or writes, a bit for each line */
	struct tally atomics; /* for a line, the operations on it that could not be combined */
};

/* meter.c */
struct line_counts {
	uint64_t count, stall_ticks;
};

#define WAIT_SLOTS 2
#define MAX_L1_LINES 1024

/* One worker's. Its owner sets the first four members, and takes what the next two gather. */
struct meter {
	const struct cost_figures *figures;
	const struct insn *insns;
	const struct insn_cost *costs;
	struct line_counts *counts;

	struct demand demand;
	struct traffic *traffic;

	struct group_clock {
		struct span now, ready[WAIT_SLOTS];
		const struct insn *last;
		unsigned lanes;
	} clocks[WORKER_WAVES], *clock;
	uint64_t l1[MAX_L1_LINES]; /* the line in each set, plus one */
	unsigned l1_lines;
};

/* Each workgroup, tile or group of vertices starts with an empty L1 cache. */
void meter_empty_cache(struct meter *meter);
void meter_run(struct meter *meter, const struct wave *wave);
void meter_instruction(struct meter *meter, const struct insn *insn);
void meter_access(struct meter *meter, const struct insn *insn, const struct memory_access *access);
void meter_transfer(struct meter *meter, const struct insn *insn,
		    const struct unit_transfer *transfer);
void meter_barrier(struct meter *meter, uint32_t waiting);
void meter_end(struct meter *meter, const struct wave *wave);

/* estimate.c */
struct traffic_totals {
	uint64_t lines;     /* distinct ones; a line that is read and written counts twice */
	uint64_t new_lines; /* those that the command had not touched before */
	uint64_t hottest;   /* the most atomic operations that one line must take in turn */
};

enum barrier_kind {
	BARRIER_NONE,
	BARRIER_WEAK,
	BARRIER_FULL,
};

/* A dispatch, or one half of a draw. */
struct work {
	struct cost_work result;
	struct demand demand;
	unsigned register_halves, local_B;
	bool is_bare; /* a draw's Index List directly follows another */

	/* Of a dispatch. */
	struct traffic_totals traffic;
	enum barrier_kind barrier; /* the strongest between it and the next */
};

struct command {
	VEC(struct work) works;
	uint64_t lines; /* distinct, as above */

	/* Of a render. */
	struct traffic_totals traffic[MODEL_STAGE_FRAGMENT + 1];
	struct demand tiles;                /* what they need without any draw */
	uint64_t heaviest_tile[CORE_UNITS]; /* the most ticks that any one needs of each unit */
};

/* These set each work's result, and the phases of `result`. */
void estimate_compute(const struct cost_figures *figures, struct command *command,
		      struct cost_command *result);
void estimate_render(const struct cost_figures *figures, struct command *command,
		     struct cost_command *result);

// SPDX-License-Identifier: MIT
/* Counts what each dispatch, and each half of each draw, has cost. */
#include "model/core/wave.h"
#include "observers/observers.h"
#include "util/tree.h"

/*
 * Published measurements differ: metal-benchmarks has lines of 128 bytes on an M1 Max, and
 * Apple-M2-Playground of 64 on an M2 Max.
 */
#define LINE_B 128

struct block_work {
	uint64_t serial;            /* of its block */
	struct model_work works[2]; /* a dispatch; or a draw's vertices, and its fragments */
};

struct stats {
	struct observer observer;
	void (*report)(void *context, const struct model_work *work);
	void *context;
	VEC(struct block_work) entries;                /* in stream order; those not yet reported */
	struct model_work accesses[MODEL_MAX_WORKERS]; /* since each worker last ended a wave */
};

static int compare_serial(const void *serial, const void *entry)
{
	return COMPARE(*(const uint64_t *)serial, ((const struct block_work *)entry)->serial);
}

/* NULL for helper programs and tile programs, which belong to no dispatch or draw. */
static struct model_work *find_work(struct stats *stats, const struct worker *worker,
				    const struct shader *shader)
{
	if (!worker->site.serial || shader->stage == MODEL_STAGE_TILE)
		return NULL;

	struct block_work *entry = bsearch(&worker->site.serial, stats->entries.items,
					   stats->entries.count, sizeof(*entry), compare_serial);

	return &entry->works[shader->stage == MODEL_STAGE_FRAGMENT];
}

static void count_access(struct model_work *work, const struct insn *insn,
			 const struct memory_access *access)
{
	uint64_t lines[2 * LANES];
	unsigned count = 0;

	foreach_bit(i, access->lanes) {
		for (unsigned end = 0; end < 2; end++) {
			uint64_t line =
				(access->addresses[i] + end * (access->size_B - 1)) / LINE_B;
			unsigned at = count;

			while (at > 0 && lines[at - 1] != line)
				at--;
			if (at == 0)
				lines[count++] = line;
		}
	}
	work->memory_transactions += count;
	if (insn->isa.op == ISA_OP_DEVICE_STORE)
		work->stored_B += (uint64_t)access->element_B * __builtin_popcount(access->lanes) *
				  __builtin_popcount(access->element_mask);
}

/* Several workers add to one total. */
static void count_wave(struct model_work *total, const struct wave *wave,
		       const struct model_work *accesses)
{
	uint64_t longest = __atomic_load_n(&total->longest_group, __ATOMIC_RELAXED);

	__atomic_fetch_add(&total->simd_groups, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&total->instructions, wave->instructions, __ATOMIC_RELAXED);
	__atomic_fetch_add(&total->active_lanes, wave->lane_instructions, __ATOMIC_RELAXED);
	__atomic_fetch_add(&total->memory_transactions, accesses->memory_transactions,
			   __ATOMIC_RELAXED);
	__atomic_fetch_add(&total->stored_B, accesses->stored_B, __ATOMIC_RELAXED);
	while (longest < wave->instructions &&
	       !__atomic_compare_exchange_n(&total->longest_group, &longest, wave->instructions,
					    true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static void notify(struct observer *observer, const struct event *event)
{
	struct stats *stats = (struct stats *)observer;
	const struct worker *worker = event->worker;
	struct model_work *accesses = &stats->accesses[worker->index], *work;
	bool is_compute = worker->job->compute;

	switch (event->kind) {
	case EVENT_BLOCK:
		if (event->stream->block == BLOCK_LAUNCH ||
		    event->stream->block == BLOCK_INDEX_LIST)
			vec_push(&stats->entries,
				 (struct block_work){
					 worker->site.serial,
					 { { is_compute ? MODEL_STAGE_COMPUTE : MODEL_STAGE_VERTEX,
					     .stream_address = worker->site.address },
					   { MODEL_STAGE_FRAGMENT,
					     .stream_address = worker->site.address } } });
		break;
	case EVENT_ACCESS:
		if (event->access->space == SPACE_DEVICE)
			count_access(accesses, worker->insn, event->access);
		break;
	case EVENT_WAVE_END:
		if ((work = find_work(stats, worker, event->wave->shader)))
			count_wave(work, event->wave, accesses);
		*accesses = (struct model_work){ 0 };
		break;
	case EVENT_LAUNCH_END:
	case EVENT_JOB_END:
		vec_foreach(entry, &stats->entries)
			for (unsigned i = 0; i < (is_compute ? 1 : 2); i++)
				stats->report(stats->context, &entry->works[i]);
		stats->entries.count = 0;
		break;
	case EVENT_FAULT: /* what was cut short has no true counts */
		stats->entries.count = 0;
		memset(stats->accesses, 0, sizeof(stats->accesses));
		break;
	default: /* a launch, a draw or a tile's shader */
		if ((work = find_work(stats, worker, event->shader)))
			work->registers = event->shader->register_halves;
	}
}

static void release(struct observer *observer)
{
	vec_free(&((struct stats *)observer)->entries);
}

struct observer *stats_create(void (*report)(void *context, const struct model_work *work),
			      void *context)
{
	uint64_t events = BIT(EVENT_BLOCK) | BIT(EVENT_ACCESS) | BIT(EVENT_WAVE_END) |
			  BIT(EVENT_LAUNCH_END) | BIT(EVENT_JOB_END) | BIT(EVENT_FAULT) |
			  BIT(EVENT_LAUNCH) | BIT(EVENT_DRAW) | BIT(EVENT_TILE_SHADER);

	return observer_new(struct stats, { events, notify, release }, report, .context = context);
}

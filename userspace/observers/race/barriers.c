// SPDX-License-Identifier: MIT
/*
 * Which Barrier two blocks of one stream need between them. Little is known of the bits, so a mask
 * is accused only if it has no more bits than one that was seen to fail. Where several Barriers lie
 * between two blocks, their bits count together.
 *
 * Right: launch (stores x), Barrier 0x88, launch (loads x).
 * Wrong: launch (stores x), Barrier 0x1f, launch (loads x).
 * Open:  launch (stores x), Barrier 0x17f, launch (loads x).
 */
#include <inttypes.h>
#include <stdio.h>

#include "observers/check/check.h"
#include "shared/vagx_chip.h"

/* The bits of either Barrier, without `returns` and the block's type. */
#define BARRIER_BITS BIT_MASK(27)

/* Mesa found a G13D to need some of these after transform feedback (commit f66fc188861). */
#define VDM_G13D_BITS (BIT(4) | BIT(24) | BIT(26))

static const struct {
	uint32_t mask;
	enum hazard least; /* it leaves this hazard, and those after it */
} cdm_failures[] = {
	/* Measured on an M1 Max: dispatches still overlap. */
	{ 0x81, HAZARD_OVERLAP },
	{ 0x82, HAZARD_OVERLAP },
	{ 0x84, HAZARD_OVERLAP },
	{ BIT(17), HAZARD_OVERLAP },
	{ BIT(18), HAZARD_OVERLAP },
	{ BIT(19), HAZARD_OVERLAP },
	{ BIT(20), HAZARD_OVERLAP },

	/* Measured on an M1 Max and an M1 Ultra: they take turns, but a load gives stale data. */
	{ 0x1f, HAZARD_STALE },

	/* Mesa's blits were unreliable with this one (commit 2feea36b37a). */
	{ 0x160, HAZARD_STALE_IMAGE },
};

static bool is_too_weak(const struct model_job *job, uint32_t mask, enum hazard hazard)
{
	if (job->render)
		return !mask || (hazard != HAZARD_OVERLAP && !(mask & VDM_G13D_BITS) &&
				 vagx_chip_has(vagx_chip_find(job->chip), VAGX_WIDE_VDM_BARRIER));

	for (size_t i = 0; i < ARRAY_SIZE(cdm_failures); i++) {
		if (hazard >= cdm_failures[i].least && !(mask & ~cdm_failures[i].mask))
			return true;
	}
	return false;
}

static enum hazard hazard_of(enum access_kind first, enum access_kind second)
{
	if (first == ACCESS_PBE && second == ACCESS_TEXTURE)
		return HAZARD_STALE_IMAGE;
	return BIT(first) & ACCESS_WRITES && BIT(second) & (ACCESS_READS | BIT(ACCESS_ATOMIC)) ?
		       HAZARD_STALE :
		       HAZARD_OVERLAP;
}

void barriers_note_block(struct check *check, const struct stream *stream)
{
	struct race_job *job = &check->checker->race;
	const struct worker *worker = check->worker;
	bool any_lasts = false;

	job->stream = stream;
	if (stream->block == BLOCK_INDEX_LIST && !job->has_invalidated_usc)
		check_breach(check, RULE_STALE_USC_CACHE,
			     "a draw comes before any Barrier of its stream has invalidate_usc");
	if (stream->block != BLOCK_BARRIER)
		return;
	job->has_invalidated_usc |= !stream->is_compute && stream->vdm_barrier.invalidate_usc;
	if (job->last_settled != UINT64_MAX)
		return;

	for (unsigned i = 0; i < MIN(job->open_count, OPEN_BLOCKS); i++) {
		struct open_block *block = job->open[i];

		block->mask |= worker->site.word & BARRIER_BITS;
		for (enum hazard hazard = 0; hazard < HAZARDS; hazard++) {
			if (!block->settled[hazard] &&
			    !is_too_weak(worker->job, block->mask, hazard))
				block->settled[hazard] = worker->site.serial;
			any_lasts |= !block->settled[hazard];
		}
	}
	if (!any_lasts)
		job->last_settled = worker->site.serial;
}

static void open_block(struct check *check)
{
	struct race_job *job = &check->checker->race;
	const struct open_block block = { .serial = check->worker->site.serial,
					  .index = job->open_count++ };

	job->open[block.index % OPEN_BLOCKS] = worker_new(check->worker, block);
	job->last_open_serial = block.serial;
	job->last_settled = UINT64_MAX;
}

/* Nearly every launch has a whole barrier as its next word, and so needs no record of its own. */
void barriers_note_launch(struct check *check)
{
	struct g13_cdm_barrier barrier;
	uint32_t next = 0;

	mmu_try_read(check->worker, check->checker->race.stream->cursor.at, &next, sizeof(next));
	if (!g13_cdm_barrier_unpack(&next, &barrier) ||
	    is_too_weak(check->worker->job, next & BARRIER_BITS, HAZARD_STALE_IMAGE))
		open_block(check);
}

void barriers_note_draw(struct check *check, const struct shader *shader)
{
	if (shader->program->writes_memory)
		open_block(check);
}

bool barriers_leave_open(const struct check *check, const struct layer *layer,
			 enum access_kind kind)
{
	const struct open_block *block = layer->key.block;
	uint64_t serial = check->worker->site.serial;

	if (!block || block->serial >= serial ||
	    check->checker->race.open_count - block->index > OPEN_BLOCKS)
		return false;

	enum hazard hazard = hazard_of(layer->key.kind, kind);

	/* Words are fetched before their block starts, and APIs let the writes of draws race. */
	if (hazard == HAZARD_OVERLAP &&
	    (layer->key.kind == ACCESS_FETCH || check->worker->job->render))
		return false;

	/* A draw's vertices may be shaded after the stream has moved on. */
	return !block->settled[hazard] || block->settled[hazard] > serial;
}

void barriers_report(struct check *check, const struct layer *layer, enum access_kind kind,
		     uint64_t address, const char *what)
{
	const struct open_block *block = layer->key.block;
	const struct footprint *footprint = check->checker->race.footprint;
	const char *first = BIT(layer->key.kind) & ACCESS_WRITES ? "write" : "read";
	const char *second = BIT(kind) & ACCESS_WRITES ? "write" : "read";
	bool has_barrier = block->mask && !block->settled[hazard_of(layer->key.kind, kind)];
	enum rule_id id = access_are_stores(layer->key.kind, kind) ? RULE_CONFLICTING_STORES :
			  has_barrier                              ? RULE_WEAK_BARRIER :
								     RULE_MISSING_BARRIER;
	char lack[48] = "no barrier";

	if (has_barrier)
		snprintf(lack, sizeof(lack), "the Barrier's bits %#x are too few", block->mask);
	check_breach_with(check, id, address,
			  footprint_text(footprint, layer, address % MODEL_PAGE_B),
			  "%s between the %s of %#" PRIx64 " and this %s (%s)", lack, first,
			  address, second, what);
}

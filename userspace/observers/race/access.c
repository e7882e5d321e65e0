// SPDX-License-Identifier: MIT
/*
 * Records each access in the job's footprint, and finds those that race with an earlier block's or
 * another command's.
 *
 * The model has no caches, and runs one thing at a time. The hardware overlaps whatever barriers
 * and fences do not order, so the order in which the model ran two accesses plays no part here.
 *
 * A correct job seldom has anything to race with. Until it does, and unless the strict rules are
 * on, a scattered read is recorded by its first and last lanes alone. That can hide a race, but
 * cannot invent one.
 */
#include <inttypes.h>

#include "observers/check/check.h"

#define FEW_LANES 4
#define FLAG_VALUES 16

/* One access of one kind, as it is being recorded. */
struct visit {
	struct check *check;
	enum access_kind kind;
	const char *what; /* or NULL for the kind's name */
	uint64_t tag, era, block;
	const uint64_t *addresses; /* of a shader's lanes, to name one; else NULL */
	uint32_t lanes;
};

static bool in_tiles(const struct check *check)
{
	return check->worker->model->is_drawing_tiles;
}

INLINE struct visit begin_visit(struct check *check, enum access_kind kind, const char *what)
{
	const struct race_job *job = &check->checker->race;
	uint64_t serial = check->worker->site.serial, open = job->last_open_serial;

	/* What is known of a page holds until a block opens, or has run. */
	return (struct visit){ check,
			       kind,
			       what,
			       1 + 2 * kind + in_tiles(check),
			       .era = 2 * open + (serial > open) - (serial < open),
			       .block = check->worker->site.address };
}

bool race_is_visible(const struct check *check, uint64_t address)
{
	const struct race_context *context = &check->checker->race.context;

	return context->is_visible &&
	       context->is_visible(check->worker->job->memory.context, address);
}

static bool may_overlap(const struct check *check, const struct rival *rival,
			const struct layer *layer)
{
	return !rival->only_tiles || (layer->key.in_tiles && !in_tiles(check));
}

static void name_lane(const struct visit *visit, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;

	foreach_bit(i, visit->addresses ? visit->lanes : 0) {
		if (address - visit->addresses[i] < nearest) {
			nearest = address - visit->addresses[i];
			visit->check->worker->lane = i;
		}
	}
}

/* Gives the first of a line's `bytes` that races with the layer's, or 0. */
static uint64_t find_race(const struct visit *visit, const struct layer *layer, uint64_t line,
			  uint64_t bytes)
{
	bytes &= layer_line(layer, line % MODEL_PAGE_B / FOOTPRINT_LINE_B);
	if (!bytes || (access_are_stores(layer->key.kind, visit->kind) &&
		       !race_is_visible(visit->check, line)))
		return 0;
	name_lane(visit, line + __builtin_ctzll(bytes));
	return line + __builtin_ctzll(bytes);
}

static void report_rival(const struct visit *visit, const struct rival *rival,
			 const struct layer *layer, uint64_t address, const char *what)
{
	enum rule_id id = access_are_stores(layer->key.kind, visit->kind) ?
				  RULE_CONFLICTING_STORES :
				  RULE_UNORDERED_COMMANDS;

	check_breach_with(visit->check, id, address,
			  footprint_text(rival->footprint, layer, address % MODEL_PAGE_B),
			  "no barrier or fence orders the %s of %#" PRIx64 " and this %s (%s)%s%s",
			  BIT(layer->key.kind) & ACCESS_WRITES ? "write" : "read", address,
			  BIT(visit->kind) & ACCESS_WRITES ? "write" : "read", what,
			  rival->cause ? ": " : "", rival->cause ?: "");
}

/* Reports the races of a line's bytes. Gives whether any in the page could have one. */
static bool check_line(const struct visit *visit, const uint8_t *page, uint64_t line,
		       uint64_t bytes)
{
	struct check *check = visit->check;
	const struct race_job *job = &check->checker->race;
	const struct insn *insn = check->worker->insn;
	const char *what = visit->what ?: access_name(visit->kind);
	unsigned kinds = access_rivals(visit->kind);
	bool is_contested = false;
	uint64_t address;

	if (insn && access_is_coherent(insn))
		bytes = 0;

	if (job->last_settled > check->worker->site.serial && !in_tiles(check)) {
		foreach_layer_of(layer, job->footprint, page, kinds)
		{
			if (layer->key.block &&
			    job->open_count - layer->key.block->index > OPEN_BLOCKS)
				break;
			if (!barriers_leave_open(check, layer, visit->kind))
				continue;
			is_contested = true;
			if ((address = find_race(visit, layer, line, bytes)))
				barriers_report(check, layer, visit->kind, address, what);
		}
	}
	for (const struct rival *rival = job->context.rivals;
	     rival && rival < job->context.rivals + job->context.rival_count; rival++) {
		foreach_layer_of(layer, rival->footprint, page, kinds)
		{
			if (!may_overlap(check, rival, layer))
				continue;
			is_contested = true;
			if ((address = find_race(visit, layer, line, bytes)))
				report_rival(visit, rival, layer, address, what);
		}
	}
	check->worker->lane = NO_LANE;
	return is_contested;
}

static __attribute__((noinline)) void fill_memo(const struct visit *visit, struct page_memo *memo,
						uint64_t page)
{
	struct check *check = visit->check;
	struct race_job *job = &check->checker->race;
	struct layer_key key = { mmu_try(check->worker, page, BIT(visit->kind) & ACCESS_WRITES),
				 visit->kind, .in_tiles = in_tiles(check) };

	if (job->open_count && job->last_open_serial == check->worker->site.serial &&
	    !key.in_tiles && key.kind != ACCESS_FETCH)
		key.block = job->open[(job->open_count - 1) % OPEN_BLOCKS];

	*memo = (struct page_memo){ page | visit->tag, .era = visit->era };
	if (key.host)
		memo->layer = footprint_layer(job->footprint, key, page, visit->block);
	if (memo->layer)
		memo->is_contested = check_line(visit, key.host, page, 0);
}

INLINE struct page_memo *memo_for(const struct visit *visit, uint64_t address)
{
	return &visit->check->race.memos[footprint_hash(address / MODEL_PAGE_B + (visit->tag << 32),
							PAGE_MEMOS_LOG2)];
}

INLINE bool memo_holds(const struct visit *visit, const struct page_memo *memo, uint64_t address)
{
	return memo->tag == ((address & -(uint64_t)MODEL_PAGE_B) | visit->tag) &&
	       memo->era == visit->era;
}

INLINE const struct page_memo *find_memo(const struct visit *visit, uint64_t address)
{
	struct page_memo *memo = memo_for(visit, address);

	if (unlikely(!memo_holds(visit, memo, address)))
		fill_memo(visit, memo, address & -(uint64_t)MODEL_PAGE_B);
	return memo;
}

INLINE void add_to_layer(const struct visit *visit, struct layer *layer, uint64_t line,
			 uint64_t bytes)
{
	unsigned index = line % MODEL_PAGE_B / FOOTPRINT_LINE_B;

	if (visit->block != layer->first_block || layer->blocks)
		layer_attribute(layer, index, bytes, visit->block);
	if (!(bytes & ~layer_line(layer, index)))
		return;
	if (bytes == UINT64_MAX)
		__atomic_store_n(&layer->lines[index], bytes, __ATOMIC_RELEASE);
	else
		__atomic_fetch_or(&layer->lines[index], bytes, __ATOMIC_RELEASE);
}

INLINE void mark_line(const struct visit *visit, const struct page_memo *memo, uint64_t line,
		      uint64_t bytes)
{
	if (unlikely(memo->is_contested))
		check_line(visit, memo->layer->key.host, line, bytes);
	add_to_layer(visit, memo->layer, line, bytes);
}

/* `bytes` has a bit for each from the address on, and may reach into the next line. */
INLINE void mark_bytes(const struct visit *visit, uint64_t address, uint64_t bytes)
{
	unsigned offset_B = address % FOOTPRINT_LINE_B;
	uint64_t line = address - offset_B;
	uint64_t rest = bytes >> 1 >> (FOOTPRINT_LINE_B - 1 - offset_B);

	for (bytes <<= offset_B; bytes; bytes = rest, rest = 0, line += FOOTPRINT_LINE_B) {
		const struct page_memo *memo = find_memo(visit, line);

		if (likely(memo->layer))
			mark_line(visit, memo, line, bytes);
	}
}

/* Whole lines of one page. Tiles make this common. */
INLINE void mark_lines(const struct visit *visit, uint64_t line, unsigned count)
{
	const struct page_memo *memo = find_memo(visit, line);
	struct layer *layer = memo->layer;

	if (!layer)
		return;

	uint64_t *lines = &layer->lines[line % MODEL_PAGE_B / FOOTPRINT_LINE_B];

	if (memo->is_contested || visit->block != layer->first_block || layer->blocks)
		for (unsigned i = 0; i < count; i++)
			mark_line(visit, memo, line + (uint64_t)i * FOOTPRINT_LINE_B, UINT64_MAX);
	else
		for (unsigned i = 0; i < count; i++)
			__atomic_store_n(&lines[i], UINT64_MAX, __ATOMIC_RELEASE);
}

INLINE void mark_range(const struct visit *visit, uint64_t address, uint64_t size_B)
{
	for (uint64_t part_B; size_B; address += part_B, size_B -= part_B) {
		if (address % FOOTPRINT_LINE_B || size_B < FOOTPRINT_LINE_B) {
			part_B = MIN(size_B, FOOTPRINT_LINE_B - address % FOOTPRINT_LINE_B);
			mark_bytes(visit, address, BIT_MASK(part_B));
		} else {
			part_B = MIN(size_B & -(uint64_t)FOOTPRINT_LINE_B,
				     MODEL_PAGE_B - address % MODEL_PAGE_B);
			mark_lines(visit, address, part_B / FOOTPRINT_LINE_B);
		}
	}
}

INLINE bool needs_every_lane(const struct visit *visit)
{
	const struct checker *checker = visit->check->checker;

	return BIT(visit->kind) & ACCESS_WRITES || __builtin_popcount(visit->lanes) <= FEW_LANES ||
	       checker->race.context.rival_count ||
	       checker->race.last_settled > visit->check->worker->site.serial ||
	       check_is_on(visit->check, RULE_THREAD_RACE);
}

INLINE void mark_lanes(struct visit *visit, const uint64_t *addresses, uint32_t lanes,
		       uint64_t bytes)
{
	unsigned first = __builtin_ctz(lanes), last = 31 - __builtin_clz(lanes);
	uint64_t size_B = 64 - __builtin_clzll(bytes), start = addresses[first];

	visit->addresses = addresses;
	visit->lanes = lanes;
	if (bytes == BIT_MASK(size_B) && addresses[last] == start + (last - first) * size_B &&
	    lanes == (BIT_MASK(last + 1) & ~BIT_MASK(first)) &&
	    !(lanes & lanes_where(i, addresses[i] != start + ((uint64_t)i - first) * size_B)))
		return mark_range(visit, start, (last - first + 1) * size_B);

	if (!needs_every_lane(visit))
		lanes = BIT(first) | BIT(last);

	/* Neighbouring lanes mostly share a line, so their bytes are gathered first. */
	uint64_t gathered = bytes;

	foreach_bit(i, lanes & ~BIT(first)) {
		if (addresses[i] - start <= FOOTPRINT_LINE_B - size_B) {
			gathered |= bytes << (addresses[i] - start);
			continue;
		}
		mark_bytes(visit, start, gathered);
		start = addresses[i];
		gathered = bytes;
	}
	mark_bytes(visit, start, gathered);
}

/* As mark_bytes(), if they lie in one line of a known page that has nothing to race with. */
INLINE bool mark_quietly(const struct visit *visit, uint64_t address, uint64_t bytes)
{
	const struct page_memo *memo = memo_for(visit, address);
	unsigned offset_B = address % FOOTPRINT_LINE_B;

	if (!memo_holds(visit, memo, address) || memo->is_contested || !memo->layer ||
	    offset_B > (unsigned)__builtin_clzll(bytes))
		return false;
	add_to_layer(visit, memo->layer, address, bytes << offset_B);
	return true;
}

/* As mark_lanes(), for a read that is recorded by its ends. False if that has still to be called.
 */
INLINE bool mark_ends(struct check *check, enum access_kind kind, const uint64_t *addresses,
		      uint32_t lanes, uint64_t bytes)
{
	unsigned first = __builtin_ctz(lanes), last = 31 - __builtin_clz(lanes);
	uint64_t size_B = 64 - __builtin_clzll(bytes), span_B = addresses[last] - addresses[first];
	struct visit visit = begin_visit(check, kind, NULL);

	visit.lanes = lanes;
	return !needs_every_lane(&visit) && span_B != (last - first) * size_B &&
	       mark_quietly(&visit, addresses[first], bytes) &&
	       (!span_B || mark_quietly(&visit, addresses[last], bytes));
}

INLINE enum access_kind kind_of(const struct insn *insn, const struct memory_access *access)
{
	if (!access->writes)
		return ACCESS_LOAD;
	if (access_is_atomic(insn))
		return ACCESS_ATOMIC;

	bool is_flag = access->element_B == sizeof(uint32_t) && access->element_mask == 1 &&
		       !(access->lanes & lanes_where(i, access->stored[0][i] >= FLAG_VALUES));

	return is_flag ? ACCESS_FLAG : ACCESS_STORE;
}

static VECTORISED void note_device_access(struct check *check, const struct wave *wave,
					  const struct memory_access *access)
{
	struct visit visit = begin_visit(check, kind_of(check->worker->insn, access), NULL);

	mark_lanes(&visit, access->addresses, access->lanes, access_bytes(access));
	if (check->checker->race.shadow)
		shadow_access(check, wave, access);
}

static VECTORISED void note_load(struct check *check, const struct wave *wave,
				 const struct memory_access *access)
{
	if (!mark_ends(check, ACCESS_LOAD, access->addresses, access->lanes, access_bytes(access)))
		note_device_access(check, wave, access);
}

static void note_access(struct check *check, const struct wave *wave,
			const struct memory_access *access)
{
	if (!access->lanes || !access->element_mask)
		return;
	if (access->space == SPACE_DEVICE && !access->writes)
		note_load(check, wave, access);
	else if (access->space == SPACE_DEVICE)
		note_device_access(check, wave, access);
	else if (access->space == SPACE_WORKGROUP && check->checker->race.checks_workgroups)
		workgroup_access(check, wave, access);
}

static void note_range(struct check *check, enum access_kind kind, uint64_t address,
		       uint64_t size_B, const char *what)
{
	struct visit visit = begin_visit(check, kind, what);

	mark_range(&visit, address, size_B);
}

static void note_code(struct check *check, const struct program *program)
{
	note_range(check, ACCESS_FETCH, program->address,
		   program->insns[program->insn_count - 1].pc - program->address, "code");
}

static VECTORISED void note_transfer(struct check *check, const struct unit_transfer *transfer)
{
	static const enum access_kind kinds[] = {
		[UNIT_TEXTURE] = ACCESS_TEXTURE,   [UNIT_PBE] = ACCESS_PBE,
		[UNIT_ZLS_LOAD] = ACCESS_ZLS_LOAD, [UNIT_ZLS_STORE] = ACCESS_ZLS_STORE,
		[UNIT_INDICES] = ACCESS_FETCH,     [UNIT_OCCLUSION] = ACCESS_COUNT,
	};
	const char *what = transfer->unit == UNIT_INDICES ? "index buffer" : NULL;
	enum access_kind kind = kinds[transfer->unit];

	if (!(transfer->lanes & (transfer->lanes - 1)))
		return note_range(check, kind, transfer->addresses[__builtin_ctz(transfer->lanes)],
				  transfer->size_B, what);

	struct visit visit = begin_visit(check, kind, what);

	mark_lanes(&visit, transfer->addresses, transfer->lanes, BIT_MASK(transfer->size_B));
}

static VECTORISED void note_texels(struct check *check, const struct unit_transfer *transfer)
{
	if (!mark_ends(check, ACCESS_TEXTURE, transfer->addresses, transfer->lanes,
		       BIT_MASK(transfer->size_B)))
		note_transfer(check, transfer);
}

static void begin_job(struct race_job *race, const struct model_job *job)
{
	*race = (struct race_job){ race->context, .footprint = race->context.footprint };
	race->footprint = race->footprint ?: footprint_create(job->name, job->compute);
}

static void end_job(struct checker *checker, const struct model *model)
{
	struct race_job *race = &checker->race;

	for (unsigned i = 0; i < model->worker_count; i++)
		workgroup_free(checker->workers[i].race.local);
	shadow_destroy(race->shadow);
	if (!race->context.footprint)
		footprint_destroy(race->footprint);
	race->context = (struct race_context){ 0 };
}

void race_notify(struct check *check, const struct event *event)
{
	struct race_job *job = &check->checker->race;

	switch (event->kind) {
	case EVENT_ACCESS:
		return note_access(check, event->wave, event->access);
	case EVENT_TRANSFER:
		if (event->transfer.unit == UNIT_TEXTURE &&
		    event->transfer.lanes & (event->transfer.lanes - 1))
			return note_texels(check, &event->transfer);
		return note_transfer(check, &event->transfer);
	case EVENT_READ:
		return note_range(check, ACCESS_FETCH, event->read.address, event->read.size_B,
				  event->read.what);
	case EVENT_PROGRAM:
		return note_code(check, event->program);
	case EVENT_BLOCK:
		return barriers_note_block(check, event->stream);
	case EVENT_DRAW:
		return barriers_note_draw(check, event->shader);
	case EVENT_LAUNCH:
		barriers_note_launch(check);
		return threads_begin_launch(check, event->shader, event->threads);
	case EVENT_LAUNCH_END:
		job->checks_workgroups = false;
		shadow_destroy(job->shadow);
		job->shadow = NULL;
		return;
	case EVENT_WORKGROUP:
		check->race.workgroup++;
		return workgroup_begin_phase(check);
	case EVENT_BARRIER:
		workgroup_begin_phase(check);
		return workgroup_look_ahead(check, event->waiting);
	case EVENT_JOB_BEGIN:
		return begin_job(job, check->worker->job);
	case EVENT_JOB_END:
		return end_job(check->checker, check->worker->model);
	default:
		return;
	}
}

void checker_set_context(struct observer *checker, const struct race_context *context)
{
	((struct checker *)checker)->race.context = *context;
}

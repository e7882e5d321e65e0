// SPDX-License-Identifier: MIT
/*
 * Who last wrote a byte. The event's submit is replayed, with every store watched. If none is to
 * the byte, the timeline says when its word last changed. A store need not change anything, so the
 * last few submits since then that changed its page are replayed too.
 */
#include <inttypes.h>

#include "model/core/wave.h"
#include "query/call.h"

#define MAX_ALIASES 16
#define MAX_SUSPECTS 8

struct store {
	unsigned command; /* 0 if there is none */
	uint64_t serial;
	const char *unit;
	bool has_thread;
	struct model_thread thread;
	uint64_t pc;
	struct isa_instr instruction;
};

struct watcher {
	struct observer observer;
	const struct timeline_buffer *buffer;
	uint64_t offset_B;

	uint64_t aliases[MAX_ALIASES]; /* the byte's addresses in this submit */
	unsigned alias_count, command;
	pthread_mutex_t lock;
	struct store last;
};

static void find_aliases(struct watcher *watcher)
{
	const struct mapping *mapping;

	watcher->alias_count = 0;
	LIST_FOREACH(mapping, &watcher->buffer->mapped.mappings, link) {
		uint64_t address = mapping->start + watcher->offset_B - mapping->offset_B;

		if (address >= mapping->start && address < mapping->end &&
		    mapping_offset_B(mapping, address) == watcher->offset_B &&
		    mapping->flags & DRM_ASAHI_BIND_WRITE && watcher->alias_count < MAX_ALIASES)
			watcher->aliases[watcher->alias_count++] = address;
	}
}

/* Each lane writes `size_B` bytes, less the elements that are not in the mask. */
static void check(struct watcher *watcher, const struct worker *worker, const char *unit,
		  const struct memory_access *access, uint64_t size_B)
{
	foreach_bit(lane, access->lanes) {
		for (unsigned i = 0; i < watcher->alias_count; i++) {
			uint64_t offset_B = watcher->aliases[i] - access->addresses[lane];
			struct store store = { watcher->command, worker->site.serial,
					       .unit = unit };

			if (offset_B >= size_B ||
			    (!unit && !(access->element_mask >> offset_B / access->element_B & 1)))
				continue;
			if ((store.has_thread = worker->wave && worker->insn)) {
				/* One lane stores a whole tile. */
				store.thread = wave_thread(
					worker->wave, worker->wave->present >> lane & 1 ? lane : 0);
				store.pc = worker->insn->pc;
				store.instruction = worker->insn->isa;
			}
			pthread_mutex_lock(&watcher->lock);
			watcher->last = store;
			pthread_mutex_unlock(&watcher->lock);
			if (!unit)
				return; /* the lowest lane's value stays */
		}
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	static const char *const units[] = {
		[UNIT_PBE] = "pbe", [UNIT_ZLS_STORE] = "zls", [UNIT_OCCLUSION] = "occlusion"
	};
	struct watcher *watcher = (struct watcher *)observer;
	const struct unit_transfer *transfer = &event->transfer;

	if (event->kind == EVENT_JOB_BEGIN) {
		watcher->command++;
		find_aliases(watcher);
	} else if (event->kind == EVENT_ACCESS) {
		if (event->access->writes && event->access->space == SPACE_DEVICE)
			check(watcher, event->worker, NULL, event->access, event->access->size_B);
	} else if (transfer->unit < ARRAY_SIZE(units) && units[transfer->unit]) {
		check(watcher, event->worker, units[transfer->unit],
		      &(struct memory_access){ .lanes = transfer->lanes,
					       .addresses = transfer->addresses },
		      transfer->size_B);
	}
}

static bool watch(struct call *call, const struct place *place, enum moment moment,
		  struct watcher *watcher)
{
	watcher->command = 0;
	return replayer_run(
		call->replayer, place,
		(struct run){ moment, .observer = &watcher->observer, .observes_all = true },
		call->error);
}

static void put_store(json_object *json, const struct place *place, const struct store *store)
{
	struct event_id id = { place->id.submit, store->command, 0 };
	char text[ISA_MAX_TEXT];

	if (store->command)
		id.work = survey_find_work(&place->submit->survey->commands.items[id.command - 1],
					   store->serial);
	put_text(json, "by", "gpu");
	put_event(json, "event", id);
	put_text(json, "unit", store->unit);
	if (!store->has_thread)
		return;
	put_thread(json, "thread", store->thread);
	put_address(json, "pc", store->pc);
	put_text(json, "instruction", isa_print(&store->instruction, text));
}

static bool watch_submit(struct call *call, uint32_t time, struct watcher *watcher,
			 struct place *place)
{
	return replayer_locate(call->replayer, (struct event_id){ .submit = time / 2 }, place,
			       call->error) &&
	       watch(call, place, MOMENT_AFTER, watcher);
}

static bool search_earlier(struct call *call, struct watcher *watcher)
{
	const struct page_history *page = timeline_page(watcher->buffer, watcher->offset_B);
	uint32_t now = call->replayer->memory.time;
	uint32_t changed = timeline_last_change(&call->replayer->timeline, watcher->buffer,
						watcher->offset_B & -sizeof(uint32_t),
						sizeof(uint32_t), now, SIZE_MAX);
	unsigned suspects = 0;
	struct place place;

	for (size_t i = page ? page->versions.count : 0; i-- > 0;) {
		uint32_t time = page->versions.items[i].time;

		if (time > now || time < changed || time != TIME_AFTER(time / 2) ||
		    (time != changed && suspects++ >= MAX_SUSPECTS))
			continue;
		if (!watch_submit(call, time, watcher, &place))
			return false;
		if (watcher->last.command || time == changed) {
			put_store(call->json, &place, &watcher->last);
			return true;
		}
	}
	put_text(call->json, "by", changed ? "cpu" : "nobody");
	if (changed)
		put_event(call->json, "event", (struct event_id){ .submit = changed / 2 });
	return true;
}

bool query_writer(struct call *call)
{
	struct replayer *replayer = call->replayer;
	uint64_t address = call_number(call, "address", 0, UINT64_MAX);
	enum moment moment = call_moment(call);
	struct place place;

	call_require(call, "address");
	if (!call_place(call, PLACE_ANY, &place) ||
	    !replayer_run(replayer, &place, (struct run){ .moment = MOMENT_RECORDED }, call->error))
		return false;

	const struct mapping *mapping = submit_memory_find(&replayer->memory, address);

	if (!mapping)
		return error_set(call->error, ERROR_UNSUPPORTED, "%#" PRIx64 " is not mapped",
				 address);

	struct watcher watcher = {
		{ BIT(EVENT_JOB_BEGIN) | BIT(EVENT_ACCESS) | BIT(EVENT_TRANSFER), notify, NULL },
		buffer_of(mapping),
		mapping_offset_B(mapping, address),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	if (!watch(call, &place, moment, &watcher))
		return false;
	if (watcher.last.command) {
		put_store(call->json, &place, &watcher.last);
		return true;
	}

	return search_earlier(call, &watcher);
}

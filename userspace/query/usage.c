// SPDX-License-Identifier: MIT
#include "query/usage.h"

#include "model/core/exec.h"
#include "observers/thread.h"
#include "query/image.h"
#include "query/lines.h"

#define MAX_USES 4096 /* of each kind, on each worker */
#define WAVE_EVENTS (BIT(EVENT_ACCESS) | BIT(EVENT_DESCRIPTOR) | BIT(EVENT_READ))

struct watcher {
	struct observer observer;
	struct submit_memory *memory;
	uint64_t serial;
	struct sets {
		void *descriptors, *ranges; /* trees */
		size_t count;
		bool is_truncated;
	} workers[MODEL_MAX_WORKERS];
};

static int compare_descriptors(const void *a, const void *b)
{
	const struct used_descriptor *x = a, *y = b;

	return COMPARE(x->stage, y->stage)             ?:
		       COMPARE(x->kind, y->kind)       ?:
		       COMPARE(x->address, y->address) ?:
		       COMPARE(x->index, y->index)     ?:
		       memcmp(x->packed, y->packed, sizeof(x->packed));
}

static int compare_ranges(const void *a, const void *b)
{
	const struct used_range *x = a, *y = b;

	return COMPARE(x->stage, y->stage) ?: COMPARE(x->pc, y->pc);
}

/* NULL past the limit. */
static void *intern(struct sets *sets, void **tree, const void *key, size_t size_B,
		    tree_compare_fn *compare)
{
	void *found = tree_find(tree, key, compare);

	if (found || (sets->is_truncated = sets->count == MAX_USES))
		return found;
	sets->count++;
	return tree_intern(tree, key, size_B, compare);
}

static void add_descriptor(struct sets *sets, struct used_descriptor used, const void *packed,
			   size_t size_B)
{
	memcpy(used.packed, packed, size_B);
	intern(sets, &sets->descriptors, &used, sizeof(used), compare_descriptors);
}

/* A sampler in a register has no event, so it is found from the instruction. */
static void add_samplers(struct sets *sets, const struct wave *wave, enum model_stage stage)
{
	const struct isa_instr *isa = &wave->worker->insn->isa;
	lane_bits scratch;

	if (isa->op != ISA_OP_TEXTURE_SAMPLE && isa->op != ISA_OP_TEXTURE_LOAD)
		return;

	const uint32_t *indices = read_bits(wave, &isa->src[4], scratch);

	for (uint32_t left = wave->active; left;
	     left &= ~lanes_like(indices, __builtin_ctz(left))) {
		uint32_t index = indices[__builtin_ctz(left)];

		if (index < SAMPLER_REGISTERS)
			add_descriptor(
				sets,
				(struct used_descriptor){ stage, USED_SAMPLER, .index = index },
				wave->shader->samplers[index].sampler, G13_SAMPLER_SIZE_B);
	}
}

static void add_range(struct sets *sets, enum model_stage stage, const struct insn *insn,
		      const struct memory_access *access)
{
	const struct used_range key = { insn->pc,      UINT64_MAX,    0, stage, insn->isa,
					access->reads, access->writes };
	struct used_range *range = intern(sets, &sets->ranges, &key, sizeof(key), compare_ranges);

	foreach_bit(i, range ? access->lanes : 0) {
		range->start = MIN(range->start, access->addresses[i]);
		range->end = MAX(range->end, access->addresses[i] + access->size_B);
	}
}

static void notify(struct observer *observer, const struct event *event)
{
	struct watcher *watcher = (struct watcher *)observer;
	struct worker *worker = event->worker;
	struct sets *sets = &watcher->workers[worker->index];
	bool is_ours = worker->wave && worker->site.serial == watcher->serial;
	uint8_t sampler[G13_SAMPLER_SIZE_B];

	if (event->kind == EVENT_WAVE_RUN || !is_ours) {
		worker_set_observed(worker, WAVE_EVENTS, is_ours);
		return;
	}

	enum model_stage stage = worker->wave->shader->stage;

	if (event->kind == EVENT_DESCRIPTOR) {
		add_descriptor(sets,
			       (struct used_descriptor){
				       stage, event->descriptor.is_pbe ? USED_PBE : USED_TEXTURE,
				       event->descriptor.address,
				       .index = event->descriptor.index },
			       event->descriptor.packed, G13_TEXTURE_SIZE_B);
		add_samplers(sets, worker->wave, stage);
	} else if (event->kind == EVENT_ACCESS) {
		if (event->access->space == SPACE_DEVICE && event->access->lanes)
			add_range(sets, stage, worker->insn, event->access);
	} else if (!strncmp(event->read.what, "sampler", strlen("sampler")) &&
		   submit_memory_read(watcher->memory, event->read.address, sampler,
				      sizeof(sampler)) == sizeof(sampler)) {
		add_descriptor(sets,
			       (struct used_descriptor){ stage, USED_SAMPLER,
							 .address = event->read.address },
			       sampler, sizeof(sampler));
	}
}

static void merge(struct sets *into, struct sets *from)
{
	for (struct used_descriptor *used; (used = tree_any(&from->descriptors)); free(used)) {
		intern(into, &into->descriptors, used, sizeof(*used), compare_descriptors);
		tdelete(used, &from->descriptors, compare_descriptors);
	}
	for (struct used_range *used; (used = tree_any(&from->ranges)); free(used)) {
		struct used_range *all =
			intern(into, &into->ranges, used, sizeof(*used), compare_ranges);

		if (all) {
			all->start = MIN(all->start, used->start);
			all->end = MAX(all->end, used->end);
		}
		tdelete(used, &from->ranges, compare_ranges);
	}
	into->is_truncated |= from->is_truncated;
}

static void list_descriptor(const void *node, VISIT visit, void *usage)
{
	if (visit == postorder || visit == leaf)
		vec_push(&((struct usage *)usage)->descriptors,
			 **(const struct used_descriptor *const *)node);
}

static void list_range(const void *node, VISIT visit, void *usage)
{
	if (visit == postorder || visit == leaf)
		vec_push(&((struct usage *)usage)->ranges,
			 **(const struct used_range *const *)node);
}

static void release(struct cache *cache)
{
	vec_free(&((struct usage *)cache)->descriptors);
	vec_free(&((struct usage *)cache)->ranges);
}

bool usage_run(struct call *call, const struct place *place)
{
	struct run run = { .moment = MOMENT_AFTER };

	if (!place->work || cache_find(call->capture, CACHE_USAGE, place->id))
		return replayer_run(call->replayer, place, run, call->error);

	struct watcher watcher = { { BIT(EVENT_WAVE_RUN) | WAVE_EVENTS, notify, NULL },
				   &call->replayer->memory,
				   .serial = place->work->serial };
	struct usage *usage = xcalloc(1, sizeof(*usage));
	struct sets *all = watcher.workers;

	run.observer = &watcher.observer;

	bool ok = replayer_run(call->replayer, place, run, call->error);

	for (unsigned i = 1; i < MODEL_MAX_WORKERS; i++)
		merge(all, &watcher.workers[i]);
	twalk_r(all->descriptors, list_descriptor, usage);
	twalk_r(all->ranges, list_range, usage);
	tdestroy(all->descriptors, free);
	tdestroy(all->ranges, free);
	usage->is_truncated = all->is_truncated;
	usage->cache = (struct cache){ ok ? place->id : (struct event_id){ 0 }, release };
	cache_replace(call->capture, CACHE_USAGE, &usage->cache);
	return ok;
}

bool usage_run_to(struct call *call, const struct place *place, enum moment moment)
{
	return moment == MOMENT_AFTER ? usage_run(call, place) :
					replayer_run(call->replayer, place,
						     (struct run){ .moment = moment }, call->error);
}

static void put_descriptor(json_object *json, const struct used_descriptor *used,
			   const struct decode_request *request, struct lines *lines)
{
	static const struct g13_layout *const layouts[] = { &g13_texture_layout, &g13_pbe_layout,
							    &g13_sampler_layout };

	put_text(json, "stage", thread_stage_name(used->stage));
	put_text(json, "kind", layouts[used->kind]->name);
	put_bool(json, "bindless", used->address);
	if (used->address)
		put_address(json, "address", used->address);
	else
		put_number(json, "register", used->index);
	if (used->kind != USED_SAMPLER)
		put_image_name(json, "image", used->packed, used->kind == USED_PBE);

	lines_clear(lines);
	decode_word(&lines->printer, request, layouts[used->kind], used->packed, used->address);
	put_line(json, "line", lines, lines->all.items);
}

/* As `memory` takes it. The integer formats move bits, which may be anything. */
static const char *type_of(const struct isa_instr *instruction)
{
	if (instruction->op != ISA_OP_DEVICE_LOAD && instruction->op != ISA_OP_DEVICE_STORE)
		return "x32";

	switch (instruction->format) {
	case ISA_FORMAT_I8:
	case ISA_FORMAT_UNORM8:
	case ISA_FORMAT_SRGBA8:
		return "u8";
	case ISA_FORMAT_SNORM8:
		return "i8";
	case ISA_FORMAT_I16:
	case ISA_FORMAT_UNORM16:
		return "u16";
	case ISA_FORMAT_SNORM16:
		return "i16";
	case ISA_FORMAT_F16:
		return "f16";
	default:
		return "x32";
	}
}

static void put_range(json_object *json, const struct used_range *range)
{
	char text[ISA_MAX_TEXT];

	put_text(json, "stage", thread_stage_name(range->stage));
	put_address(json, "pc", range->pc);
	put_text(json, "access", access_name(range->reads, range->writes));
	put_address(json, "address", range->start);
	put_number(json, "size", range->end - range->start);
	put_text(json, "type", type_of(&range->instruction));
	put_text(json, "instruction", isa_print(&range->instruction, text));
}

bool query_used(struct call *call)
{
	struct place place;
	struct lines lines;

	if (!call_place(call, PLACE_WORK, &place) || !usage_run(call, &place))
		return false;

	const struct decode_request request = replayer_for_decoder(call->replayer, &place);
	const struct usage *usage = usage_of(call);
	json_object *descriptors = put_list(call->json, "descriptors");
	json_object *buffers = put_list(call->json, "buffers");

	lines_init(&lines, &call->replayer->memory, request.usc_exec_base);
	vec_foreach(used, &usage->descriptors)
		put_descriptor(put_object(descriptors, NULL), used, &request, &lines);
	lines_free(&lines);
	vec_foreach(range, &usage->ranges)
		put_range(put_object(buffers, NULL), range);

	if (place.command->is_render && place.work->draw.index_B) {
		__auto_type draw = &place.work->draw;
		json_object *indices = put_object(call->json, "indices");

		put_address(indices, "address", draw->indices);
		put_number(indices, "size", (uint64_t)draw->count * draw->index_B);
		put_format(indices, "type", "u%u", 8 * draw->index_B);
		put_number(indices, "count", draw->count);
	}
	put_bool(call->json, "truncated", usage->is_truncated);
	return true;
}

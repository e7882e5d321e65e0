// SPDX-License-Identifier: MIT
#include "query/replay/timeline.h"

#include <malloc.h>
#include <sys/stat.h>

#include "shared/vagx_chip.h"

/* A small file can unpack to any number of records. */
#define MAX_INDEX_MIB 1024
#define MAX_TEXT_B 2048

/* What a page's history takes, and the most that it adds to the trie if it has no neighbour. */
#define HISTORY_B 256u
#define BRANCH_B 4096
#define NEIGHBOURS 64

struct process {
	uint32_t id;
	const char *name;
};

static int compare_processes(const void *a, const void *b)
{
	return COMPARE(((const struct process *)a)->id, ((const struct process *)b)->id);
}

static uint32_t next_time(const struct timeline *timeline)
{
	return TIME_BEFORE(timeline->submits.count + 1);
}

static bool charge(struct timeline *timeline, size_t size_B, struct error *error)
{
	timeline->index_B += size_B;
	return timeline->index_B >> 20 < MAX_INDEX_MIB ||
	       error_set(error, ERROR_INPUT, "its index would pass the limit of %d MiB",
			 MAX_INDEX_MIB);
}

static bool add_vm(void *context, struct memory_vm *vm, struct error *error)
{
	struct timeline *timeline = context;

	vm->user = *vec_push(&timeline->vms, xcalloc(1, sizeof(struct timeline_vm)));
	return charge(timeline, 2 * sizeof(struct timeline_vm), error);
}

static bool add_buffer(void *context, struct memory_buffer *buffer, struct error *error)
{
	struct timeline *timeline = context;
	struct timeline_buffer *ours = *vec_push(&timeline->buffers, xcalloc(1, sizeof(*ours)));

	ours->id = buffer->key.id;
	ours->size_B = buffer->size_B;
	ours->freed_time = UINT32_MAX;
	buffer->user = ours;
	return charge(timeline, sizeof(*ours), error);
}

static void free_buffer(void *timeline, struct memory_buffer *buffer)
{
	((struct timeline_buffer *)buffer->user)->freed_time = next_time(timeline);
}

static bool add_bind(void *timeline, const struct memory_vm *vm, struct drm_asahi_gem_bind_op op,
		     const struct memory_buffer *buffer, struct error *error)
{
	struct timeline_vm *ours = vm->user;

	vec_push(&ours->binds, (struct timeline_bind){ op, buffer ? buffer->user : NULL });
	return charge(timeline, sizeof(struct timeline_bind), error);
}

struct page_history *timeline_page(const struct timeline_buffer *buffer, uint64_t offset_B)
{
	struct page_history *page = trie_next(&buffer->pages, offset_B / CAPTURE_PAGE_SIZE);

	return page && page->index == offset_B / CAPTURE_PAGE_SIZE ? page : NULL;
}

/* The reader does not let this fail, so a failure waits in `stop` for the event's end. */
static void add_version(struct timeline *timeline, const struct memory_buffer *buffer,
			uint32_t index, bool by_job)
{
	struct timeline_buffer *ours = buffer->user;
	struct page_history *page = timeline_page(ours, (uint64_t)index * CAPTURE_PAGE_SIZE);
	struct page_version version = { .time = next_time(timeline) + by_job };
	const struct page_history *near = trie_next(&ours->pages, index & -NEIGHBOURS);
	bool is_alone = !near || near->index / NEIGHBOURS != index / NEIGHBOURS;

	if (timeline->stop.kind ||
	    !charge(timeline, page ? sizeof(version) : HISTORY_B + is_alone * BRANCH_B,
		    &timeline->stop) ||
	    !page_store_add(timeline->pages, memory_page(buffer, index, by_job), &version.place,
			    &timeline->stop))
		return;
	if (!page) {
		page = xcalloc(1, sizeof(*page));
		page->index = index;
		trie_set(&ours->pages, index, page);
	}
	page->has_gpu_version |= by_job;
	vec_push(&page->versions, version);
}

static void set_page(void *timeline, const struct memory_buffer *buffer, uint32_t index,
		     const struct page *page UNUSED)
{
	add_version(timeline, buffer, index, false);
}

bool timeline_open(struct timeline *timeline, const char *path, struct error *error)
{
	const struct memory_mirror mirror = { timeline, add_vm,   add_buffer,
					      add_bind, set_page, .free_buffer = free_buffer };
	bool is_stdin = !strcmp(path, "-");
	struct stat info;

	*timeline =
		(struct timeline){ .name = xasprintf("%s", is_stdin ? "standard input" : path) };
	if (!(timeline->file = is_stdin ? stdin : fopen(path, "rbe")))
		return error_set(error, ERROR_INPUT, "%s: %m", path);
	if (!fstat(fileno(timeline->file), &info) && S_ISREG(info.st_mode))
		timeline->file_B = info.st_size;
	if (!capture_open(&timeline->reader, timeline->file, timeline->name, &mirror, error))
		return false;
	timeline->flags = timeline->reader.header.flags;
	return (timeline->pages = page_store_create(error));
}

static void close_file(struct timeline *timeline)
{
	if (timeline->file) {
		capture_close(&timeline->reader);
		fclose(timeline->file);
		malloc_trim(0); /* the reader held a copy of all the program's memory */
	}
	timeline->file = NULL;
	timeline->is_complete = true;
	timeline->fraction = 1;
}

void timeline_close(struct timeline *timeline)
{
	close_file(timeline);
	vec_foreach(submit, &timeline->submits) {
		free((*submit)->commands);
		free(*submit);
	}
	vec_foreach(vm, &timeline->vms) {
		vec_free(&(*vm)->binds);
		free(*vm);
	}
	vec_foreach(buffer, &timeline->buffers) {
		for (struct page_history *page; (page = trie_next(&(*buffer)->pages, 0));) {
			trie_remove(&(*buffer)->pages, page->index);
			vec_free(&page->versions);
			free(page);
		}
		free(*buffer);
	}
	vec_foreach(note, &timeline->notes)
		free(*note);
	vec_foreach(name, &timeline->names)
		free(*name);
	vec_free(&timeline->submits);
	vec_free(&timeline->vms);
	vec_free(&timeline->buffers);
	vec_free(&timeline->notes);
	vec_free(&timeline->names);
	tdestroy(timeline->processes, free);
	page_store_destroy(timeline->pages);
	free(timeline->name);
}

static void add_submit(struct timeline *timeline, const struct capture_event *event)
{
	const struct submit *submit = event->submit;
	const struct timeline_vm *vm = submit->vm->user;
	const struct drm_asahi_params_global *params = &timeline->device.params;
	const struct vagx_chip *chip = vagx_chip_find(params) ?: vagx_chips;
	const struct process *process = tree_find(
		&timeline->processes, &(struct process){ .id = event->process }, compare_processes);
	size_t size_B = submit->commands.count;

	vec_foreach(change, &timeline->reader.memory.changes)
		add_version(timeline, change->buffer, change->index, true);
	if (timeline->stop.kind ||
	    !charge(timeline, sizeof(struct timeline_submit) + size_B, &timeline->stop))
		return;

	struct timeline_submit *ours = *vec_push(&timeline->submits, xcalloc(1, sizeof(*ours)));

	*ours = (struct timeline_submit){
		.number = timeline->submits.count,
		.vm = vm,
		.bind_count = vm->binds.count,
		.process = process ? process->name : NULL,
		.usc_exec_base = submit->usc_exec_base,
		.commands = memcpy(xcalloc(size_B + 1, 1), submit->commands.items, size_B),
		.commands_B = size_B,
		.result = submit->result,
		.chip = chip - vagx_chips,
		.soft_faults = params->features & DRM_ASAHI_FEATURE_SOFT_FAULTS,
		.first_note = timeline->notes.count,
	};
	if (submit_failed(ours) && !timeline->first_failure)
		timeline->first_failure = ours->number;
}

static void add_text(struct timeline *timeline, const struct capture_event *event)
{
	char *text = xasprintf("%.*s", MAX_TEXT_B, event->text);
	const struct process key = { .id = event->process };

	if (!timeline->stop.kind)
		charge(timeline, strlen(text) + 4 * sizeof(key), &timeline->stop);
	if (event->type == CAPTURE_PROCESS) {
		struct process *process =
			tree_intern(&timeline->processes, &key, sizeof(key), compare_processes);

		process->name = *vec_push(&timeline->names, text);
		return;
	}

	vec_push(&timeline->notes, text);
	if (!timeline->submits.count)
		return;

	struct timeline_submit *last = timeline->submits.items[timeline->submits.count - 1];

	last->note_count++;
	if (!strncmp(text, RACE_NOTE, strlen(RACE_NOTE))) {
		last->race_notes++;
		timeline->first_failure = timeline->first_failure ?: last->number;
	}
}

void timeline_read(struct timeline *timeline)
{
	struct capture_reader *reader = &timeline->reader;
	struct capture_event event;
	struct error error;

	if (!capture_next(reader, &event, &error)) {
		timeline->stop = error;
		close_file(timeline);
		return;
	}

	timeline->has_device = reader->has_device;
	timeline->device = reader->device;
	timeline->has_gaps = reader->has_gaps;
	timeline->is_cut_short = reader->is_cut_short;
	if (timeline->file_B)
		timeline->fraction =
			MIN(1, (double)input_consumed_B(reader->input) / timeline->file_B);

	if (event.submit)
		add_submit(timeline, &event);
	else if (event.text)
		add_text(timeline, &event);
	if (timeline->stop.kind)
		error_prefix(&timeline->stop, "%s: ", timeline->name);
	if (timeline->stop.kind || event.type == CAPTURE_END)
		close_file(timeline);
}

void timeline_skip_rest(struct timeline *timeline)
{
	if (!timeline->is_complete &&
	    capture_skip_to(&timeline->reader, CAPTURE_END, &timeline->stop))
		timeline->is_cut_short = timeline->reader.is_cut_short;
	close_file(timeline);
}

/* How many of a page's versions there are up to a time. */
static size_t count_versions(const struct page_history *page, uint32_t time)
{
	size_t low = 0, high = page ? page->versions.count : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (page->versions.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct page_place place_after(const struct page_history *page, size_t versions)
{
	return versions ? page->versions.items[versions - 1].place : (struct page_place){ 0 };
}

struct page_place page_history_at(const struct page_history *page, uint32_t time)
{
	return place_after(page, count_versions(page, time));
}

uint32_t timeline_last_change(const struct timeline *timeline, const struct timeline_buffer *buffer,
			      uint64_t offset_B, size_t size_B, uint32_t time, size_t versions)
{
	const struct page_history *page = timeline_page(buffer, offset_B);
	size_t count = count_versions(page, time), at_B = offset_B % CAPTURE_PAGE_SIZE;
	const uint8_t *bytes = page_store_get(timeline->pages, place_after(page, count));
	uint8_t last[CAPTURE_PAGE_SIZE];

	if (!bytes)
		return 0;
	memcpy(last, bytes + at_B, size_B);
	for (; count && versions; count--, versions--) {
		bytes = page_store_get(timeline->pages, place_after(page, count - 1));
		if (bytes && memcmp(last, bytes + at_B, size_B) != 0)
			return page->versions.items[count - 1].time;
	}
	return 0;
}

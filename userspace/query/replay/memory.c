// SPDX-License-Identifier: MIT
#include "query/replay/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each costs the unpacking of a page. */
#define RECENT_VERSIONS 16

bool submit_memory_open(struct submit_memory *memory, const struct timeline *timeline,
			struct error *error)
{
	*memory = (struct submit_memory){ timeline, .lock = PTHREAD_MUTEX_INITIALIZER,
					  .fd = memfd_create("agxkit-query", MFD_CLOEXEC) };
	return memory->fd >= 0 || error_set(error, ERROR_FAILED, "memfd_create: %m");
}

static void unload(const struct submit_memory *memory, struct timeline_buffer *buffer)
{
	munmap(buffer->host, buffer->size_B);
	fallocate(memory->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer->file_offset_B,
		  buffer->size_B);
	foreach_page_history(page, buffer) page->loaded = (struct page_place){ 0 };
	buffer->host = NULL;
	buffer->loaded_time = 0;
}

void submit_memory_close(struct submit_memory *memory)
{
	vec_foreach(buffer, &memory->loaded)
		unload(memory, *buffer);
	vec_free(&memory->loaded);
	address_map_unmap(&memory->space.map, WHOLE_MAP);
	if (memory->timeline && memory->fd >= 0)
		close(memory->fd);
}

static void apply_binds(struct submit_memory *memory, const struct timeline_submit *submit)
{
	if (memory->vm != submit->vm || memory->bind_count > submit->bind_count) {
		address_map_unmap(&memory->space.map, WHOLE_MAP);
		memory->vm = submit->vm;
		memory->bind_count = 0;
	}
	for (; memory->bind_count < submit->bind_count; memory->bind_count++) {
		const struct timeline_bind *bind = &submit->vm->binds.items[memory->bind_count];

		space_apply(&memory->space, &bind->op, bind->buffer ? &bind->buffer->mapped : NULL);
	}
}

void submit_memory_reset(struct submit_memory *memory, const struct timeline_submit *submit,
			 uint32_t time)
{
	bool is_leaving = time / 2 != memory->time / 2;
	size_t kept = 0;

	/* What the last submit did without, the next will probably not need either. */
	vec_foreach(each, &memory->loaded) {
		struct timeline_buffer *buffer = *each;

		if (is_leaving && buffer->loaded_time / 2 != memory->time / 2) {
			unload(memory, buffer);
			continue;
		}
		madvise(buffer->host, buffer->size_B, MADV_DONTNEED);
		memory->loaded.items[kept++] = buffer;
	}
	memory->loaded.count = kept;
	memory->time = time;
	memory->failure = 0;
	apply_binds(memory, submit);
}

const struct mapping *submit_memory_next(const struct submit_memory *memory, uint64_t address)
{
	const struct mapping *mapping = address_map_next(&memory->space.map, address);

	while (mapping && buffer_of(mapping)->freed_time <= memory->time)
		mapping = address_map_next(&memory->space.map, mapping->end);
	return mapping;
}

const struct mapping *submit_memory_find(const struct submit_memory *memory, uint64_t address)
{
	const struct mapping *mapping = address_map_find(&memory->space.map, address);

	return mapping && buffer_of(mapping)->freed_time > memory->time ? mapping : NULL;
}

/* These two set errno. */
static bool map_buffer(struct submit_memory *memory, struct timeline_buffer *buffer)
{
	if (ftruncate(memory->fd, memory->file_B + buffer->size_B))
		return false;

	void *host = mmap(NULL, buffer->size_B, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			  memory->fd, memory->file_B);

	if (host == MAP_FAILED)
		return false;
	buffer->host = host;
	buffer->file_offset_B = memory->file_B;
	memory->file_B += buffer->size_B;
	vec_push(&memory->loaded, buffer);
	return true;
}

static bool load_pages(const struct submit_memory *memory, struct timeline_buffer *buffer)
{
	foreach_page_history(page, buffer)
	{
		struct page_place place = page_history_at(page, memory->time);
		uint64_t at_B = buffer->file_offset_B + (uint64_t)page->index * CAPTURE_PAGE_SIZE;

		if (page_place_is_same(place, page->loaded))
			continue;

		const uint8_t *bytes = page_store_get(memory->timeline->pages, place);

		if (!bytes)
			return false;
		errno = ENOMEM; /* a short write sets none */
		if (pwrite(memory->fd, bytes, CAPTURE_PAGE_SIZE, at_B) != CAPTURE_PAGE_SIZE)
			return false;
		page->loaded = place;
	}
	return true;
}

static bool load(struct submit_memory *memory, struct timeline_buffer *buffer)
{
	if (buffer->loaded_time == memory->time)
		return true;

	pthread_mutex_lock(&memory->lock);
	if (buffer->loaded_time != memory->time && !memory->failure) {
		if ((buffer->host || map_buffer(memory, buffer)) && load_pages(memory, buffer))
			buffer->loaded_time = memory->time;
		else
			memory->failure = errno;
	}
	pthread_mutex_unlock(&memory->lock);
	return buffer->loaded_time == memory->time;
}

static bool translate(void *memory, uint64_t address, struct model_mapping *out)
{
	const struct mapping *mapping = submit_memory_find(memory, address);

	if (!mapping || !load(memory, buffer_of(mapping)))
		return false;

	bool repeats = mapping->flags & DRM_ASAHI_BIND_SINGLE_PAGE;

	*out = (struct model_mapping){
		.address = repeats ? address - address % CAPTURE_PAGE_SIZE : mapping->start,
		.size_B = repeats ? CAPTURE_PAGE_SIZE : mapping->end - mapping->start,
		.host = buffer_of(mapping)->host + mapping->offset_B,
		.readable = mapping->flags & DRM_ASAHI_BIND_READ,
		.writable = mapping->flags & DRM_ASAHI_BIND_WRITE,
	};
	return true;
}

static size_t copy_out(void *memory, uint64_t address, uint8_t *to, size_t size_B, bool as_gpu)
{
	struct model_mapping mapping;
	size_t done_B = 0;

	while (done_B < size_B && translate(memory, address + done_B, &mapping) &&
	       (mapping.readable || !as_gpu)) {
		uint64_t offset_B = address + done_B - mapping.address;
		size_t part_B = MIN(size_B - done_B, mapping.size_B - offset_B);

		memcpy(to + done_B, (uint8_t *)mapping.host + offset_B, part_B);
		done_B += part_B;
	}
	return done_B;
}

size_t submit_memory_read(struct submit_memory *memory, uint64_t address, void *to, size_t size_B)
{
	return copy_out(memory, address, to, size_B, false);
}

bool submit_memory_gpu_wrote(struct submit_memory *memory, uint64_t address, size_t size_B)
{
	const struct mapping *mapping = submit_memory_find(memory, address);

	if (!mapping || !load(memory, buffer_of(mapping)))
		return false;

	const struct timeline_buffer *buffer = buffer_of(mapping);
	uint64_t offset_B = mapping_offset_B(mapping, address);
	const struct page_history *page = timeline_page(buffer, offset_B);
	size_t at_B = offset_B % CAPTURE_PAGE_SIZE, part_B = MIN(size_B, CAPTURE_PAGE_SIZE - at_B);
	const uint8_t *start =
		page_store_get(memory->timeline->pages, page_history_at(page, memory->time));

	if (start && memcmp(start + at_B, buffer->host + offset_B, part_B) != 0)
		return true;
	if (page && page->has_gpu_version &&
	    timeline_last_change(memory->timeline, buffer, offset_B, part_B, memory->time,
				 RECENT_VERSIONS) %
		    2)
		return true;
	return part_B < size_B &&
	       submit_memory_gpu_wrote(memory, address + part_B, size_B - part_B);
}

struct model_memory submit_memory_for_model(struct submit_memory *memory)
{
	return (struct model_memory){ .context = memory, .translate = translate };
}

static size_t read_for_decoder(void *memory, uint64_t address, void *to, size_t size_B)
{
	return copy_out(memory, address, to, size_B, true);
}

static bool wrote_for_decoder(void *memory, uint64_t address, size_t size_B)
{
	return submit_memory_gpu_wrote(memory, address, size_B);
}

struct decode_memory submit_memory_for_decoder(struct submit_memory *memory)
{
	return (struct decode_memory){ memory, read_for_decoder, wrote_for_decoder };
}

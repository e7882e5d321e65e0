// SPDX-License-Identifier: MIT
#include "capture/memory.h"

#include <inttypes.h>
#include <unistd.h>

#define CHUNK_PAGES 256
#define MAP_FLAGS (DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE | DRM_ASAHI_BIND_SINGLE_PAGE)

struct versions {
	struct page *before, *after;
	bool is_changed; /* by the present submit; otherwise `after` is not used */
};

_Alignas(uint64_t) const uint8_t memory_zeros[CAPTURE_PAGE_SIZE];

static int compare_keys(struct memory_id x, struct memory_id y)
{
	return COMPARE(x.process, y.process) ?: COMPARE(x.id, y.id);
}

static int compare_vms(const void *a, const void *b)
{
	return compare_keys(((const struct memory_vm *)a)->key, ((const struct memory_vm *)b)->key);
}

static int compare_buffers(const void *a, const void *b)
{
	return compare_keys(((const struct memory_buffer *)a)->key,
			    ((const struct memory_buffer *)b)->key);
}

static int vm_is_of(const void *process, const void *vm)
{
	return COMPARE(*(const uint32_t *)process, ((const struct memory_vm *)vm)->key.process);
}

static int buffer_is_of(const void *process, const void *buffer)
{
	return COMPARE(*(const uint32_t *)process,
		       ((const struct memory_buffer *)buffer)->key.process);
}

void memory_init(struct memory *memory, const struct memory_mirror *mirror)
{
	*memory = (struct memory){ .mirror = mirror ? *mirror : (struct memory_mirror){ 0 } };

	/* A replay holds each page twice: here and on the device. */
	memory->max_filled_B = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / (mirror ? 3 : 2);
}

struct memory_vm *memory_find_vm(const struct memory *memory, struct memory_id key,
				 struct error *error)
{
	struct memory_vm *vm =
		tree_find(&memory->vms, &(struct memory_vm){ .key = key }, compare_vms);

	if (!vm)
		error_set(error, ERROR_INPUT, "there is no VM %u", key.id);
	return vm;
}

struct memory_buffer *memory_find_buffer(const struct memory *memory, struct memory_id key,
					 struct error *error)
{
	struct memory_buffer *buffer =
		tree_find(&memory->buffers, &(struct memory_buffer){ .key = key }, compare_buffers);

	if (!buffer)
		error_set(error, ERROR_INPUT, "there is no buffer %u", key.id);
	return buffer;
}

static bool count_object(struct memory *memory, bool exists, uint32_t id, struct error *error)
{
	if (exists)
		return error_set(error, ERROR_INPUT, "id %u is in use", id);
	if (memory->objects == MEMORY_MAX_OBJECTS)
		return error_set(error, ERROR_INPUT, "more than the limit of %d VMs and buffers",
				 MEMORY_MAX_OBJECTS);
	memory->objects++;
	return true;
}

bool memory_add_vm(struct memory *memory, uint32_t process, const struct capture_vm *record,
		   struct error *error)
{
	struct memory_vm key = { .key = { process, record->id },
				 .kernel_start = record->kernel_start,
				 .kernel_end = record->kernel_end };

	if (!count_object(memory, tree_find(&memory->vms, &key, compare_vms), record->id, error))
		return false;

	struct memory_vm *vm = tree_intern(&memory->vms, &key, sizeof(key), compare_vms);

	return !memory->mirror.add_vm || memory->mirror.add_vm(memory->mirror.context, vm, error);
}

static size_t page_count(const struct memory_buffer *buffer)
{
	return buffer->size_B / CAPTURE_PAGE_SIZE;
}

bool memory_add_buffer(struct memory *memory, uint32_t process, const struct capture_buffer *record,
		       struct error *error)
{
	struct memory_buffer key = { .key = { process, record->id },
				     .flags = record->flags,
				     .size_B = record->size };

	if (!key.size_B || key.size_B % CAPTURE_PAGE_SIZE)
		return error_set(error, ERROR_INPUT,
				 "a buffer of %" PRIu64 " bytes is not whole pages", key.size_B);
	if (key.size_B > MEMORY_MAX_BUFFER_B || memory->total_B + key.size_B > MEMORY_MAX_TOTAL_B)
		return error_set(error, ERROR_INPUT,
				 "a buffer of %" PRIu64
				 " bytes passes the limit of %d GiB each and %d GiB in all",
				 key.size_B, (int)(MEMORY_MAX_BUFFER_B >> 30),
				 (int)(MEMORY_MAX_TOTAL_B >> 30));
	if (!count_object(memory, tree_find(&memory->buffers, &key, compare_buffers), record->id,
			  error))
		return false;

	key.chunks = xcalloc(DIV_ROUND_UP(page_count(&key), CHUNK_PAGES), sizeof(*key.chunks));
	memory->total_B += key.size_B;

	struct memory_buffer *buffer =
		tree_intern(&memory->buffers, &key, sizeof(key), compare_buffers);

	return !memory->mirror.add_buffer ||
	       memory->mirror.add_buffer(memory->mirror.context, buffer, error);
}

bool memory_map(struct memory *memory, uint32_t process, const struct capture_map *map,
		struct error *error)
{
	const struct drm_asahi_gem_bind_op *op = &map->op;
	struct memory_vm *vm =
		memory_find_vm(memory, (struct memory_id){ process, map->vm }, error);
	struct memory_buffer *buffer = NULL;
	uint64_t used_B = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? CAPTURE_PAGE_SIZE : op->range;

	if (!vm || (op->flags != DRM_ASAHI_BIND_UNBIND &&
		    !(buffer = memory_find_buffer(memory, (struct memory_id){ process, op->handle },
						  error))))
		return false;
	if (!space_fits(op) || (buffer && op->flags & ~MAP_FLAGS))
		return error_set(error, ERROR_INPUT,
				 "no VM can map %#llx bytes at %#llx with flags %#x", op->range,
				 op->addr, op->flags);
	if (buffer && (op->offset > buffer->size_B || used_B > buffer->size_B - op->offset))
		return error_set(error, ERROR_INPUT,
				 "the mapping at %#llx reaches outside buffer %u", op->addr,
				 op->handle);
	if (vm->space.map.count >= MEMORY_MAX_MAPPINGS)
		return error_set(error, ERROR_INPUT, "more than the limit of %d mappings in a VM",
				 MEMORY_MAX_MAPPINGS);

	space_apply(&vm->space, op, buffer ? &buffer->mapped : NULL);
	return !memory->mirror.map ||
	       memory->mirror.map(memory->mirror.context, vm, *op, buffer, error);
}

static void page_assign(struct page **place, struct page *page)
{
	struct page *old = *place;

	if ((*place = page))
		page->references++;
	if (old && !--old->references)
		free(old);
}

/* Pages count wherever they are used, as they would on a device. */
static void version_assign(struct memory *memory, struct page **version, struct page *page)
{
	memory->filled_B += ((int64_t) !!page - !!*version) * CAPTURE_PAGE_SIZE;
	page_assign(version, page);
}

static struct versions *find_versions(const struct memory_buffer *buffer, uint32_t index)
{
	struct versions *chunk = buffer->chunks[index / CHUNK_PAGES];

	return chunk ? &chunk[index % CHUNK_PAGES] : NULL;
}

static bool check_page(const struct memory *memory, const struct memory_buffer *buffer,
		       const struct capture_page *record, size_t size_B, struct error *error)
{
	bool has_bytes =
		record->source == CAPTURE_PAGE_BYTES || record->source == CAPTURE_PAGE_KEEP;

	if (record->index >= page_count(buffer))
		return error_set(error, ERROR_INPUT, "page %u is outside buffer %u", record->index,
				 record->buffer);
	if (record->source > CAPTURE_PAGE_SLOT || record->slot >= CAPTURE_SLOTS ||
	    size_B != sizeof(*record) + has_bytes * CAPTURE_PAGE_SIZE ||
	    (record->source == CAPTURE_PAGE_SLOT && !memory->slots[record->slot]))
		return error_set(error, ERROR_INPUT,
				 "a page of %zu bytes has source %u and slot %u", size_B,
				 record->source, record->slot);
	if (memory->filled_B >= memory->max_filled_B)
		return error_set(error, ERROR_INPUT,
				 "the buffers hold over %" PRIu64
				 " MiB, which is too much for this machine",
				 memory->max_filled_B >> 20);
	return true;
}

bool memory_set_page(struct memory *memory, uint32_t process, const struct capture_page *record,
		     size_t size_B, bool by_job, struct error *error)
{
	struct memory_buffer *buffer =
		memory_find_buffer(memory, (struct memory_id){ process, record->buffer }, error);
	struct page *page = NULL;

	if (!buffer || !check_page(memory, buffer, record, size_B, error))
		return false;
	if (record->source == CAPTURE_PAGE_SLOT) {
		page = memory->slots[record->slot];
	} else if (record->source != CAPTURE_PAGE_ZEROS) {
		page = xreallocarray(NULL, 1, sizeof(*page));
		page->references = 0;
		memcpy(page->bytes, record + 1, CAPTURE_PAGE_SIZE);
	}
	if (record->source == CAPTURE_PAGE_KEEP)
		page_assign(&memory->slots[record->slot], page);

	if (!find_versions(buffer, record->index))
		buffer->chunks[record->index / CHUNK_PAGES] =
			xcalloc(MIN(page_count(buffer), CHUNK_PAGES), sizeof(struct versions));

	struct versions *versions = find_versions(buffer, record->index);

	if (by_job && !versions->is_changed)
		vec_push(&memory->changes, (struct memory_change){ buffer, record->index });
	versions->is_changed = by_job;
	version_assign(memory, by_job ? &versions->after : &versions->before, page);
	if (!by_job && memory->mirror.set_page)
		memory->mirror.set_page(memory->mirror.context, buffer, record->index, page);
	return true;
}

const uint8_t *memory_page(const struct memory_buffer *buffer, uint32_t index, bool after_job)
{
	const struct versions *versions = find_versions(buffer, index);
	const struct page *page = !versions                         ? NULL :
				  after_job && versions->is_changed ? versions->after :
								      versions->before;

	return page ? page->bytes : memory_zeros;
}

void memory_end_submit(struct memory *memory)
{
	vec_foreach(change, &memory->changes) {
		struct versions *versions = find_versions(change->buffer, change->index);

		version_assign(memory, &versions->before, versions->after);
		version_assign(memory, &versions->after, NULL);
		versions->is_changed = false;
	}
	memory->changes.count = 0;
}

void memory_free_vm(struct memory *memory, struct memory_vm *vm)
{
	if (memory->mirror.free_vm)
		memory->mirror.free_vm(memory->mirror.context, vm);
	tdelete(vm, &memory->vms, compare_vms);
	address_map_unmap(&vm->space.map, WHOLE_MAP);
	memory->objects--;
	free(vm);
}

void memory_free_buffer(struct memory *memory, struct memory_buffer *buffer)
{
	if (memory->mirror.free_buffer)
		memory->mirror.free_buffer(memory->mirror.context, buffer);
	tdelete(buffer, &memory->buffers, compare_buffers);
	space_unmap_buffer(&buffer->mapped);
	for (size_t c = 0; c < DIV_ROUND_UP(page_count(buffer), CHUNK_PAGES); c++) {
		for (size_t i = 0; buffer->chunks[c] && i < MIN(page_count(buffer), CHUNK_PAGES);
		     i++)
			version_assign(memory, &buffer->chunks[c][i].before, NULL);
		free(buffer->chunks[c]);
	}
	memory->objects--;
	memory->total_B -= buffer->size_B;
	free(buffer->chunks);
	free(buffer);
}

void memory_free_process(struct memory *memory, uint32_t process)
{
	for (void *vm; (vm = tree_find(&memory->vms, &process, vm_is_of));)
		memory_free_vm(memory, vm);
	for (void *buffer; (buffer = tree_find(&memory->buffers, &process, buffer_is_of));)
		memory_free_buffer(memory, buffer);
}

void memory_free(struct memory *memory)
{
	memory_end_submit(memory);
	while (memory->vms)
		memory_free_vm(memory, tree_any(&memory->vms));
	while (memory->buffers)
		memory_free_buffer(memory, tree_any(&memory->buffers));
	for (size_t i = 0; i < CAPTURE_SLOTS; i++)
		page_assign(&memory->slots[i], NULL);
	vec_free(&memory->changes);
}

static size_t read_version(const struct memory_vm *vm, uint64_t address, uint8_t *to, size_t size_B,
			   bool after_job)
{
	size_t done_B = 0;

	for (const struct mapping *m; done_B < size_B &&
				      (m = address_map_find(&vm->space.map, address + done_B)) &&
				      m->flags & DRM_ASAHI_BIND_READ;) {
		uint64_t offset_B = mapping_offset_B(m, address + done_B);
		size_t in_page_B = offset_B % CAPTURE_PAGE_SIZE;
		size_t part_B = MIN(size_B - done_B, CAPTURE_PAGE_SIZE - in_page_B);
		const uint8_t *page = memory_page((const struct memory_buffer *)m->buffer,
						  offset_B / CAPTURE_PAGE_SIZE, after_job);

		memcpy(to + done_B, page + in_page_B, part_B);
		done_B += part_B;
	}
	return done_B;
}

static size_t read_after_job(void *vm, uint64_t address, void *to, size_t size_B)
{
	return read_version(vm, address, to, size_B, true);
}

static bool job_wrote(void *vm, uint64_t address, size_t size_B)
{
	uint8_t before[G13_LAYOUT_MAX_B], after[G13_LAYOUT_MAX_B];

	size_B = read_version(vm, address, before, MIN(size_B, sizeof(before)), false);
	read_version(vm, address, after, size_B, true);
	return memcmp(before, after, size_B) != 0;
}

struct decode_memory memory_for_decoder(const struct memory_vm *vm)
{
	return (struct decode_memory){ (void *)vm, read_after_job, job_wrote };
}

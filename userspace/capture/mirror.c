// SPDX-License-Identifier: MIT
#include "capture/mirror.h"

#include <sys/mman.h>

#include "capture/watch.h"
#include "sim/settings.h"
#include "util/observer.h"

struct device_vm {
	struct gpu_vm vm;
	struct gpu_queue queue; /* for vm.usc_base */
};

struct device_buffer {
	uint32_t handle;
	uint8_t *map;
	struct watch watch;
};

static bool add_vm(void *device, struct memory_vm *vm, struct error *error)
{
	struct drm_asahi_vm_create create = { .kernel_start = vm->kernel_start,
					      .kernel_end = vm->kernel_end };
	struct device_vm *ours = vm->user = xcalloc(1, sizeof(*ours));
	bool ok = gpu_ioctl(device, ASAHI_VM_CREATE, &create, error);

	ours->vm = (struct gpu_vm){ .device = device, .id = ok ? create.vm_id : 0 };
	return ok;
}

static void free_vm(void *device UNUSED, struct memory_vm *vm)
{
	struct device_vm *ours = vm->user;

	gpu_queue_destroy(&ours->queue);
	gpu_vm_destroy(&ours->vm);
	free(ours);
}

static bool add_buffer(void *context, struct memory_buffer *buffer, struct error *error)
{
	const struct gpu_device *device = context;
	struct device_buffer *ours = buffer->user = xcalloc(1, sizeof(*ours));
	struct drm_asahi_gem_create create = { .size = buffer->size_B,
					       .flags = buffer->flags & DRM_ASAHI_GEM_WRITEBACK };

	bool can_sleep = getenv(SIM_ENV_SESSION) && watch_start(device->fd, true);

	if (!gpu_ioctl(device, ASAHI_GEM_CREATE, &create, error))
		return false;
	ours->handle = create.handle;
	watch_init(&ours->watch, &buffer->mapped, create.handle, buffer->size_B, can_sleep);

	struct drm_asahi_gem_mmap_offset offset = { .handle = create.handle };

	if (!gpu_ioctl(device, ASAHI_GEM_MMAP_OFFSET, &offset, error))
		return false;

	void *map = mmap(NULL, buffer->size_B, PROT_READ | PROT_WRITE, MAP_SHARED | OBSERVER_MAP,
			 device->fd, offset.offset);

	if (map == MAP_FAILED)
		return error_set(error, ERROR_FAILED, "mmap: %m");
	ours->map = map;
	return true;
}

static void free_buffer(void *device, struct memory_buffer *buffer)
{
	struct device_buffer *ours = buffer->user;

	watch_free(&ours->watch);
	if (ours->map)
		munmap(ours->map, buffer->size_B);
	if (ours->handle)
		drmCloseBufferHandle(((struct gpu_device *)device)->fd, ours->handle);
	free(ours);
}

static bool map(void *device, const struct memory_vm *vm, struct drm_asahi_gem_bind_op op,
		const struct memory_buffer *buffer, struct error *error)
{
	struct drm_asahi_vm_bind bind = { .vm_id = ((struct device_vm *)vm->user)->vm.id,
					  .num_binds = 1,
					  .stride = sizeof(op),
					  .userptr = (uintptr_t)&op };

	op.handle = buffer ? ((struct device_buffer *)buffer->user)->handle : 0;
	return !op.range || gpu_ioctl(device, ASAHI_VM_BIND, &bind, error);
}

uint8_t *mirror_page(const struct memory_buffer *buffer, uint32_t index)
{
	return ((struct device_buffer *)buffer->user)->map + (size_t)index * CAPTURE_PAGE_SIZE;
}

static void set_page(void *device UNUSED, const struct memory_buffer *buffer, uint32_t index,
		     const struct page *page)
{
	memcpy(mirror_page(buffer, index), page ? page->bytes : memory_zeros, CAPTURE_PAGE_SIZE);
}

void mirror_restore(const struct memory_vm *vm, uint64_t address, size_t size_B)
{
	for (size_t part_B; size_B; address += part_B, size_B -= part_B) {
		const struct mapping *mapping = address_map_find(&vm->space.map, address);
		size_t in_page_B = address % CAPTURE_PAGE_SIZE;

		part_B = MIN(size_B, CAPTURE_PAGE_SIZE - in_page_B);
		if (!mapping)
			continue;

		const struct memory_buffer *buffer = (const struct memory_buffer *)mapping->buffer;
		uint32_t index = mapping_offset_B(mapping, address) / CAPTURE_PAGE_SIZE;

		memcpy(mirror_page(buffer, index) + in_page_B,
		       memory_page(buffer, index, true) + in_page_B, part_B);
	}
}

struct memory_mirror mirror_on(struct gpu_device *device)
{
	return (struct memory_mirror){ device,   add_vm,  add_buffer, map,
				       set_page, free_vm, free_buffer };
}

/* The only handles in commands are those of timestamps, whose recorded values a replay keeps. */
static void drop_handles(struct gpu_commands *commands)
{
	struct uapi_command command;

	for (size_t at_B = 0;
	     uapi_command_next(commands->bytes.items, commands->bytes.count, &at_B, &command);) {
		if (!command.type)
			continue;
		uapi_foreach(field, command.type) {
			if (field->kind == UAPI_HANDLE)
				uapi_set(field, &command.work, 0);
		}
		memcpy((void *)command.bytes, &command.work,
		       MIN(command.header.size, command.type->size_B));
	}
}

bool mirror_submit(const struct submit *submit, unsigned timeout_ms, int *status,
		   struct error *error)
{
	struct device_vm *ours = submit->vm->user;
	struct gpu_commands commands = { .bytes.count = submit->commands.count };

	if (!ours->queue.id || ours->vm.usc_base != submit->usc_exec_base) {
		gpu_queue_destroy(&ours->queue);
		ours->vm.usc_base = submit->usc_exec_base;
		if (!gpu_queue_create(&ours->queue, &ours->vm, error))
			return false;
	}

	memcpy(vec_reserve(&commands.bytes, submit->commands.count + 1), submit->commands.items,
	       submit->commands.count);
	drop_handles(&commands);

	bool ok = gpu_queue_submit(&ours->queue, &commands, error) &&
		  gpu_sync_status(ours->vm.device, ours->queue.syncobj, timeout_ms, status, error);

	vec_free(&commands.bytes);
	return ok;
}

struct visit {
	mirror_visit_fn *visit;
	void *context;
	const struct memory_buffer *buffer;
};

static void visit_pages(void *context, uint32_t first, uint32_t count)
{
	const struct visit *visit = context;

	visit->visit(visit->context, visit->buffer, first, count);
}

void mirror_visit_written(struct memory_vm *vm, mirror_visit_fn *visit, void *context)
{
	int fd = ((struct device_vm *)vm->user)->vm.device->fd;

	watch_poll(fd, true);
	for (struct space_use *use = LIST_FIRST(&vm->space.awake), *next; use; use = next) {
		next = LIST_NEXT(use, link);

		struct visit each = { visit, context, (const struct memory_buffer *)use->buffer };
		struct device_buffer *ours = each.buffer->user;

		if (!use->writable_mappings || !watch_scan(&ours->watch, fd, visit_pages, &each))
			space_sleep(use);
	}
}

static bool translate(const struct memory_vm *vm, uint64_t address, bool recorded,
		      struct model_mapping *out)
{
	const struct mapping *mapping = address_map_find(&vm->space.map, address);

	if (!mapping)
		return false;

	const struct memory_buffer *buffer = (const struct memory_buffer *)mapping->buffer;
	uint32_t index = mapping_offset_B(mapping, address) / CAPTURE_PAGE_SIZE;

	*out = (struct model_mapping){
		.address = address - address % CAPTURE_PAGE_SIZE,
		.size_B = CAPTURE_PAGE_SIZE,
		.host = recorded ? (void *)memory_page(buffer, index, true) :
				   mirror_page(buffer, index),
		.readable = true,
	};
	return true;
}

static bool translate_recorded(void *vm, uint64_t address, struct model_mapping *out)
{
	return translate(vm, address, true, out);
}

static bool translate_replayed(void *vm, uint64_t address, struct model_mapping *out)
{
	return translate(vm, address, false, out);
}

struct model_memory mirror_recorded(const struct memory_vm *vm)
{
	return (struct model_memory){ .context = (void *)vm, .translate = translate_recorded };
}

struct model_memory mirror_replayed(const struct memory_vm *vm)
{
	return (struct model_memory){ .context = (void *)vm, .translate = translate_replayed };
}

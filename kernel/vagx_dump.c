// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Core dumps: a capture of the one command that failed, with its VM as it was left. */
#include <linux/devcoredump.h>
#include <linux/vmalloc.h>

#include "shared/capture_format.h"
#include "vagx_drv.h"

#define MAX_MEMORY_SIZE	SZ_64M	/* for the records of buffers, mappings and pages */
#define MAX_READ_SIZE	SZ_256M	/* which bounds the time, since zeros take no room */
#define OTHER_SIZE	SZ_4K	/* enough for all the rest */
#define DUMP_VM_ID	1

struct vagx_dump {
	u8 *data; /* NULL while measuring */
	size_t size, memory_left, read;
	bool cut_short; /* a limit was reached */
	bool has_gaps;  /* something could not be read */
	u8 page[CAPTURE_PAGE_SIZE];
};

static void vagx_dump_bytes(struct vagx_dump *dump, const void *bytes, size_t size)
{
	if (dump->data && size)
		memcpy(dump->data + dump->size, bytes, size);
	dump->size += size;
}

/* The caller adds @more bytes to the payload. */
static void vagx_dump_record(struct vagx_dump *dump, enum capture_type type, const void *payload,
			     size_t size, size_t more)
{
	const struct capture_record record = { .type = type, .size = size + more, .process = 1 };

	vagx_dump_bytes(dump, &record, sizeof(record));
	vagx_dump_bytes(dump, payload, size);
}

/* Nothing fits after the first record that does not, since it may refer to that one. */
static bool vagx_dump_take_room(struct vagx_dump *dump, size_t payload_size)
{
	size_t size = sizeof(struct capture_record) + payload_size;

	dump->cut_short |= size > dump->memory_left;
	if (!dump->cut_short)
		dump->memory_left -= size;
	return !dump->cut_short;
}

static u32 vagx_dump_id(struct drm_gem_object *object)
{
	return lower_32_bits(to_vagx_bo(object)->serial);
}

static void vagx_dump_page(struct vagx_dump *dump, struct drm_gem_object *object, u64 offset)
{
	const struct capture_page page = {
		.buffer = vagx_dump_id(object),
		.index = offset / CAPTURE_PAGE_SIZE,
		.source = CAPTURE_PAGE_BYTES,
	};

	cond_resched();
	dump->read += sizeof(dump->page);
	dump->cut_short |= dump->read > MAX_READ_SIZE;
	if (mem_is_zero(dump->page, sizeof(dump->page)) ||
	    !vagx_dump_take_room(dump, sizeof(page) + sizeof(dump->page)))
		return;

	vagx_dump_record(dump, CAPTURE_PAGE, &page, sizeof(page), sizeof(dump->page));
	vagx_dump_bytes(dump, dump->page, sizeof(dump->page));
}

/* Visits only the pages that exist, and makes no others. */
static void vagx_dump_own_pages(struct vagx_dump *dump, struct drm_gem_object *object)
{
	loff_t offset = 0;

	while (offset < object->size && !dump->cut_short) {
		unsigned long index = offset >> PAGE_SHIFT;

		if (!xa_find(&object->filp->f_mapping->i_pages, &index, ULONG_MAX, XA_PRESENT))
			return;

		offset = max_t(loff_t, offset, ALIGN_DOWN(index << PAGE_SHIFT, CAPTURE_PAGE_SIZE));
		if (kernel_read(object->filp, dump->page, CAPTURE_PAGE_SIZE, &offset) !=
		    CAPTURE_PAGE_SIZE) {
			dump->has_gaps = true;
			return;
		}
		vagx_dump_page(dump, object, offset - CAPTURE_PAGE_SIZE);
	}
}

/* A last part of a page cannot be bound, and is left out. */
static void vagx_dump_imported_pages(struct vagx_dump *dump, struct drm_gem_object *object)
{
	struct iosys_map map;

	if (drm_gem_vmap(object, &map)) {
		dump->has_gaps = true;
		return;
	}

	for (u64 offset = 0; offset + CAPTURE_PAGE_SIZE <= object->size && !dump->cut_short;
	     offset += CAPTURE_PAGE_SIZE) {
		iosys_map_memcpy_from(dump->page, &map, offset, CAPTURE_PAGE_SIZE);
		vagx_dump_page(dump, object, offset);
	}
	drm_gem_vunmap(object, &map);
}

/* True of one mapping for each buffer. */
static bool vagx_stands_for_buffer(const struct drm_gpuva *va)
{
	return list_is_first(&va->gem.entry, &va->vm_bo->list.gpuva);
}

static void vagx_dump_mappings(struct vagx_dump *dump, struct vagx_vm *vm)
{
	struct drm_gpuva *va;

	drm_gpuvm_for_each_va(va, &vm->gpuvm) {
		const struct capture_buffer buffer = {
			.id = vagx_dump_id(va->gem.obj),
			.size = ALIGN_DOWN(va->gem.obj->size, CAPTURE_PAGE_SIZE),
		};

		if (vagx_stands_for_buffer(va) && vagx_dump_take_room(dump, sizeof(buffer)))
			vagx_dump_record(dump, CAPTURE_BUFFER, &buffer, sizeof(buffer), 0);
	}

	drm_gpuvm_for_each_va(va, &vm->gpuvm) {
		const struct capture_map map = {
			.vm = DUMP_VM_ID,
			.op.flags = to_vagx_mapping(va)->flags,
			.op.handle = vagx_dump_id(va->gem.obj),
			.op.offset = va->gem.offset,
			.op.range = va->va.range,
			.op.addr = va->va.addr,
		};

		if (vagx_dump_take_room(dump, sizeof(map)))
			vagx_dump_record(dump, CAPTURE_MAP, &map, sizeof(map), 0);
	}
}

/* Small buffers come first: they hold the streams, descriptors and shaders. */
static void vagx_dump_memory(struct vagx_dump *dump, struct vagx_vm *vm)
{
	struct drm_gpuva *va;

	guard(mutex)(&vm->lock);
	vagx_dump_mappings(dump, vm);

	for (int order = ilog2(CAPTURE_PAGE_SIZE); order <= ilog2(VAGX_MAX_BO_SIZE); order++) {
		drm_gpuvm_for_each_va(va, &vm->gpuvm) {
			if (ilog2(va->gem.obj->size) != order || !vagx_stands_for_buffer(va))
				continue;
			if (drm_gem_is_imported(va->gem.obj))
				vagx_dump_imported_pages(dump, va->gem.obj);
			else
				vagx_dump_own_pages(dump, va->gem.obj);
		}
	}
}

static void vagx_dump_start(struct vagx_dump *dump, const struct vagx_queue *queue)
{
	const struct vagx_client *client = queue->client;
	const struct capture_vm vm = {
		.id = DUMP_VM_ID,
		.kernel_start = queue->vm->kernel.start,
		.kernel_end = queue->vm->kernel.end,
	};
	struct capture_header header = { .version = CAPTURE_VERSION, .flags = CAPTURE_CORE_DUMP };
	struct capture_device device = { .backend = CAPTURE_VAGX };

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	vagx_fill_params(&device.params, READ_ONCE(client->vdev->engine.chip),
			 READ_ONCE(client->vdev->engine.soft_faults));

	vagx_dump_bytes(dump, &header, sizeof(header));
	vagx_dump_record(dump, CAPTURE_DEVICE, &device, sizeof(device), 0);
	vagx_dump_record(dump, CAPTURE_PROCESS, client->program, strlen(client->program), 0);
	vagx_dump_record(dump, CAPTURE_VM, &vm, sizeof(vm), 0);
}

static void vagx_dump_command(struct vagx_dump *dump, const struct vagx_serve_command *command,
			      int error)
{
	bool render = command->ring == VAGX_RING_RENDER;
	const struct capture_submit submit = {
		.vm = DUMP_VM_ID,
		.usc_exec_base = command->usc_exec_base,
	};
	const struct drm_asahi_cmd_header header = {
		.cmd_type = render ? DRM_ASAHI_CMD_RENDER : DRM_ASAHI_CMD_COMPUTE,
		.size = render ? sizeof(command->payload.render) : sizeof(command->payload.compute),
		.vdm_barrier = DRM_ASAHI_BARRIER_NONE,
		.cdm_barrier = DRM_ASAHI_BARRIER_NONE,
	};
	const struct capture_result result = { .outcome = CAPTURE_FINISHED, .error = -error };

	vagx_dump_record(dump, CAPTURE_SUBMIT, &submit, sizeof(submit),
			 sizeof(header) + header.size);
	vagx_dump_bytes(dump, &header, sizeof(header));
	vagx_dump_bytes(dump, &command->payload, header.size);
	vagx_dump_record(dump, CAPTURE_RESULT, &result, sizeof(result), 0);
}

static void vagx_dump_note(struct vagx_dump *dump, const char *text)
{
	vagx_dump_record(dump, CAPTURE_NOTE, text, strlen(text), 0);
}

void vagx_coredump(struct vagx_queue *queue, const struct vagx_serve_command *command,
		   int error, const char *text)
{
	struct vagx_dump *dump __free(kvfree) = kvzalloc_obj(*dump);

	if (!dump)
		return;

	dump->memory_left = MAX_MEMORY_SIZE;
	vagx_dump_memory(dump, queue->vm);

	dump->data = vmalloc(dump->size + OTHER_SIZE);
	if (!dump->data)
		return;
	dump->memory_left = dump->size;
	dump->size = 0;
	dump->read = 0;
	dump->cut_short = false;

	vagx_dump_start(dump, queue);
	vagx_dump_memory(dump, queue->vm);

	/* The daemon is told to stop only when the watchdog has run out. */
	vagx_dump_command(dump, command, error == -ECANCELED ? -ETIMEDOUT : error);
	vagx_dump_note(dump, text);
	if (dump->cut_short || dump->has_gaps)
		vagx_dump_note(dump, "some memory was left out of this dump, and reads as zeros");
	vagx_dump_record(dump, CAPTURE_END, NULL, 0, 0);

	dev_coredumpv(queue->client->vdev->drm.dev, dump->data, dump->size, GFP_KERNEL);
}

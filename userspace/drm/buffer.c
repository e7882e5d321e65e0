/* SPDX-License-Identifier: MIT */
/*
 * Buffers. These rules come from the source of the asahi kernel driver:
 *
 * - Binds are of whole 16 KiB pages, and take effect at once. Jobs hold no reference to a buffer,
 *   so closing one that is in use faults the job.
 * - The GPU's mappings are coherent. The CPU's is write-combined unless WRITEBACK is asked for.
 * - A VM_PRIVATE buffer cannot be exported, nor hold timestamps.
 *
 * We differ from Mesa in two ways, both assumed to be safe. Streams and uniforms are write-back,
 * which leaves the GPU's mapping the same. Shader memory is read-only to the GPU: pages have no
 * execute permission, and earlier Mesa releases bound their helper program in this way.
 */
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "drm/gpu.h"
#include "util/tree.h"

#define BUFFER_MAX_B BIT(36)

static uint64_t whole_pages_B(uint64_t size_B)
{
	return ALIGN_UP(MAX(size_B, 1), GPU_PAGE_B);
}

static gpu_ranges *buffer_ranges(const struct gpu_buffer *buffer)
{
	return buffer->flags & GPU_BUFFER_USC ? &buffer->vm->free_usc : &buffer->vm->free_data;
}

/* Ranges that overlap compare equal, so a range of one byte finds the buffer that holds it. */
static int compare_buffers(const void *a, const void *b)
{
	const struct gpu_buffer *x = a, *y = b;

	return x->va + x->reserved_B <= y->va ? -1 : x->va >= y->va + y->reserved_B;
}

size_t gpu_vm_read(const struct gpu_vm *vm, uint64_t va, void *to, size_t size_B)
{
	const struct gpu_buffer *buffer = tree_find(
		&vm->buffers, &(struct gpu_buffer){ .va = va, .reserved_B = 1 }, compare_buffers);

	if (!buffer || va - buffer->va >= whole_pages_B(buffer->size_B))
		return 0;
	size_B = MIN(size_B, whole_pages_B(buffer->size_B) - (va - buffer->va));
	memcpy(to, (const uint8_t *)buffer->map + (va - buffer->va), size_B);
	return size_B;
}

/* Closing the handle also unbinds. */
static void memory_release(const struct gpu_buffer *buffer)
{
	if (buffer->map)
		munmap(buffer->map, whole_pages_B(buffer->size_B));
	if (buffer->handle)
		drmCloseBufferHandle(buffer->vm->device->fd, buffer->handle);
}

/* Sets the handle and the map. On failure the caller releases them. */
static bool memory_acquire(struct gpu_buffer *buffer, struct error *error)
{
	const struct gpu_device *device = buffer->vm->device;
	bool is_usc = buffer->flags & GPU_BUFFER_USC;
	bool is_private = !(buffer->flags & GPU_BUFFER_SHAREABLE);
	struct drm_asahi_gem_create create = {
		.size = whole_pages_B(buffer->size_B),
		.flags = (is_usc ? 0 : DRM_ASAHI_GEM_WRITEBACK) |
			 (is_private ? DRM_ASAHI_GEM_VM_PRIVATE : 0),
		.vm_id = is_private ? buffer->vm->id : 0,
	};

	buffer->handle = 0;
	buffer->map = NULL;
	if (!gpu_ioctl(device, ASAHI_GEM_CREATE, &create, error))
		return false;
	buffer->handle = create.handle;

	struct drm_asahi_gem_mmap_offset offset = { .handle = create.handle };

	if (!gpu_ioctl(device, ASAHI_GEM_MMAP_OFFSET, &offset, error))
		return false;

	void *map = mmap(NULL, create.size, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd,
			 (off_t)offset.offset);

	if (map == MAP_FAILED)
		return error_set(error, ERROR_FAILED, "mmap: %s", strerror(errno));
	buffer->map = map;

	struct drm_asahi_gem_bind_op op = {
		.flags = DRM_ASAHI_BIND_READ | (is_usc ? 0 : DRM_ASAHI_BIND_WRITE),
		.handle = create.handle,
		.range = create.size,
		.addr = buffer->va,
	};
	struct drm_asahi_vm_bind bind = {
		.vm_id = buffer->vm->id,
		.num_binds = 1,
		.stride = sizeof(op),
		.userptr = (uintptr_t)&op,
	};

	return gpu_ioctl(device, ASAHI_VM_BIND, &bind, error);
}

static struct gpu_buffer *buffer_create(struct gpu_vm *vm, uint64_t size_B, uint64_t max_B,
					enum gpu_buffer_flags flags, struct error *error)
{
	struct gpu_buffer *buffer = xcalloc(1, sizeof(*buffer));

	*buffer = (struct gpu_buffer){ .vm = vm, .flags = flags, .size_B = size_B };
	if (max_B <= BUFFER_MAX_B) {
		buffer->reserved_B = whole_pages_B(max_B);

		/* The extra page stays unbound, so that an overrun cannot reach the next buffer. */
		buffer->va =
			gpu_ranges_take(buffer_ranges(buffer), buffer->reserved_B + GPU_PAGE_B);
	}

	if (!buffer->va) {
		error_set(error, ERROR_FAILED, "out of GPU addresses");
	} else if (memory_acquire(buffer, error)) {
		tsearch(buffer, &vm->buffers, compare_buffers);
		return buffer;
	}

	error_prefix(error, "a buffer of %" PRIu64 " bytes: ", size_B);
	gpu_buffer_destroy(buffer);
	return NULL;
}

struct gpu_buffer *gpu_buffer_create(struct gpu_vm *vm, uint64_t size_B,
				     enum gpu_buffer_flags flags, struct error *error)
{
	return buffer_create(vm, size_B, size_B, flags, error);
}

struct gpu_buffer *gpu_buffer_create_growable(struct gpu_vm *vm, uint64_t size_B, uint64_t max_B,
					      struct error *error)
{
	return buffer_create(vm, size_B, MAX(size_B, max_B), 0, error);
}

bool gpu_buffer_grow(struct gpu_buffer *buffer, uint64_t size_B, uint64_t keep_B,
		     struct error *error)
{
	struct gpu_buffer grown = *buffer;

	if (size_B < buffer->size_B || size_B > buffer->reserved_B)
		return error_set(error, ERROR_FAILED, "a buffer cannot grow to %" PRIu64 " bytes",
				 size_B);

	/* The new bind replaces the old one. */
	grown.size_B = size_B;
	if (!memory_acquire(&grown, error)) {
		memory_release(&grown);
		return false;
	}
	memcpy(grown.map, buffer->map, MIN(keep_B, buffer->size_B));
	memory_release(buffer);
	*buffer = grown;
	return true;
}

void gpu_buffer_destroy(struct gpu_buffer *buffer)
{
	if (!buffer)
		return;
	tdelete(buffer, &buffer->vm->buffers, compare_buffers);
	memory_release(buffer);
	if (buffer->va)
		gpu_ranges_give(buffer_ranges(buffer), buffer->va, buffer->reserved_B + GPU_PAGE_B);
	free(buffer);
}

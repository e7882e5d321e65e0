// SPDX-License-Identifier: MIT
/* A file's handles to buffers: GEM, PRIME, mmap and timestamp objects. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/hazard/hazard.h"
#include "shim/memory/dirty.h"
#include "shim/node/ioctl.h"
#include "util/observer.h"

static uint64_t stamp_window_used_B;

static struct buffer_handle *handle_in(const struct file *file, const struct buffer *buffer)
{
	vec_foreach(handle, &buffer->handles) {
		if (handle->file == file)
			return handle;
	}
	return NULL;
}

/* Takes over the caller's reference. A file has at most one handle to a buffer. */
static uint32_t gem_add_handle(struct file *file, struct buffer *buffer)
{
	const struct buffer_handle *known = handle_in(file, buffer);

	if (known) {
		buffer->references--;
		return known->handle;
	}

	struct buffer_handle handle = { file, handles_add(&file->buffers, buffer) };

	vec_push(&buffer->handles, handle);
	return handle.handle;
}

int gem_close_handle(struct file *file, uint32_t handle)
{
	struct buffer *buffer = handles_remove(&file->buffers, handle);

	if (!buffer)
		return -EINVAL;
	*handle_in(file, buffer) = buffer->handles.items[buffer->handles.count - 1];
	buffer->handles.count--;
	vm_unmap_buffer(file, buffer);
	buffer_put(buffer);
	return 0;
}

int ioctl_gem_close(struct file *file, struct drm_gem_close *args)
{
	return gem_close_handle(file, args->handle);
}

int ioctl_gem_create(struct file *file, struct drm_asahi_gem_create *args)
{
	const struct vm *vm = handles_find(&file->vms, args->vm_id);
	struct buffer *buffer;
	__u64 size_B;
	int err = vagx_check_gem_create(args, vm, &size_B) ?: buffer_create(size_B, vm, &buffer);

	if (err)
		return err;
	buffer->is_cached = args->flags & DRM_ASAHI_GEM_WRITEBACK;
	args->handle = gem_add_handle(file, buffer);
	return 0;
}

int ioctl_gem_mmap_offset(struct file *file, struct drm_asahi_gem_mmap_offset *args)
{
	const struct buffer *buffer = handles_find(&file->buffers, args->handle);
	int err = vagx_check_mmap_offset(args, buffer);

	if (!err)
		args->offset = buffer_mmap_offset(buffer);
	return err;
}

int gem_mmap(struct file *file, void **address, size_t size_B, int protection, int flags,
	     uint64_t offset)
{
	struct buffer *buffer = buffer_at_mmap_offset(offset);

	if (!buffer || size_B > ALIGN_UP(buffer->size_B, getpagesize()))
		return -EINVAL;
	if (!handle_in(file, buffer))
		return -EACCES;
	if ((flags & MAP_TYPE) == MAP_PRIVATE)
		return -EINVAL;

	int placement = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE);

	if (!*address && !placement && buffer->fd < 0)
		*address = pool_suggest_address(&buffer->pooled);
	*address =
		mmap(*address, size_B, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | placement, -1, 0);
	if (*address == MAP_FAILED)
		return errno == ENOMEM ? process_refuse_exhausted(-ENOMEM, "map a buffer") : -errno;

	int err = buffer_map(buffer, *address, size_B, protection);

	if (err) {
		munmap(*address, size_B);
		return err;
	}
	dirty_note_mmap(buffer, *address, size_B);
	if (!(flags & OBSERVER_MAP))
		hazard_note_mmap(buffer, *address, size_B, protection);
	return 0;
}

int ioctl_prime_export(struct file *file, struct drm_prime_handle *args)
{
	struct buffer *buffer = handles_find(&file->buffers, args->handle);

	if (args->flags & ~(DRM_CLOEXEC | DRM_RDWR))
		return -EINVAL;
	if (!buffer)
		return -ENOENT;
	if (buffer->private_to)
		return -EINVAL;

	buffer->references++;

	int fd = buffer_export(buffer, args->flags);

	buffer_put(buffer);
	if (fd >= 0)
		args->fd = fd;
	return MIN(fd, 0);
}

int ioctl_prime_import(struct file *file, struct drm_prime_handle *args)
{
	struct buffer *buffer;
	int err = buffer_import(args->fd, &buffer);

	if (!err)
		args->handle = gem_add_handle(file, buffer);
	return err;
}

void stamp_object_put(struct stamp_object *object)
{
	if (--object->references)
		return;
	stamp_window_used_B -= object->size_B;
	buffer_put(object->buffer);
	free(object);
}

int ioctl_gem_bind_object(struct file *file, struct drm_asahi_gem_bind_object *args)
{
	struct buffer *buffer = handles_find(&file->buffers, args->handle);
	struct stamp_object *object;
	int err = vagx_check_bind_object(args, buffer ? buffer->size_B : 0,
					 buffer && buffer->private_to);

	if (err)
		return err;

	if (args->op == DRM_ASAHI_BIND_OBJECT_OP_UNBIND) {
		object = handles_remove(&file->stamp_objects, args->object_handle);
		if (!object)
			return -ENOENT;
		stamp_object_put(object);
		return 0;
	}

	if (args->range > VAGX_TIMESTAMP_WINDOW - stamp_window_used_B)
		return -ENOSPC;
	stamp_window_used_B += args->range;
	buffer->references++;
	buffer->has_stamps = true;
	object = xcalloc(1, sizeof(*object));
	*object = (struct stamp_object){ 1, buffer, args->offset, args->range };
	args->object_handle = handles_add(&file->stamp_objects, object);
	return 0;
}

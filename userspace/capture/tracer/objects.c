// SPDX-License-Identifier: MIT
/* Follows what ioctls do to a file's handles. A VM is first described when a submit uses it. */
#include <sys/mman.h>
#include <unistd.h>

#include "capture/tracer/tracer.h"
#include "shared/vagx_validate.h"

void vagx_note_reliance(const char *what UNUSED)
{
}

static int compare_objects(const void *a, const void *b)
{
	const struct traced_object *x = a, *y = b;

	return COMPARE(x->kind, y->kind) ?: COMPARE(x->handle, y->handle);
}

struct traced_object *object_find(const struct traced_file *file, enum uapi_object kind,
				  uint32_t handle)
{
	return tree_find(&file->objects, &(struct traced_object){ .kind = kind, .handle = handle },
			 compare_objects);
}

void buffer_describe(struct traced_buffer *buffer)
{
	if (buffer->epoch == tracer.epoch)
		return;
	free(buffer->hashes);
	buffer->hashes = xcalloc(buffer->size_B / CAPTURE_PAGE_SIZE, sizeof(*buffer->hashes));
	buffer->id = ++tracer.last_id;
	buffer->has_other_writers |= buffer->epoch != 0; /* jobs on the earlier connection */
	buffer->epoch = tracer.epoch;
	watch_wake(&buffer->watch);
	link_send(CAPTURE_BUFFER,
		  (struct capture_buffer){ buffer->id, buffer->flags, buffer->size_B });
}

static void send_map(const struct traced_vm *vm, struct drm_asahi_gem_bind_op op,
		     struct traced_buffer *buffer)
{
	if (buffer) {
		buffer_describe(buffer);
		op.handle = buffer->id;
	}
	link_send(CAPTURE_MAP, (struct capture_map){ .vm = vm->id, .op = op });
}

void vm_describe(struct traced_vm *vm)
{
	if (vm->epoch == tracer.epoch)
		return;
	vm->id = ++tracer.last_id;
	vm->epoch = tracer.epoch;
	link_send(CAPTURE_VM, (struct capture_vm){ vm->id, 0, vm->kernel_start, vm->kernel_end });

	address_map_foreach(m, &vm->space.map) {
		send_map(vm,
			 (struct drm_asahi_gem_bind_op){ m->flags, 0, m->offset_B,
							 m->end - m->start, m->start },
			 (struct traced_buffer *)m->buffer);
	}
}

static void buffer_free(struct traced_buffer *buffer)
{
	if (buffer->epoch == tracer.epoch)
		link_send(CAPTURE_BUFFER_FREE, buffer->id);
	space_unmap_buffer(&buffer->mapped);
	if (buffer->map)
		munmap((void *)buffer->map, buffer->size_B);
	watch_free(&buffer->watch);
	free(buffer->hashes);
	free(buffer);
}

/* A queue keeps its VM, emptied. */
static void vm_empty(struct traced_vm *vm)
{
	if (vm->epoch == tracer.epoch)
		link_send(CAPTURE_VM_FREE, vm->id);
	vm->epoch = 0;
	address_map_unmap(&vm->space.map, WHOLE_MAP);
}

static void object_free(void *item)
{
	struct traced_object *object = item;

	if (object->buffer)
		buffer_free(object->buffer);
	if (object->vm && (!--object->vm->references || object->kind == UAPI_VM))
		vm_empty(object->vm);
	if (object->vm && !object->vm->references)
		free(object->vm);
	free(object);
}

static void object_remove(struct traced_file *file, enum uapi_object kind, uint32_t handle)
{
	struct traced_object *object = object_find(file, kind, handle);

	if (object) {
		tdelete(object, &file->objects, compare_objects);
		object_free(object);
	}
}

static void object_add(struct traced_file *file, struct traced_object object)
{
	object_remove(file, object.kind, object.handle);
	tree_intern(&file->objects, &object, sizeof(object), compare_objects);
	if (object.vm)
		object.vm->references++;
}

void objects_free(struct traced_file *file)
{
	tdestroy(file->objects, object_free);
	file->objects = NULL;
}

static void share_node(const void *node, VISIT visit UNUSED, int depth UNUSED)
{
	const struct traced_object *object = *(struct traced_object *const *)node;

	if (object->buffer)
		object->buffer->has_other_writers = true;
}

void objects_share(struct traced_file *file)
{
	twalk(file->objects, share_node);
}

static void share_buffer(const struct traced_file *file, uint32_t handle)
{
	const struct traced_object *object = object_find(file, UAPI_BO, handle);

	if (object)
		object->buffer->has_other_writers = true;
}

static struct traced_buffer *add_buffer(struct traced_file *file, uint32_t handle, uint64_t size_B,
					uint32_t flags)
{
	struct traced_buffer *buffer = xcalloc(1, sizeof(*buffer));

	*buffer = (struct traced_buffer){ .handle = handle,
					  .flags = flags,
					  .size_B = ALIGN_UP(size_B, CAPTURE_PAGE_SIZE) };
	watch_init(&buffer->watch, &buffer->mapped, handle, buffer->size_B,
		   file->backend == CAPTURE_MODEL && tracer.can_watch);
	object_add(file,
		   (struct traced_object){ .kind = UAPI_BO, .handle = handle, .buffer = buffer });
	return buffer;
}

/* Another driver's buffer may be mappable only through the dma-buf, which the program will close.
 */
static void import_buffer(struct traced_file *file, const struct drm_prime_handle *args)
{
	off_t size_B = lseek(args->fd, 0, SEEK_END);

	lseek(args->fd, 0, SEEK_SET);
	if (object_find(file, UAPI_BO, args->handle) || size_B < CAPTURE_PAGE_SIZE)
		return;

	struct traced_buffer *buffer =
		add_buffer(file, args->handle, size_B - size_B % CAPTURE_PAGE_SIZE, 0);
	void *map = tracer.records ?
			    mmap(NULL, buffer->size_B, PROT_READ, MAP_SHARED, args->fd, 0) :
			    MAP_FAILED;

	buffer->map = map == MAP_FAILED ? NULL : map;
	buffer->has_other_writers = true;
}

/* Ops before one that fails stay applied. */
static void apply_binds(struct traced_file *file, const struct uapi_call *call)
{
	const struct drm_asahi_vm_bind *args = call->before;
	const struct traced_object *object = object_find(file, UAPI_VM, args->vm_id);
	__u64 size_B;

	if (!tracer.records || !object || vagx_check_vm_bind(args, &size_B) ||
	    size_B > VAGX_MAX_ARRAY_SIZE)
		return;

	struct traced_vm *vm = object->vm;
	const struct vagx_range kernel = { vm->kernel_start, vm->kernel_end };
	void *ops = xcalloc(1, size_B + 1);
	uint32_t count = program_read(ops, args->userptr, size_B) ? args->num_binds : 0;

	for (uint32_t i = 0; i < count; i++) {
		struct drm_asahi_gem_bind_op op;

		vagx_read_bind_op(args, ops, i, &op);

		const struct traced_object *bo = object_find(file, UAPI_BO, op.handle);

		if (call->error && vagx_check_bind_op(&op, bo ? bo->buffer->size_B : 0, &kernel))
			break;
		if (!space_fits(&op)) {
			link_gap("the driver accepted an impossible bind, of %#llx bytes at %#llx",
				 op.range, op.addr);
			continue;
		}
		if (!bo && !(op.flags & DRM_ASAHI_BIND_UNBIND)) {
			link_gap("handle %u was made by another process, so its memory is missing",
				 op.handle);
			continue;
		}
		space_apply(&vm->space, &op, bo ? &bo->buffer->mapped : NULL);
		if (vm->epoch == tracer.epoch)
			send_map(vm, op, bo ? bo->buffer : NULL);
	}
	free(ops);
}

static void add_vm(struct traced_file *file, const struct drm_asahi_vm_create *args)
{
	struct traced_vm *vm = xcalloc(1, sizeof(*vm));

	vm->kernel_start = args->kernel_start;
	vm->kernel_end = args->kernel_end;
	object_add(file,
		   (struct traced_object){ .kind = UAPI_VM, .handle = args->vm_id, .vm = vm });
}

static void add_queue(struct traced_file *file, const struct drm_asahi_queue_create *args)
{
	const struct traced_object *vm = object_find(file, UAPI_VM, args->vm_id);

	if (vm)
		object_add(file, (struct traced_object){ .kind = UAPI_QUEUE,
							 .handle = args->queue_id,
							 .vm = vm->vm,
							 .queue = *args });
}

static void bind_object(struct traced_file *file, const struct drm_asahi_gem_bind_object *args)
{
	if (args->op == DRM_ASAHI_BIND_OBJECT_OP_UNBIND) {
		object_remove(file, UAPI_STAMPS, args->object_handle);
		return;
	}
	share_buffer(file, args->handle);
	object_add(file, (struct traced_object){ .kind = UAPI_STAMPS,
						 .handle = args->object_handle,
						 .stamps = *args });
}

void objects_update(struct traced_file *file, const struct uapi_call *call)
{
	const struct uapi_ioctl *known = uapi_ioctl_find(call->request);
	const struct drm_asahi_gem_create *gem = call->after;
	uint32_t first = *(const uint32_t *)call->before; /* the handle, where one is given */

	if (!known || (call->error && known->request != DRM_IOCTL_ASAHI_VM_BIND))
		return;

	switch (known->request) {
	case DRM_IOCTL_ASAHI_VM_CREATE:
		add_vm(file, call->after);
		break;
	case DRM_IOCTL_ASAHI_VM_DESTROY:
		object_remove(file, UAPI_VM, first);
		break;
	case DRM_IOCTL_ASAHI_VM_BIND:
		apply_binds(file, call);
		break;
	case DRM_IOCTL_ASAHI_GEM_CREATE:
		add_buffer(file, gem->handle, gem->size, gem->flags);
		break;
	case DRM_IOCTL_PRIME_FD_TO_HANDLE:
		import_buffer(file, call->after);
		break;
	case DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET:
	case DRM_IOCTL_PRIME_HANDLE_TO_FD:
		share_buffer(file, first);
		break;
	case DRM_IOCTL_GEM_CLOSE:
		object_remove(file, UAPI_BO, first);
		break;
	case DRM_IOCTL_ASAHI_GEM_BIND_OBJECT:
		bind_object(file, call->after);
		break;
	case DRM_IOCTL_SYNCOBJ_CREATE:
	case DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE:
		object_add(file,
			   (struct traced_object){ .kind = UAPI_SYNC,
						   .handle = *(const uint32_t *)call->after });
		break;
	case DRM_IOCTL_SYNCOBJ_DESTROY:
		object_remove(file, UAPI_SYNC, first);
		break;
	case DRM_IOCTL_ASAHI_QUEUE_CREATE:
		add_queue(file, call->after);
		break;
	case DRM_IOCTL_ASAHI_QUEUE_DESTROY:
		object_remove(file, UAPI_QUEUE, first);
		break;
	}
}

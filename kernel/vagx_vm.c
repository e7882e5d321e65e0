// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* GPU address spaces. The drm_gpuvm tree is itself the page table. */
#include "vagx_drv.h"
#include "vagx_trace.h"

#define ACCESS_FLAGS (DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE)

#define to_vagx_vm(base) container_of(base, struct vagx_vm, gpuvm)

/* One op, with all that it can need allocated beforehand: itself and two remnants. */
struct vagx_bind {
	struct vagx_vm *vm;
	struct drm_gpuvm_bo *vm_bo;
	u32 flags;
	struct vagx_mapping *spare[3];
	int spares;
};

static void vagx_mapping_add(struct vagx_bind *bind, const struct drm_gpuva_op_map *op,
			     struct drm_gpuvm_bo *vm_bo, u32 flags)
{
	struct vagx_mapping *mapping = bind->spare[--bind->spares];

	mapping->flags = flags;
	drm_gpuva_map(&bind->vm->gpuvm, &mapping->va, op);
	guard(mutex)(&vm_bo->obj->gpuva.lock);
	drm_gpuva_link(&mapping->va, vm_bo);
}

static void vagx_mapping_free(struct drm_gpuva *va)
{
	drm_gpuva_unlink_defer(va);
	vagx_free(VAGX_MAPPINGS, to_vagx_mapping(va));
}

static int vagx_step_map(struct drm_gpuva_op *op, void *context)
{
	struct vagx_bind *bind = context;

	vagx_mapping_add(bind, &op->map, bind->vm_bo, bind->flags);
	return 0;
}

static int vagx_step_remap(struct drm_gpuva_op *op, void *context)
{
	struct drm_gpuva *old = op->remap.unmap->va;
	struct drm_gpuva_op_map *next = op->remap.next;
	u32 flags = to_vagx_mapping(old)->flags;

	if (next && flags & DRM_ASAHI_BIND_SINGLE_PAGE)
		next->gem.offset = old->gem.offset;

	drm_gpuva_remove(old);
	if (op->remap.prev)
		vagx_mapping_add(context, op->remap.prev, old->vm_bo, flags);
	if (next)
		vagx_mapping_add(context, next, old->vm_bo, flags);
	vagx_mapping_free(old);
	return 0;
}

static int vagx_step_unmap(struct drm_gpuva_op *op, void *context)
{
	drm_gpuva_unmap(&op->unmap);
	vagx_mapping_free(op->unmap.va);
	return 0;
}

static void vagx_vm_free(struct drm_gpuvm *gpuvm)
{
	struct vagx_vm *vm = to_vagx_vm(gpuvm);

	mutex_destroy(&vm->lock);
	vagx_free(VAGX_VMS, vm);
}

static const struct drm_gpuvm_ops vagx_gpuvm_ops = {
	.vm_free = vagx_vm_free,
	.sm_step_map = vagx_step_map,
	.sm_step_remap = vagx_step_remap,
	.sm_step_unmap = vagx_step_unmap,
};

/* Ends a change of the mappings. */
static void vagx_vm_flush(struct vagx_vm *vm)
{
	vagx_engine_invalidate(&to_vagx(vm->gpuvm.drm)->engine, vm);
	drm_gpuvm_bo_deferred_cleanup(&vm->gpuvm);
}

void vagx_vm_unmap_object(struct vagx_vm *vm, struct drm_gem_object *object)
{
	struct drm_gpuvm_bo *vm_bo;
	struct drm_gpuva *va, *next;

	guard(mutex)(&vm->lock);
	scoped_guard(mutex, &object->gpuva.lock)
		vm_bo = drm_gpuvm_bo_find(&vm->gpuvm, object);
	if (!vm_bo)
		return;

	drm_gpuvm_bo_for_each_va_safe(va, next, vm_bo) {
		drm_gpuva_remove(va);
		vagx_mapping_free(va);
	}
	drm_gpuvm_bo_put_deferred(vm_bo);
	vagx_vm_flush(vm);
}

/* Empties the VM and drops its id's reference. Queues may keep it alive. */
void vagx_vm_close(struct vagx_vm *vm)
{
	scoped_guard(mutex, &vm->lock) {
		/* Nothing is split, so there is no need for a struct vagx_bind. */
		drm_gpuvm_sm_unmap(&vm->gpuvm, NULL, VAGX_VM_START, VAGX_VM_END - VAGX_VM_START);
		vagx_vm_flush(vm);
	}
	drm_gpuvm_put(&vm->gpuvm);
}

/* Describes the mapping around @map->address, and gives a reference to its buffer or NULL. */
struct drm_gem_object *vagx_vm_translate(struct vagx_vm *vm, struct vagx_serve_map *map)
{
	u64 page = round_down(map->address, VAGX_PAGE_SIZE);
	struct drm_gem_object *object = drm_gpuvm_resv_obj(&vm->gpuvm);

	*map = (struct vagx_serve_map) {
		.address = page,
		.size = VAGX_PAGE_SIZE,
		.flags = ACCESS_FLAGS,
	};

	guard(mutex)(&vm->lock);
	if (page != VAGX_VM_END) {
		struct drm_gpuva *va = drm_gpuva_find_first(&vm->gpuvm, page, VAGX_PAGE_SIZE);

		if (!va)
			return NULL;

		object = va->gem.obj;
		map->offset = va->gem.offset;
		map->flags = to_vagx_mapping(va)->flags & ACCESS_FLAGS;
		if (!(to_vagx_mapping(va)->flags & DRM_ASAHI_BIND_SINGLE_PAGE)) {
			map->address = va->va.addr;
			map->size = va->va.range;
		}
	}

	map->buffer = to_vagx_bo(object)->serial;
	drm_gem_object_get(object);
	return object;
}

void vagx_vm_print(struct vagx_vm *vm, struct drm_printer *p)
{
	struct drm_gpuva *va;

	guard(mutex)(&vm->lock);
	drm_gpuvm_for_each_va(va, &vm->gpuvm) {
		u32 flags = to_vagx_mapping(va)->flags;

		drm_printf(p, "%#llx-%#llx %c%c%c buffer %llu +0x%llx\n",
			   va->va.addr, va->va.addr + va->va.range,
			   flags & DRM_ASAHI_BIND_READ ? 'r' : '-',
			   flags & DRM_ASAHI_BIND_WRITE ? 'w' : '-',
			   flags & DRM_ASAHI_BIND_SINGLE_PAGE ? 's' : '-',
			   to_vagx_bo(va->gem.obj)->serial, va->gem.offset);
	}
}

int vagx_ioctl_vm_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_vm_create *args = data;
	struct vagx_client *client = file->driver_priv;
	struct drm_gem_object *end_page;
	struct vagx_range kernel;
	struct vagx_vm *vm;
	int err;

	err = vagx_check_vm_create(args, &kernel);
	if (err)
		return err;

	/* The real driver has a writable page at vm_end. Ours is also the VM's reservation. */
	end_page = vagx_gem_create(drm, VAGX_PAGE_SIZE);
	if (IS_ERR(end_page))
		return PTR_ERR(end_page);

	vm = vagx_alloc(client->vdev, VAGX_VMS, sizeof(*vm));
	if (vm)
		drm_gpuvm_init(&vm->gpuvm, KBUILD_MODNAME, DRM_GPUVM_IMMEDIATE_MODE, drm,
			       end_page, VAGX_VM_START, VAGX_VM_END - VAGX_VM_START,
			       0, 0, &vagx_gpuvm_ops);
	drm_gem_object_put(end_page);
	if (!vm)
		return -ENOMEM;

	mutex_init(&vm->lock);
	vm->kernel = kernel;

	guard(mutex)(&client->lock);
	err = vagx_add_id(client, &client->vms, vm, &args->vm_id);
	if (err)
		drm_gpuvm_put(&vm->gpuvm);
	return err;
}

int vagx_ioctl_vm_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_vm_destroy *args = data;
	struct vagx_client *client = file->driver_priv;
	int err;

	guard(mutex)(&client->lock);
	err = vagx_check_vm_destroy(args, xa_load(&client->vms, args->vm_id));
	if (!err)
		vagx_vm_close(xa_erase(&client->vms, args->vm_id));
	return err;
}

static int vagx_vm_map(struct vagx_bind *bind, struct drm_gem_object *object,
		       const struct drm_asahi_gem_bind_op *op)
{
	struct drm_gpuvm *gpuvm = &bind->vm->gpuvm;
	const struct drm_gpuvm_map_req request = {
		.map.va = { .addr = op->addr, .range = op->range },
		.map.gem = { .offset = op->offset, .obj = object },
	};
	int err;

	if (!vagx_inject_alloc(to_vagx(gpuvm->drm)))
		bind->vm_bo = drm_gpuvm_bo_create(gpuvm, object);
	if (!bind->vm_bo)
		return -ENOMEM;

	bind->vm_bo = drm_gpuvm_bo_obtain_prealloc(bind->vm_bo);
	err = drm_gpuvm_sm_map(gpuvm, bind, &request);
	drm_gpuvm_bo_put_deferred(bind->vm_bo);
	return err;
}

/* @object is NULL to unbind. */
static int vagx_vm_apply(struct vagx_vm *vm, struct drm_gem_object *object,
			 const struct drm_asahi_gem_bind_op *op)
{
	struct vagx_bind bind = { .vm = vm, .flags = op->flags };
	int err = -ENOMEM;

	for (; bind.spares < ARRAY_SIZE(bind.spare); bind.spares++) {
		bind.spare[bind.spares] = vagx_alloc(to_vagx(vm->gpuvm.drm), VAGX_MAPPINGS,
						     sizeof(struct vagx_mapping));
		if (!bind.spare[bind.spares])
			goto free_spares;
	}

	mutex_lock(&vm->lock);
	err = object ? vagx_vm_map(&bind, object, op) :
		       drm_gpuvm_sm_unmap(&vm->gpuvm, &bind, op->addr, op->range);
	vagx_vm_flush(vm);
	mutex_unlock(&vm->lock);

free_spares:
	while (bind.spares)
		vagx_free(VAGX_MAPPINGS, bind.spare[--bind.spares]);
	return err;
}

/* The client's lock keeps a GEM_CLOSE from missing the new mapping. */
static int vagx_bind_one(struct drm_file *file, u32 vm_id, const struct drm_asahi_gem_bind_op *op)
{
	struct vagx_client *client = file->driver_priv;
	struct drm_gem_object *object;
	struct vagx_vm *vm;
	int err;

	guard(mutex)(&client->lock);
	vm = xa_load(&client->vms, vm_id);
	object = drm_gem_object_lookup(file, op->handle);

	err = vagx_check_bind_op(op, object ? object->size : 0, vm ? &vm->kernel : NULL);
	if (!err && op->range)
		err = vagx_vm_apply(vm, object, op);
	if (!err)
		trace_vagx_bind(client->id, vm_id, op);

	drm_gem_object_put(object);
	return err;
}

int vagx_ioctl_vm_bind(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_vm_bind *args = data;
	void *ops;
	u64 size;
	int err;

	err = vagx_check_vm_bind(args, &size);
	if (err)
		return err;

	ops = vagx_copy_array(to_vagx(drm), args->userptr, size);
	if (IS_ERR(ops))
		return PTR_ERR(ops);

	for (u32 i = 0; i < args->num_binds && !err; i++) {
		struct drm_asahi_gem_bind_op op;

		vagx_read_bind_op(args, ops, i, &op);
		err = vagx_bind_one(file, args->vm_id, &op);
		cond_resched();
	}

	kvfree(ops);
	return err;
}

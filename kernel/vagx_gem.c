// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Buffers and timestamp objects. */
#include <linux/shmem_fs.h>

#include <drm/drm_prime.h>

#include "vagx_drv.h"

static atomic64_t vagx_last_serial;
static atomic64_t vagx_stamp_window_used;

static void vagx_gem_free(struct drm_gem_object *object)
{
	drm_gem_shmem_object_free(object);
	vagx_forget(VAGX_BUFFERS);
}

static void vagx_gem_close(struct drm_gem_object *object, struct drm_file *file)
{
	struct vagx_client *client = file->driver_priv;
	struct vagx_vm *vm;
	unsigned long id;

	guard(mutex)(&client->lock);
	xa_for_each(&client->vms, id, vm)
		vagx_vm_unmap_object(vm, object);
}

static struct dma_buf *vagx_gem_export(struct drm_gem_object *object, int flags)
{
	if (to_vagx_bo(object)->private)
		return ERR_PTR(-EINVAL);
	return drm_gem_prime_export(object, flags);
}

static vm_fault_t vagx_gem_fault(struct vm_fault *vmf)
{
	struct drm_gem_object *object = vmf->vma->vm_private_data;
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&object->vma_node);
	struct page *page = shmem_read_mapping_page(object->filp->f_mapping, index);

	if (IS_ERR(page))
		return vmf_error(PTR_ERR(page));

	vmf->page = page;
	return 0;
}

static const struct vm_operations_struct vagx_gem_vm_ops = {
	.fault = vagx_gem_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

/* The shmem helpers would fill the whole buffer. Here a page costs nothing until it is touched. */
static int vagx_gem_mmap(struct drm_gem_object *object, struct vm_area_struct *vma)
{
	if (drm_gem_is_imported(object))
		return drm_gem_shmem_object_mmap(object, vma);
	if (vma_is_cow_mapping(vma))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

/* Mapping a buffer in the kernel, or for another device, fills all of it. */
static bool vagx_gem_exceeds_memory(const struct drm_gem_object *object)
{
	return object->size >> PAGE_SHIFT > totalram_pages();
}

static int vagx_gem_vmap(struct drm_gem_object *object, struct iosys_map *map)
{
	return vagx_gem_exceeds_memory(object) ? -ENOMEM : drm_gem_shmem_object_vmap(object, map);
}

static int vagx_gem_pin(struct drm_gem_object *object)
{
	return vagx_gem_exceeds_memory(object) ? -ENOMEM : drm_gem_shmem_object_pin(object);
}

static const struct drm_gem_object_funcs vagx_gem_funcs = {
	.free = vagx_gem_free,
	.close = vagx_gem_close,
	.export = vagx_gem_export,
	.print_info = drm_gem_shmem_object_print_info,
	.pin = vagx_gem_pin,
	.unpin = drm_gem_shmem_object_unpin,
	.get_sg_table = drm_gem_shmem_object_get_sg_table,
	.vmap = vagx_gem_vmap,
	.vunmap = drm_gem_shmem_object_vunmap,
	.mmap = vagx_gem_mmap,
	.vm_ops = &vagx_gem_vm_ops,
};

/* Every mapping is cached, whatever DRM_ASAHI_GEM_WRITEBACK says: the GPU is a CPU. */
struct drm_gem_object *vagx_gem_create_object(struct drm_device *drm, size_t size)
{
	struct vagx_bo *bo = vagx_inject_alloc(to_vagx(drm)) ? NULL :
			     kzalloc_obj(*bo, GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);

	bo->shmem.base.funcs = &vagx_gem_funcs;
	bo->shmem.pages_mark_dirty_on_put = true;
	bo->serial = atomic64_inc_return(&vagx_last_serial);
	return &bo->shmem.base;
}

struct drm_gem_object *vagx_gem_create(struct drm_device *drm, size_t size)
{
	struct drm_gem_object *object = vagx_gem_create_object(drm, size);
	int err;

	if (IS_ERR(object))
		return object;

	err = vagx_inject_alloc(to_vagx(drm)) ?:
	      drm_gem_shmem_init(drm, to_drm_gem_shmem_obj(object), PAGE_ALIGN(size));
	if (err) {
		kfree(to_vagx_bo(object));
		return ERR_PTR(err);
	}

	vagx_count(VAGX_BUFFERS);
	return object;
}

/* A buffer counts only once it is whole: the helper frees a half-made one without telling us. */
struct drm_gem_object *vagx_gem_import(struct drm_device *drm, struct dma_buf *dma_buf)
{
	struct drm_gem_object *object = drm_gem_shmem_prime_import_no_map(drm, dma_buf);

	if (!IS_ERR(object) && drm_gem_is_imported(object))
		vagx_count(VAGX_BUFFERS);
	return object;
}

int vagx_ioctl_gem_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_create *args = data;
	struct vagx_client *client = file->driver_priv;
	struct drm_gem_object *object;
	u64 size;
	int err;

	err = vagx_check_gem_create(args, xa_load(&client->vms, args->vm_id), &size);
	if (err)
		return err;

	object = vagx_gem_create(drm, size);
	if (IS_ERR(object))
		return PTR_ERR(object);

	to_vagx_bo(object)->private = args->flags & DRM_ASAHI_GEM_VM_PRIVATE;
	err = vagx_inject_alloc(client->vdev) ?: drm_gem_handle_create(file, object, &args->handle);
	drm_gem_object_put(object);
	return err;
}

int vagx_ioctl_gem_mmap_offset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_mmap_offset *args = data;
	struct drm_gem_object *object = drm_gem_object_lookup(file, args->handle);
	int err = vagx_check_mmap_offset(args, object);

	if (!err)
		args->offset = drm_vma_node_offset_addr(&object->vma_node);
	drm_gem_object_put(object);
	return err;
}

static void vagx_stamp_object_free(struct kref *refcount)
{
	struct vagx_stamp_object *stamps = container_of(refcount, typeof(*stamps), refcount);

	atomic64_sub(stamps->size, &vagx_stamp_window_used);
	drm_gem_vunmap(stamps->object, &stamps->map);
	drm_gem_object_put(stamps->object);
	vagx_free(VAGX_STAMP_OBJECTS, stamps);
}

void vagx_stamp_object_put(struct vagx_stamp_object *stamps)
{
	kref_put(&stamps->refcount, vagx_stamp_object_free);
}

static int vagx_stamp_object_create(struct vagx_client *client, struct drm_gem_object *object,
				    struct drm_asahi_gem_bind_object *args)
{
	struct vagx_stamp_object *stamps;
	int err;

	stamps = vagx_alloc(client->vdev, VAGX_STAMP_OBJECTS, sizeof(*stamps));
	if (!stamps)
		return -ENOMEM;

	kref_init(&stamps->refcount);
	drm_gem_object_get(object);
	stamps->object = object;
	stamps->offset = args->offset;
	stamps->size = args->range;

	if (atomic64_add_return(stamps->size, &vagx_stamp_window_used) > VAGX_TIMESTAMP_WINDOW)
		err = -ENOSPC;
	else
		err = vagx_inject_alloc(client->vdev) ?: drm_gem_vmap(object, &stamps->map) ?:
		      vagx_add_id(client, &client->stamp_objects, stamps, &args->object_handle);
	if (err)
		vagx_stamp_object_put(stamps);
	return err;
}

static int vagx_stamp_object_destroy(struct vagx_client *client, u32 handle)
{
	struct vagx_stamp_object *stamps = xa_load(&client->stamp_objects, handle);

	/* Erasing id 0, though it is empty, would free it for the next object. */
	if (!stamps)
		return -ENOENT;

	xa_erase(&client->stamp_objects, handle);
	vagx_stamp_object_put(stamps);
	return 0;
}

int vagx_ioctl_gem_bind_object(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_gem_bind_object *args = data;
	struct vagx_client *client = file->driver_priv;
	struct drm_gem_object *object = drm_gem_object_lookup(file, args->handle);
	int err = vagx_check_bind_object(args, object ? object->size : 0,
					 object && to_vagx_bo(object)->private);

	guard(mutex)(&client->lock);
	if (!err && args->op == DRM_ASAHI_BIND_OBJECT_OP_BIND)
		err = vagx_stamp_object_create(client, object, args);
	else if (!err)
		err = vagx_stamp_object_destroy(client, args->object_handle);

	drm_gem_object_put(object);
	return err;
}

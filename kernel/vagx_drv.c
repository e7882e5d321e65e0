// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * vagx: a DRM driver with the asahi UAPI and no hardware. It has no module
 * alias, so nothing loads it by itself.
 */
#include <linux/module.h>
#include <linux/platform_device.h>

#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>

#include "vagx_drv.h"

/* Jobs are freed here, since the last of them may free the scheduler. */
struct workqueue_struct *vagx_free_queue;

static struct platform_device *vagx_platform_device;

void vagx_note_reliance(const char *what)
{
	pr_debug("vagx: %s relies on %s\n", current->comm, what);
}

int vagx_add_id(struct vagx_client *client, struct xarray *table, void *object, u32 *id)
{
	lockdep_assert_held(&client->lock);

	return vagx_inject_alloc(client->vdev) ?:
	       xa_alloc(table, id, object, xa_limit_31b, GFP_KERNEL_ACCOUNT);
}

static int vagx_ioctl_get_params(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_get_params *args = data;
	struct drm_asahi_params_global params;
	int err = vagx_check_get_params(args);

	if (err)
		return err;

	vagx_fill_params(&params, READ_ONCE(to_vagx(drm)->engine.chip),
			 READ_ONCE(to_vagx(drm)->engine.soft_faults));
	if (copy_to_user(u64_to_user_ptr(args->pointer), &params,
			 min_t(u64, args->size, sizeof(params))))
		return -EFAULT;
	return 0;
}

static int vagx_ioctl_get_time(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_get_time *args = data;
	int err = vagx_check_get_time(args);

	if (!err)
		args->gpu_timestamp = ktime_get_ns();
	return err;
}

static void vagx_client_free(struct kref *refcount)
{
	struct vagx_client *client = container_of(refcount, struct vagx_client, refcount);

	mutex_destroy(&client->lock);
	kfree(client);
}

void vagx_client_put(struct vagx_client *client)
{
	kref_put(&client->refcount, vagx_client_free);
}

static int vagx_open(struct drm_device *drm, struct drm_file *file)
{
	struct vagx_client *client = vagx_inject_alloc(to_vagx(drm)) ? NULL : kzalloc_obj(*client);

	if (!client)
		return -ENOMEM;

	kref_init(&client->refcount);
	client->vdev = to_vagx(drm);
	client->id = file->client_id;
	get_task_comm(client->program, current);
	mutex_init(&client->lock);
	xa_init_flags(&client->vms, XA_FLAGS_ALLOC1);
	xa_init_flags(&client->stamp_objects, XA_FLAGS_ALLOC1);
	xa_init_flags(&client->queues, XA_FLAGS_ALLOC1);
	file->driver_priv = client;
	return 0;
}

static void vagx_postclose(struct drm_device *drm, struct drm_file *file)
{
	struct vagx_client *client = file->driver_priv;
	unsigned long id;
	void *object;

	xa_for_each(&client->queues, id, object)
		vagx_queue_put(object);
	xa_for_each(&client->stamp_objects, id, object)
		vagx_stamp_object_put(object);
	xa_for_each(&client->vms, id, object)
		vagx_vm_close(object);

	xa_destroy(&client->queues);
	xa_destroy(&client->stamp_objects);
	xa_destroy(&client->vms);
	vagx_client_put(client);
}

/* Cancel first: the DRM core closes the buffers next, and the jobs would fault. */
static int vagx_release(struct inode *inode, struct file *filp)
{
	struct drm_file *file = filp->private_data;

	vagx_engine_close_client(file->driver_priv);
	return drm_release(inode, filp);
}

static const struct file_operations vagx_fops = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = vagx_release,
	.unlocked_ioctl = drm_ioctl,
	.compat_ioctl = drm_compat_ioctl,
	.poll = drm_poll,
	.read = drm_read,
	.llseek = noop_llseek,
	.mmap = drm_gem_mmap,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

#define VAGX_AUTH (DRM_AUTH | DRM_RENDER_ALLOW)

static const struct drm_ioctl_desc vagx_ioctls[] = {
	DRM_IOCTL_DEF_DRV(ASAHI_GET_PARAMS, vagx_ioctl_get_params, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(ASAHI_GET_TIME, vagx_ioctl_get_time, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_VM_CREATE, vagx_ioctl_vm_create, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_VM_DESTROY, vagx_ioctl_vm_destroy, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_VM_BIND, vagx_ioctl_vm_bind, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_GEM_CREATE, vagx_ioctl_gem_create, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_GEM_MMAP_OFFSET, vagx_ioctl_gem_mmap_offset, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_GEM_BIND_OBJECT, vagx_ioctl_gem_bind_object, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_QUEUE_CREATE, vagx_ioctl_queue_create, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_QUEUE_DESTROY, vagx_ioctl_queue_destroy, VAGX_AUTH),
	DRM_IOCTL_DEF_DRV(ASAHI_SUBMIT, vagx_ioctl_submit, VAGX_AUTH),
};

static const struct drm_driver vagx_drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ |
			   DRIVER_SYNCOBJ_TIMELINE,
	.name = VAGX_DRM_NAME,
	.desc = VAGX_DRM_DESC,
	.fops = &vagx_fops,
	.open = vagx_open,
	.postclose = vagx_postclose,
	.show_fdinfo = vagx_show_fdinfo,
	.ioctls = vagx_ioctls,
	.num_ioctls = ARRAY_SIZE(vagx_ioctls),
	.gem_create_object = vagx_gem_create_object,
	.gem_prime_import = vagx_gem_import,
};

static int vagx_probe(struct platform_device *platform)
{
	struct vagx_device *vdev;
	int err;

	vdev = devm_drm_dev_alloc(&platform->dev, &vagx_drm_driver, struct vagx_device, drm);
	if (IS_ERR(vdev))
		return PTR_ERR(vdev);
	platform_set_drvdata(platform, vdev);

	err = vagx_engine_init(vdev) ?: vagx_sched_init(vdev) ?: vagx_serve_register(vdev);
	if (err)
		return err;

	err = drm_dev_register(&vdev->drm, 0);
	if (err) {
		misc_deregister(&vdev->serve);
		return err;
	}

	vagx_debugfs_init(vdev);
	return 0;
}

/* Open files, exported buffers and jobs keep the rest alive for as long as they need it. */
static void vagx_remove(struct platform_device *platform)
{
	struct vagx_device *vdev = platform_get_drvdata(platform);

	misc_deregister(&vdev->serve);
	drm_dev_unplug(&vdev->drm);
	vagx_engine_unplug(&vdev->engine);
}

static struct platform_driver vagx_platform_driver = {
	.probe = vagx_probe,
	.remove = vagx_remove,
	.driver.name = KBUILD_MODNAME,
};

static int __init vagx_init(void)
{
	int err;

	vagx_free_queue = alloc_workqueue("vagx-free", WQ_UNBOUND, 0);
	if (!vagx_free_queue)
		return -ENOMEM;

	err = platform_driver_register(&vagx_platform_driver);
	if (err)
		goto destroy_queue;

	vagx_platform_device = platform_device_register_simple(KBUILD_MODNAME,
							       PLATFORM_DEVID_NONE, NULL, 0);
	err = PTR_ERR_OR_ZERO(vagx_platform_device);
	if (err)
		goto unregister_driver;
	return 0;

unregister_driver:
	platform_driver_unregister(&vagx_platform_driver);
destroy_queue:
	destroy_workqueue(vagx_free_queue);
	return err;
}

static void __exit vagx_exit(void)
{
	platform_device_unregister(vagx_platform_device);
	platform_driver_unregister(&vagx_platform_driver);

	/* A job may still be waiting for another driver's fence. */
	vagx_wait_for_jobs();
	destroy_workqueue(vagx_free_queue);

	/* Readers of a fence's ops are protected only by RCU. */
	synchronize_rcu();
	vagx_check_leaks();
}

module_init(vagx_init);
module_exit(vagx_exit);

MODULE_DESCRIPTION("A virtual Apple G13 GPU, for testing clients of the asahi UAPI");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_IMPORT_NS("DMA_BUF");

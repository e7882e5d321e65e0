// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/vagx, through which the daemon takes commands and reaches their memory. */
#include <linux/anon_inodes.h>
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/mman.h>

#include <drm/drm_drv.h>

#include "vagx_drv.h"

/* The daemon maps buffers at any offset that can be bound. */
static_assert(PAGE_SIZE <= VAGX_PAGE_SIZE, "vagx needs pages of at most 16 KiB");

struct vagx_daemon {
	struct vagx_device *vdev;
	/* Guards the rest. VAGX_SERVE_MAP does without it, so that threads can share the file. */
	struct mutex lock;
	bool attached;
	struct vagx_serve_command command; /* the last one taken */
};

static int vagx_serve_open(struct inode *inode, struct file *filp)
{
	struct vagx_device *vdev = container_of(filp->private_data, struct vagx_device, serve);
	struct vagx_daemon *daemon;

	/* The daemon sees every client's memory, whatever the node's mode says. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	daemon = kzalloc_obj(*daemon);
	if (!daemon)
		return -ENOMEM;

	drm_dev_get(&vdev->drm);
	daemon->vdev = vdev;
	mutex_init(&daemon->lock);
	filp->private_data = daemon;
	return 0;
}

static int vagx_serve_release(struct inode *inode, struct file *filp)
{
	struct vagx_daemon *daemon = filp->private_data;

	if (daemon->attached)
		vagx_engine_detach(&daemon->vdev->engine);
	drm_dev_put(&daemon->vdev->drm);
	mutex_destroy(&daemon->lock);
	kfree(daemon);
	return 0;
}

static int vagx_serve_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct vagx_daemon *daemon = filp->private_data;

	if (vma->vm_pgoff || vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;

	vm_flags_clear(vma, VM_MAYWRITE);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(daemon->vdev->engine.control));
}

static int vagx_serve_attach(struct vagx_daemon *daemon, const void __user *from)
{
	struct vagx_serve_attach args;
	int err;

	if (copy_from_user(&args, from, sizeof(args)))
		return -EFAULT;
	if (args.version != VAGX_SERVE_VERSION)
		return -EPROTO;

	err = vagx_engine_attach(&daemon->vdev->engine, &args);
	if (!err)
		WRITE_ONCE(daemon->attached, true);
	return err;
}

/* The dump comes first, so that whoever sees the fence fail can read it. */
static void vagx_serve_finish(struct vagx_daemon *daemon, int error, const char *text)
{
	struct vagx_engine *engine = &daemon->vdev->engine;
	struct vagx_queue *queue = error ? vagx_engine_running_queue(engine) : NULL;

	if (queue) {
		vagx_engine_note_answer(engine);
		vagx_coredump(queue, &daemon->command, error, text);
		vagx_queue_put(queue);
	}
	vagx_engine_finish(engine, error);
}

static int vagx_serve_next(struct vagx_daemon *daemon, void __user *to)
{
	struct vagx_device *vdev = daemon->vdev;
	int err = vagx_engine_start(&vdev->engine, &daemon->command);

	if (err)
		return err;

	if (vagx_countdown(&vdev->inject_fault))
		vagx_serve_finish(daemon, -EIO, "injected fault");
	else if (vagx_countdown(&vdev->inject_timeout))
		vagx_serve_finish(daemon, -ETIMEDOUT, "injected timeout");
	else
		return copy_to_user(to, &daemon->command, sizeof(daemon->command)) ? -EFAULT : 0;
	return -EAGAIN;
}

static int vagx_serve_done(struct vagx_daemon *daemon, const void __user *from)
{
	struct vagx_serve_done args;

	if (copy_from_user(&args, from, sizeof(args)))
		return -EFAULT;
	if (args.error && args.error != -EIO && args.error != -ETIMEDOUT &&
	    args.error != -ECANCELED)
		return -EINVAL;

	args.text[sizeof(args.text) - 1] = '\0';
	vagx_serve_finish(daemon, args.error, args.text);
	return 0;
}

static int vagx_import_mmap(struct file *filp, struct vm_area_struct *vma)
{
	return dma_buf_mmap(filp->private_data, vma, vma->vm_pgoff);
}

static const struct file_operations vagx_import_fops = {
	.owner = THIS_MODULE,
	.mmap = vagx_import_mmap,
};

/*
 * Gives a file to map while the buffer is held. A dma-buf's own will not do: it
 * may be read-only, which restricts the CPU but not a device.
 */
static struct file *vagx_open_backing(struct drm_gem_object *object)
{
	if (!drm_gem_is_imported(object))
		return get_file(object->filp);
	return anon_inode_getfile(KBUILD_MODNAME, &vagx_import_fops, object->import_attach->dmabuf,
				  O_RDWR);
}

static unsigned long vagx_map_into_daemon(struct drm_gem_object *object,
					  const struct vagx_serve_map *map)
{
	struct file *backing __free(fput) = vagx_open_backing(object);

	if (IS_ERR(backing))
		return PTR_ERR(backing);
	return vm_mmap(backing, 0, map->size,
		       PROT_READ | (map->flags & DRM_ASAHI_BIND_WRITE ? PROT_WRITE : 0),
		       MAP_SHARED, map->offset);
}

static int vagx_serve_map(struct vagx_daemon *daemon, void __user *user)
{
	struct drm_gem_object *object;
	struct vagx_serve_map args;
	struct vagx_queue *queue;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	queue = vagx_engine_running_queue(&daemon->vdev->engine);
	if (!queue)
		return -ENOENT;
	object = vagx_vm_translate(queue->vm, &args);
	vagx_queue_put(queue);
	if (!object)
		return -ENOENT;

	args.pointer = vagx_map_into_daemon(object, &args);
	drm_gem_object_put(object);
	if (IS_ERR_VALUE(args.pointer))
		return args.pointer;

	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}

static long vagx_serve_ioctl(struct file *filp, unsigned int request, unsigned long argument)
{
	struct vagx_daemon *daemon = filp->private_data;
	void __user *user = (void __user *)argument;
	int err;

	if (request != VAGX_SERVE_ATTACH && !READ_ONCE(daemon->attached))
		return -EPROTO;
	if (request == VAGX_SERVE_MAP)
		return vagx_serve_map(daemon, user);
	if (mutex_lock_interruptible(&daemon->lock))
		return -EINTR;

	switch (request) {
	case VAGX_SERVE_ATTACH:
		err = vagx_serve_attach(daemon, user);
		break;
	case VAGX_SERVE_NEXT:
		err = vagx_serve_next(daemon, user);
		break;
	case VAGX_SERVE_DONE:
		err = vagx_serve_done(daemon, user);
		break;
	default:
		err = -ENOTTY;
	}

	mutex_unlock(&daemon->lock);
	return err;
}

static const struct file_operations vagx_serve_fops = {
	.owner = THIS_MODULE,
	.open = vagx_serve_open,
	.release = vagx_serve_release,
	.mmap = vagx_serve_mmap,
	.unlocked_ioctl = vagx_serve_ioctl,
};

int vagx_serve_register(struct vagx_device *vdev)
{
	vdev->serve.minor = MISC_DYNAMIC_MINOR;
	vdev->serve.name = VAGX_SERVE_NAME;
	vdev->serve.fops = &vagx_serve_fops;
	vdev->serve.parent = vdev->drm.dev;
	vdev->serve.mode = 0600;
	return misc_register(&vdev->serve);
}

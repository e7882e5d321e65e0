// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Looking inside: debugfs, fdinfo and tracepoints. */
#include <linux/debugfs.h>

#include <drm/drm_debugfs.h>

#include "vagx_drv.h"

#define CREATE_TRACE_POINTS
#include "vagx_trace.h"

static int vagx_objects_show(struct seq_file *m, void *unused)
{
	struct drm_printer p = drm_seq_file_printer(m);

	vagx_print_counts(&p);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(vagx_objects);

static void vagx_print_vms(struct vagx_client *client, struct drm_printer *p)
{
	struct vagx_vm *vm;
	unsigned long id;

	xa_for_each(&client->vms, id, vm) {
		drm_printf(p, "vm %lu of client %llu, kernel range %#llx-%#llx\n",
			   id, client->id, vm->kernel.start, vm->kernel.end);
		vagx_vm_print(vm, p);
	}
}

static void vagx_print_queues(struct vagx_client *client, struct drm_printer *p)
{
	struct vagx_queue *queue;
	unsigned long id;

	guard(mutex)(&client->vdev->engine.lock);
	xa_for_each(&client->queues, id, queue)
		drm_printf(p, "queue %lu of client %llu: render %llu/%llu compute %llu/%llu\n",
			   id, client->id,
			   queue->completed.count[VAGX_RING_RENDER],
			   queue->queued.count[VAGX_RING_RENDER],
			   queue->completed.count[VAGX_RING_COMPUTE],
			   queue->queued.count[VAGX_RING_COMPUTE]);
}

static int vagx_show_clients(struct seq_file *m,
			     void (*print)(struct vagx_client *client, struct drm_printer *p))
{
	struct drm_printer p = drm_seq_file_printer(m);
	struct vagx_device *vdev = m->private;
	struct drm_file *file;

	guard(mutex)(&vdev->drm.filelist_mutex);
	list_for_each_entry(file, &vdev->drm.filelist, lhead) {
		struct vagx_client *client = file->driver_priv;

		scoped_guard(mutex, &client->lock)
			print(client, &p);
	}
	return 0;
}

static int vagx_vms_show(struct seq_file *m, void *unused)
{
	return vagx_show_clients(m, vagx_print_vms);
}
DEFINE_SHOW_ATTRIBUTE(vagx_vms);

static int vagx_queues_show(struct seq_file *m, void *unused)
{
	return vagx_show_clients(m, vagx_print_queues);
}
DEFINE_SHOW_ATTRIBUTE(vagx_queues);

static int vagx_hold_get(void *engine, u64 *value)
{
	*value = READ_ONCE(((struct vagx_engine *)engine)->held);
	return 0;
}

static int vagx_hold_set(void *engine, u64 value)
{
	vagx_engine_hold(engine, value);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(vagx_hold_fops, vagx_hold_get, vagx_hold_set, "%llu\n");

void vagx_debugfs_init(struct vagx_device *vdev)
{
	struct dentry *root = vdev->drm.debugfs_root;

	debugfs_create_file("objects", 0444, root, vdev, &vagx_objects_fops);
	debugfs_create_file("vms", 0400, root, vdev, &vagx_vms_fops);
	debugfs_create_file("queues", 0400, root, vdev, &vagx_queues_fops);
	debugfs_create_file_unsafe("hold", 0600, root, &vdev->engine, &vagx_hold_fops);
	debugfs_create_atomic_t("inject_fault", 0600, root, &vdev->inject_fault);
	debugfs_create_atomic_t("inject_timeout", 0600, root, &vdev->inject_timeout);
	debugfs_create_atomic_t("inject_alloc", 0600, root, &vdev->inject_alloc);
}

void vagx_show_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	struct vagx_client *client = file->driver_priv;

	drm_printf(p, "drm-engine-render:\t%llu ns\n",
		   READ_ONCE(client->busy_ns[VAGX_RING_RENDER]));
	drm_printf(p, "drm-engine-compute:\t%llu ns\n",
		   READ_ONCE(client->busy_ns[VAGX_RING_COMPUTE]));
	drm_show_memory_stats(p, file);
}

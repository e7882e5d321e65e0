// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Looking inside: object counts, injection, debugfs, fdinfo and tracepoints. */
#include <linux/debugfs.h>
#include <linux/wait_bit.h>

#include <drm/drm_debugfs.h>

#include "vagx_drv.h"

#define CREATE_TRACE_POINTS
#include "vagx_trace.h"

static const char *const vagx_kind_names[VAGX_KINDS] = {
	[VAGX_BUFFERS] = "buffers",
	[VAGX_VMS] = "vms",
	[VAGX_MAPPINGS] = "mappings",
	[VAGX_STAMP_OBJECTS] = "stamp-objects",
	[VAGX_QUEUES] = "queues",
	[VAGX_JOBS] = "jobs",
};

/* For the whole module, since objects outlive an unbind. */
static atomic_t vagx_live[VAGX_KINDS];

/* True once, when an armed countdown reaches zero. */
bool vagx_countdown(atomic_t *countdown)
{
	return atomic_dec_if_positive(countdown) == 0;
}

/* Comes before each call that allocates for a client, and gives -ENOMEM if it is to fail. */
int vagx_inject_alloc(struct vagx_device *vdev)
{
	return vagx_countdown(&vdev->inject_alloc) ? -ENOMEM : 0;
}

void *vagx_copy_array(struct vagx_device *vdev, u64 user_pointer, size_t size)
{
	return vagx_inject_alloc(vdev) ? ERR_PTR(-ENOMEM) :
					 vmemdup_user(u64_to_user_ptr(user_pointer), size);
}

void vagx_count(enum vagx_kind kind)
{
	atomic_inc(&vagx_live[kind]);
}

void *vagx_alloc(struct vagx_device *vdev, enum vagx_kind kind, size_t size)
{
	void *object;

	if (vagx_inject_alloc(vdev))
		return NULL;

	object = kzalloc(size, GFP_KERNEL_ACCOUNT);
	if (object)
		vagx_count(kind);
	return object;
}

/* For an object that a DRM helper frees. */
void vagx_forget(enum vagx_kind kind)
{
	if (atomic_dec_and_test(&vagx_live[kind]))
		wake_up_var(&vagx_live[kind]);
}

void vagx_free(enum vagx_kind kind, void *object)
{
	kfree(object);
	vagx_forget(kind);
}

void vagx_wait_for_jobs(void)
{
	wait_var_event(&vagx_live[VAGX_JOBS], !atomic_read(&vagx_live[VAGX_JOBS]));
}

void vagx_check_leaks(void)
{
	for (int kind = 0; kind < VAGX_KINDS; kind++)
		WARN(atomic_read(&vagx_live[kind]), "vagx: leaked %d %s\n",
		     atomic_read(&vagx_live[kind]), vagx_kind_names[kind]);
}

static int vagx_objects_show(struct seq_file *m, void *unused)
{
	for (int kind = 0; kind < VAGX_KINDS; kind++)
		seq_printf(m, "%s %d\n", vagx_kind_names[kind], atomic_read(&vagx_live[kind]));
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

// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Allocation for clients: each object is counted, and any allocation can be made to fail. */
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/wait_bit.h>

#include "vagx_drv.h"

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

void vagx_print_counts(struct drm_printer *p)
{
	for (int kind = 0; kind < VAGX_KINDS; kind++)
		drm_printf(p, "%s %d\n", vagx_kind_names[kind], atomic_read(&vagx_live[kind]));
}

// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The SUBMIT ioctl. All that can fail comes before anything that a client can see. */
#include <linux/dma-fence-chain.h>

#include <drm/drm_syncobj.h>

#include "vagx_drv.h"
#include "vagx_trace.h"

struct vagx_sync {
	struct dma_fence *fence;	/* of an in-sync */
	struct drm_syncobj *syncobj;	/* of an out-sync, as are the next two */
	struct dma_fence_chain *chain;
	u64 point;
};

static void *vagx_alloc_array(struct vagx_device *vdev, size_t count, size_t size)
{
	return vagx_inject_alloc(vdev) ? NULL : kvcalloc(count, size, GFP_KERNEL_ACCOUNT);
}

static int vagx_sync_read(struct drm_file *file, const struct drm_asahi_submit *args, u32 index,
			  struct vagx_sync *sync)
{
	const struct drm_asahi_sync __user *from = u64_to_user_ptr(args->syncs);
	struct drm_asahi_sync arg;
	int err;

	if (copy_from_user(&arg, from + index, sizeof(arg)))
		return -EFAULT;
	err = vagx_check_sync(&arg);
	if (err)
		return err;

	if (index < args->in_sync_count) {
		struct dma_fence *fence;

		err = drm_syncobj_find_fence(file, arg.handle, arg.timeline_value, 0, &fence);
		if (!err)
			sync->fence = fence;
		return err;
	}

	sync->syncobj = drm_syncobj_find(file, arg.handle);
	if (!sync->syncobj)
		return -ENOENT;
	if (arg.sync_type == DRM_ASAHI_SYNC_SYNCOBJ)
		return 0;

	sync->point = arg.timeline_value;
	if (!vagx_inject_alloc(to_vagx(file->minor->dev)))
		sync->chain = dma_fence_chain_alloc();
	return sync->chain ? 0 : -ENOMEM;
}

static void vagx_sync_release(struct vagx_sync *sync)
{
	dma_fence_put(sync->fence);
	dma_fence_chain_free(sync->chain);
	if (sync->syncobj)
		drm_syncobj_put(sync->syncobj);
}

static void *vagx_find_stamp_object(void *context, u32 handle, u64 *size)
{
	struct vagx_client *client = context;
	struct vagx_stamp_object *stamps = xa_load(&client->stamp_objects, handle);

	if (stamps)
		*size = stamps->size;
	return stamps;
}

static struct vagx_job *vagx_job_parse(struct vagx_queue *queue, const void *buffer, u32 size)
{
	struct vagx_device *vdev = queue->client->vdev;
	struct vagx_command *commands;
	struct vagx_job *job = NULL;
	int count, err;

	count = vagx_count_commands(buffer, size);
	if (count < 0)
		return ERR_PTR(count);

	commands = vagx_alloc_array(vdev, count, sizeof(*commands));
	if (!commands)
		return ERR_PTR(-ENOMEM);

	err = vagx_parse_commands(buffer, size, commands, vagx_find_stamp_object, queue->client);
	if (!err)
		job = vagx_job_create(queue, commands, count);
	if (job)
		return job;

	kvfree(commands);
	return ERR_PTR(err ?: -ENOMEM);
}

static int vagx_submit(struct vagx_queue *queue, const struct drm_asahi_submit *args,
		       struct vagx_sync *syncs)
{
	struct vagx_device *vdev = queue->client->vdev;
	struct vagx_sync *outs = syncs + args->in_sync_count;
	struct dma_fence *finished;
	struct vagx_job *job;
	void *buffer;

	buffer = vagx_copy_array(vdev, args->cmdbuf, args->cmdbuf_size);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);

	if (vagx_engine_available(&vdev->engine))
		job = vagx_job_parse(queue, buffer, args->cmdbuf_size);
	else
		job = ERR_PTR(-ENODEV);
	kvfree(buffer);
	if (IS_ERR(job))
		return PTR_ERR(job);

	for (u32 i = 0; i < args->in_sync_count; i++) {
		int err = vagx_inject_alloc(vdev) ?:
			  drm_sched_job_add_dependency(&job->base, dma_fence_get(syncs[i].fence));

		if (err) {
			vagx_job_free(job);
			return err;
		}
	}

	/*
	 * As in the real driver, clients get the scheduler's fence. Those of a queue
	 * share a context, so the scheduler drops a wait for one from the same queue,
	 * and of several it waits only for the last. The real driver has a scheduler
	 * for each queue, and so never takes another queue's start for its end.
	 */
	drm_sched_job_arm(&job->base);
	finished = &job->base.s_fence->finished;
	set_bit(DRM_SCHED_FENCE_DONT_PIPELINE, &finished->flags);
	for (struct vagx_sync *out = outs; out < outs + args->out_sync_count; out++) {
		if (out->chain)
			drm_syncobj_add_point(out->syncobj, out->chain, finished, out->point);
		else
			drm_syncobj_replace_fence(out->syncobj, finished);
		out->chain = NULL;
	}

	trace_vagx_submit(job);
	drm_sched_entity_push_job(&job->base);
	return 0;
}

int vagx_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_submit *args = data;
	struct vagx_client *client = file->driver_priv;
	struct vagx_queue *queue;
	struct vagx_sync *syncs;
	u32 count, read;
	int err;

	guard(mutex)(&client->lock);
	queue = xa_load(&client->queues, args->queue_id);
	err = vagx_check_submit(args, queue);
	if (err)
		return err;

	count = args->in_sync_count + args->out_sync_count;
	syncs = vagx_alloc_array(client->vdev, count, sizeof(*syncs));
	if (!syncs)
		return -ENOMEM;

	for (read = 0; read < count && !err; read++)
		err = vagx_sync_read(file, args, read, &syncs[read]);
	if (!err)
		err = vagx_submit(queue, args, syncs);

	while (read)
		vagx_sync_release(&syncs[--read]);
	kvfree(syncs);
	return err;
}

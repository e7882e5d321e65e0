// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Queues and their jobs. drm_sched waits for in-fences, then hands jobs to the engine. */
#include <linux/pid.h>

#include <drm/drm_managed.h>

#include "vagx_drv.h"

#define MAX_JOBS_ON_ENGINE 128

static const char *vagx_fence_driver_name(struct dma_fence *fence)
{
	return VAGX_DRM_NAME;
}

static const char *vagx_fence_timeline_name(struct dma_fence *fence)
{
	return "queue";
}

static const struct dma_fence_ops vagx_fence_ops = {
	.get_driver_name = vagx_fence_driver_name,
	.get_timeline_name = vagx_fence_timeline_name,
};

static void vagx_queue_free(struct kref *refcount)
{
	struct vagx_queue *queue = container_of(refcount, struct vagx_queue, refcount);

	drm_sched_entity_fini(&queue->entity);
	vagx_client_put(queue->client);
	drm_gpuvm_put(&queue->vm->gpuvm);
	vagx_free(VAGX_QUEUES, queue);
}

void vagx_queue_put(struct vagx_queue *queue)
{
	kref_put(&queue->refcount, vagx_queue_free);
}

int vagx_ioctl_queue_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_queue_create *args = data;
	struct vagx_client *client = file->driver_priv;
	struct drm_gpu_scheduler *sched = &client->vdev->sched;
	struct vagx_queue *queue;
	struct vagx_vm *vm;
	int err;

	guard(mutex)(&client->lock);
	vm = xa_load(&client->vms, args->vm_id);
	err = vagx_check_queue_create(args, vm);
	if (err)
		return err;

	queue = vagx_alloc(client->vdev, VAGX_QUEUES, sizeof(*queue));
	if (!queue)
		return -ENOMEM;

	err = vagx_inject_alloc(client->vdev) ?:
	      drm_sched_entity_init(&queue->entity, DRM_SCHED_PRIORITY_NORMAL, &sched, 1, NULL);
	if (err) {
		vagx_free(VAGX_QUEUES, queue);
		return err;
	}

	kref_init(&queue->refcount);
	kref_get(&client->refcount);
	drm_gpuvm_get(&vm->gpuvm);
	queue->client = client;
	queue->vm = vm;
	queue->usc_exec_base = args->usc_exec_base;

	err = vagx_add_id(client, &client->queues, queue, &queue->id);
	if (err)
		vagx_queue_put(queue);
	else
		args->queue_id = queue->id;
	return err;
}

/* Its jobs keep the queue alive, and still run. */
int vagx_ioctl_queue_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_queue_destroy *args = data;
	struct vagx_client *client = file->driver_priv;
	int err;

	guard(mutex)(&client->lock);
	err = vagx_check_queue_destroy(args, xa_load(&client->queues, args->queue_id));
	if (!err)
		vagx_queue_put(xa_erase(&client->queues, args->queue_id));
	return err;
}

/* Takes over @commands if it succeeds. */
struct vagx_job *vagx_job_create(struct vagx_queue *queue, struct vagx_command *commands,
				 u32 count)
{
	struct vagx_client *client = queue->client;
	struct vagx_job *job = vagx_alloc(client->vdev, VAGX_JOBS, struct_size(job, steps, count));

	if (!job)
		return NULL;

	job->fence = vagx_inject_alloc(client->vdev) ? NULL : kzalloc_obj(*job->fence);
	if (!job->fence || vagx_inject_alloc(client->vdev) ||
	    drm_sched_job_init(&job->base, &queue->entity, 1, client, client->id)) {
		kfree(job->fence);
		vagx_free(VAGX_JOBS, job);
		return NULL;
	}

	/* A queue's jobs can finish out of order, so each has a context of its own. */
	dma_fence_init(job->fence, &vagx_fence_ops, NULL, dma_fence_context_alloc(1), 1);

	kref_get(&queue->refcount);
	job->queue = queue;
	job->submitter = get_pid(task_tgid(current));
	job->submit_ns = ktime_get_ns();
	job->commands = commands;
	job->count = count;
	job->unfinished = count;
	for (u32 i = 0; i < count; i++) {
		job->steps[i].job = job;
		job->steps[i].command = &commands[i];
		for (int which = 0; which < VAGX_STAMPS; which++) {
			struct vagx_stamp_object *stamps = commands[i].stamps[which].object;

			if (stamps)
				kref_get(&stamps->refcount);
		}
	}
	return job;
}

void vagx_job_free(struct vagx_job *job)
{
	for (u32 i = 0; i < job->count; i++)
		for (int which = 0; which < VAGX_STAMPS; which++)
			if (job->commands[i].stamps[which].object)
				vagx_stamp_object_put(job->commands[i].stamps[which].object);

	drm_sched_job_cleanup(&job->base);
	dma_fence_put(job->fence);
	put_pid(job->submitter);
	vagx_queue_put(job->queue);
	kvfree(job->commands);
	vagx_free(VAGX_JOBS, job);
}

static struct dma_fence *vagx_sched_run_job(struct drm_sched_job *base)
{
	struct vagx_job *job = container_of(base, struct vagx_job, base);

	vagx_engine_add(&job->queue->client->vdev->engine, job);
	return dma_fence_get(job->fence);
}

static void vagx_job_free_work(struct work_struct *work)
{
	struct vagx_job *job = container_of(work, struct vagx_job, free_work);
	struct vagx_engine *engine = &job->queue->client->vdev->engine;

	/* Whoever signalled the fence may still be inside the engine. */
	mutex_lock(&engine->lock);
	mutex_unlock(&engine->lock);
	vagx_job_free(job);
}

static void vagx_sched_free_job(struct drm_sched_job *base)
{
	struct vagx_job *job = container_of(base, struct vagx_job, base);

	INIT_WORK(&job->free_work, vagx_job_free_work);
	queue_work(vagx_free_queue, &job->free_work);
}

static const struct drm_sched_backend_ops vagx_sched_ops = {
	.run_job = vagx_sched_run_job,
	.free_job = vagx_sched_free_job,
};

static void vagx_sched_fini(struct drm_device *drm, void *unused)
{
	drm_sched_fini(&to_vagx(drm)->sched);
}

int vagx_sched_init(struct vagx_device *vdev)
{
	const struct drm_sched_init_args args = {
		.ops = &vagx_sched_ops,
		.num_rqs = DRM_SCHED_PRIORITY_COUNT,
		.credit_limit = MAX_JOBS_ON_ENGINE,
		.timeout = MAX_SCHEDULE_TIMEOUT, /* the engine has the watchdog */
		.name = KBUILD_MODNAME,
		.dev = vdev->drm.dev,
	};

	return drm_sched_init(&vdev->sched, &args) ?:
	       drmm_add_action_or_reset(&vdev->drm, vagx_sched_fini, NULL);
}

// SPDX-License-Identifier: MIT
/* The queue and submit ioctls. */
#include "shim/node/queue.h"

#include "shim/node/ioctl.h"
#include "util/tree.h"

int ioctl_queue_create(struct file *file, struct drm_asahi_queue_create *args)
{
	struct vm *vm = handles_find(&file->vms, args->vm_id);
	int err = vagx_check_queue_create(args, vm);

	if (err)
		return err;

	struct queue *queue = xcalloc(1, sizeof(*queue));

	*queue = (struct queue){
		.references = 1,
		.file = file,
		.vm = vm,
		.usc_exec_base = args->usc_exec_base,
	};
	vm->references++;
	STAILQ_INIT(&queue->blocked);
	STAILQ_INIT(&queue->sent);
	for (int ring = 0; ring < VAGX_RINGS; ring++)
		STAILQ_INIT(&queue->rings[ring]);
	args->queue_id = handles_add(&file->queues, queue);
	return 0;
}

void queue_put(struct queue *queue)
{
	if (--queue->references)
		return;
	vm_put(queue->vm);
	free(queue);
}

int ioctl_queue_destroy(struct file *file, struct drm_asahi_queue_destroy *args)
{
	int err = vagx_check_queue_destroy(args, handles_find(&file->queues, args->queue_id));

	if (!err)
		queue_put(handles_remove(&file->queues, args->queue_id));
	return err;
}

static void *find_stamp_object(void *context, __u32 handle, __u64 *size_B)
{
	const struct file *file = context;
	struct stamp_object *object = handles_find(&file->stamp_objects, handle);

	if (object)
		*size_B = object->size_B;
	return object;
}

static struct job *job_create(struct queue *queue, const struct vagx_command *parsed,
			      unsigned count)
{
	struct job *job = xcalloc(1, sizeof(*job) + count * sizeof(*job->commands));

	job->queue = queue;
	job->count = job->unfinished = count;
	queue->references++;
	for (unsigned i = 0; i < count; i++) {
		job->commands[i] = (struct command){ .parsed = parsed[i], .job = job };
		for (int stamp = 0; stamp < VAGX_STAMPS; stamp++) {
			struct stamp_object *object = parsed[i].stamps[stamp].object;

			if (object)
				object->references++;
		}
	}
	return job;
}

void job_free(struct job *job)
{
	for (unsigned i = 0; i < job->count; i++) {
		for (int stamp = 0; stamp < VAGX_STAMPS; stamp++) {
			if (job->commands[i].parsed.stamps[stamp].object)
				stamp_object_put(job->commands[i].parsed.stamps[stamp].object);
		}
	}
	vec_free(&job->in_fences);
	queue_put(job->queue);
	free(job);
}

static int job_parse(struct file *file, struct queue *queue, const struct drm_asahi_submit *args,
		     struct job **job)
{
	struct vagx_command *parsed = NULL;
	void *buffer;
	int count = user_read_array(&buffer, args->cmdbuf, args->cmdbuf_size, 1) ?:
			    vagx_count_commands(buffer, args->cmdbuf_size);
	int err = MIN(count, 0);

	if (!err) {
		parsed = xcalloc(count, sizeof(*parsed));
		err = vagx_parse_commands(buffer, args->cmdbuf_size, parsed, find_stamp_object,
					  file);
	}
	if (!err)
		*job = job_create(queue, parsed, count);
	free(parsed);
	free(buffer);
	return err;
}

struct out_sync {
	struct syncobj *syncobj;
	uint64_t point;
	bool is_timeline;
};

static int read_syncs(struct file *file, const struct drm_asahi_submit *args, fence_list *ins,
		      struct out_sync *outs)
{
	for (uint32_t i = 0; i < args->in_sync_count + args->out_sync_count; i++) {
		struct drm_asahi_sync sync;
		int err = user_read(&sync, args->syncs + i * sizeof(sync), sizeof(sync)) ?:
				  vagx_check_sync(&sync);

		if (err)
			return err;

		struct syncobj *syncobj = handles_find(&file->syncobjs, sync.handle);

		if (!syncobj)
			return -ENOENT;
		if (i >= args->in_sync_count) {
			*outs++ = (struct out_sync){ syncobj, sync.timeline_value,
						     sync.sync_type ==
							     DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ };
			continue;
		}

		fence_id fence = syncobj_get_fence(syncobj, sync.timeline_value);

		if (!fence)
			return -EINVAL;
		vec_push(ins, fence);
	}
	return 0;
}

static int compare_by_context(const void *a, const void *b)
{
	fence_id first = *(const fence_id *)a, second = *(const fence_id *)b;

	return COMPARE(fence_context(first), fence_context(second)) ?: COMPARE(first, second);
}

/*
 * Gives the commands that the job waits for. The DRM scheduler drops the fences of the job's own
 * queue, and of another queue's it keeps only the last. A timeline's point is not such a fence.
 */
static struct command_set add_dependencies(struct job *job, fence_list *ins)
{
	struct command_set awaited = { 0 };

	if (ins->count)
		qsort(ins->items, ins->count, sizeof(*ins->items), compare_by_context);
	vec_foreach(in, ins) {
		bool is_own = fence_context(*in) && fence_context(*in) == job->queue->fence_context;
		bool has_later = in + 1 < ins->items + ins->count && fence_stands_for(in[1], *in);
		struct command_set *set = is_own    ? &job->own_dropped :
					  has_later ? &job->others_dropped :
						      &awaited;

		*set = command_set_union(*set, fence_commands(*in));
		if (set == &awaited && !fence_status(*in))
			vec_push(&job->in_fences, *in);
	}
	return awaited;
}

int ioctl_submit(struct file *file, struct drm_asahi_submit *args)
{
	struct queue *queue = handles_find(&file->queues, args->queue_id);
	int err = vagx_check_submit(args, queue) ?: scheduler_start();

	if (err)
		return err;
	if (!findings_are_attached())
		return process_refuse(-ENODEV, "a fault would go unseen: %s/%s could not be mapped",
				      process.session, FINDINGS_FILE);

	struct out_sync *outs = xcalloc(args->out_sync_count, sizeof(*outs));
	fence_list ins = { 0 };
	struct job *job = NULL;

	err = read_syncs(file, args, &ins, outs) ?: job_parse(file, queue, args, &job);
	if (!err) {
		job->out_fence = fence_create(hazard_order_job(job, add_dependencies(job, &ins)),
					      &queue->fence_context);
		for (uint32_t i = 0; i < args->out_sync_count; i++)
			(outs[i].is_timeline ? syncobj_add_point : syncobj_set_fence)(
				outs[i].syncobj, outs[i].point, job->out_fence);
		scheduler_add(job);
	}
	vec_free(&ins);
	free(outs);
	return err;
}

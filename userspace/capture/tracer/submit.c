// SPDX-License-Identifier: MIT
/* Records a submit: the memory that has changed, the job, and what the job wrote. */
#include <errno.h>
#include <inttypes.h>
#include <linux/sync_file.h>

#include "capture/failures.h"
#include "capture/tracer/tracer.h"
#include "util/clock.h"
#include "util/observer.h"

#define MAX_UNFINISHED 64

/* A job that comes after an unfinished one is likely to be stuck behind it. */
#define OVERLAPPED_WAIT_MS 100u

struct job {
	wire_answer number;
	int sync_file;
};

static VEC(struct job) unfinished;

static void send_timestamps(const struct traced_file *file, const void *commands, size_t size_B)
{
	struct uapi_command command;

	for (size_t at_B = 0; uapi_command_next(commands, size_B, &at_B, &command);) {
		for (unsigned i = 0; command.type && i < command.type->field_count; i++) {
			const struct uapi_field *field = &command.type->fields[i];

			if (field->kind != UAPI_HANDLE)
				continue;

			const struct traced_object *stamps =
				object_find(file, UAPI_STAMPS, uapi_get(field, &command.work));
			const struct traced_object *bo =
				stamps ? object_find(file, UAPI_BO, stamps->stamps.handle) : NULL;

			/* The field after a timestamp's handle is its offset. */
			if (bo && bo->buffer->epoch == tracer.epoch)
				link_send(CAPTURE_TIMESTAMP,
					  (struct capture_timestamp){
						  bo->buffer->id, 0,
						  stamps->stamps.offset +
							  uapi_get(field + 1, &command.work) });
		}
	}
}

static void describe_device(struct traced_file *file)
{
	struct capture_device device = { .backend = file->backend };
	struct drm_asahi_get_params args = { .pointer = (uintptr_t)&device.params,
					     .size = sizeof(device.params) };

	if (file->epoch != tracer.epoch && !real_ioctl(file->fd, DRM_IOCTL_ASAHI_GET_PARAMS, &args))
		link_send(CAPTURE_DEVICE, device);
	file->epoch = tracer.epoch;
}

static void send_failures(int sync_file, wire_answer number, int error)
{
	failure_times times = { 0 };

	failure_times_add(&times, sync_file);
	vec_foreach(end_ns, &times)
		link_send(WIRE_FAILURE, (struct wire_failure){ number, *end_ns, error });
	vec_free(&times);
}

/* As a sync file has it: 0 while the job runs, then 1 or a negative errno. */
static int job_status(int sync_file, wire_answer number)
{
	struct sync_file_info info = { .name = OBSERVER_NAME };

	if (real_ioctl(sync_file, SYNC_IOC_FILE_INFO, &info))
		return -EBADF;
	if (info.status < 0)
		send_failures(sync_file, number, -info.status);
	return info.status;
}

void submits_note_call(const struct uapi_call *call)
{
	if (tracer.records && call->request == SYNC_IOC_FILE_INFO && !call->error &&
	    ((const struct sync_file_info *)call->after)->status < 0)
		send_failures(call->fd, 0, 0);
}

static struct capture_result wait_for_job(int fd, uint32_t syncobj, wire_answer number)
{
	unsigned wait_ms =
		unfinished.count ? MIN(tracer.wait_ms, OVERLAPPED_WAIT_MS) : tracer.wait_ms;
	struct drm_syncobj_handle export = {
		.handle = syncobj, .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE
	};
	struct drm_syncobj_wait wait = {
		.handles = (uintptr_t)&syncobj,
		.count_handles = 1,
		.timeout_nsec = clock_now_ns() + wait_ms * NS_PER_MS,
		.first_signaled = OBSERVER_INDEX,
	};

	while (real_ioctl(fd, DRM_IOCTL_SYNCOBJ_WAIT, &wait) == EINTR)
		;

	bool exported = !real_ioctl(fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export);
	int status = exported ? job_status(export.fd, number) : 0;
	struct capture_result result = { unfinished.count ? CAPTURE_OVERLAPPED : CAPTURE_FINISHED,
					 status < 0 ? -status : 0 };

	if (!status) {
		result.outcome = CAPTURE_UNFINISHED;
		tracer.has_left_a_job = true;
	}
	if (exported && !status && unfinished.count < MAX_UNFINISHED)
		vec_push(&unfinished, (struct job){ number, export.fd });
	else if (exported)
		real_close(export.fd);
	return result;
}

void submits_check_unfinished(void)
{
	for (size_t i = 0; i < unfinished.count;) {
		struct job job = unfinished.items[i];
		int status = job_status(job.sync_file, job.number);

		if (!status) {
			i++;
			continue;
		}
		link_note("submit %" PRIu64 " has now %s%s", job.number,
			  status > 0 ? "finished" : "failed with ",
			  status > 0 ? "" : errno_name(-status));
		real_close(job.sync_file);
		unfinished.items[i] = unfinished.items[--unfinished.count];
	}
}

void submits_forget(void)
{
	while (unfinished.count)
		real_close(unfinished.items[--unfinished.count].sync_file);
}

/* The job may have no out-sync, so it gets one of ours. `syncs` has room for it. */
static int start_job(int fd, const struct traced_call *traced, struct drm_asahi_sync *syncs,
		     uint32_t *syncobj)
{
	struct drm_asahi_submit args = *(const struct drm_asahi_submit *)traced->call.before;
	struct drm_syncobj_create ours = { 0 };
	int error = real_ioctl(fd, DRM_IOCTL_SYNCOBJ_CREATE, &ours);

	/* The program may be naming a handle that did not exist, and that must still fail. */
	for (size_t i = 0; i < (size_t)args.in_sync_count + args.out_sync_count; i++)
		syncs[i].handle = syncs[i].handle == ours.handle ? 0 : syncs[i].handle;
	syncs[args.in_sync_count + args.out_sync_count++].handle = ours.handle;
	args.syncs = (uintptr_t)syncs;
	*syncobj = ours.handle;
	return error ?: real_ioctl(fd, DRM_IOCTL_ASAHI_SUBMIT, &args);
}

static void send_submit(const struct traced_file *file, const struct traced_object *queue,
			const void *commands, size_t size_B)
{
	const struct capture_submit head = { queue->vm->id, queue->queue.priority,
					     queue->queue.usc_exec_base };

	memcpy(mempcpy(link_record(CAPTURE_SUBMIT, sizeof(head) + size_B), &head, sizeof(head)),
	       commands, size_B);
	send_timestamps(file, commands, size_B);
	if (tracer.syncs)
		link_ask(WIRE_SYNC);
	link_flush();
}

static int record_job(struct traced_file *file, const struct traced_object *queue,
		      struct traced_call *traced, const void *commands,
		      struct drm_asahi_sync *syncs)
{
	size_t size_B = ((const struct drm_asahi_submit *)traced->call.before)->cmdbuf_size;
	size_t valid_B = commands_consumed_B(file, commands, size_B);
	wire_answer number = link_ask(WIRE_LOCK);
	uint32_t syncobj;

	/* What follows a bad command is the program's, unless the driver turns out to take it. */
	bool is_sent_first = valid_B == size_B || tracer.syncs;

	submits_check_unfinished();
	describe_device(file);
	vm_describe(queue->vm);
	vm_scan(file, queue->vm, false);
	if (is_sent_first)
		send_submit(file, queue, commands, valid_B);

	int error = start_job(file->fd, traced, syncs, &syncobj);

	if (!is_sent_first)
		send_submit(file, queue, commands, error ? valid_B : size_B);
	call_end(file, traced, error);
	call_send(&traced->call);
	link_flush();

	struct capture_result result = error ? (struct capture_result){ CAPTURE_REFUSED, error } :
					       wait_for_job(file->fd, syncobj, number);

	real_ioctl(file->fd, DRM_IOCTL_SYNCOBJ_DESTROY,
		   &(struct drm_syncobj_destroy){ syncobj, 0 });
	if (!error)
		vm_scan(file, queue->vm, true);
	link_send(CAPTURE_RESULT, result);
	if (!error && is_sent_first && valid_B < size_B)
		link_gap("submit %" PRIu64 " lacks the commands from the first that seemed bad",
			 number);
	link_record(WIRE_UNLOCK, 0);
	return error;
}

int submit_record(struct traced_file *file, struct traced_call *traced)
{
	const struct drm_asahi_submit *args = traced->call.before;
	const struct traced_object *queue = object_find(file, UAPI_QUEUE, args->queue_id);
	size_t syncs_B = ((size_t)args->in_sync_count + args->out_sync_count) *
			 sizeof(struct drm_asahi_sync);
	bool fits = syncs_B <= UAPI_MAX_ARRAY_B && args->cmdbuf_size <= UAPI_MAX_ARRAY_B;
	struct drm_asahi_sync *syncs = fits ? xcalloc(1, syncs_B + sizeof(*syncs)) : NULL;
	void *commands = fits ? xcalloc(1, args->cmdbuf_size + 1) : NULL;
	int error;

	if (queue && fits && program_read(syncs, args->syncs, syncs_B) &&
	    program_read(commands, args->cmdbuf, args->cmdbuf_size)) {
		error = record_job(file, queue, traced, commands, syncs);
	} else {
		error = real_ioctl(file->fd, traced->call.request, traced->user_args);
		call_end(file, traced, error);
		call_send(&traced->call);
		tracer.has_left_a_job |= !error;
		if (!error)
			link_gap("a submit is left out: %s",
				 fits ? "another process made its queue" : "it is too large");
	}
	free(commands);
	free(syncs);
	return error;
}

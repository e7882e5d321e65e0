// SPDX-License-Identifier: MIT
#include <linux/sync_file.h>

#include "asahi.h"

#include "decode/printer.h"
#include "util/clock.h"

uint32_t asahi_syncobj(const struct asahi *gpu, uint32_t flags)
{
	struct drm_syncobj_create create = { .flags = flags };

	asahi_do(gpu, SYNCOBJ_CREATE, &create);
	return create.handle;
}

static int sync_wait(const struct asahi *gpu, uint32_t syncobj, uint64_t point, unsigned timeout_s)
{
	int64_t deadline_ns = timeout_s ? clock_now_ns() + timeout_s * NS_PER_S : 0;

	return -drmSyncobjTimelineWait(gpu->fd, &syncobj, &point, 1, deadline_ns, 0, NULL);
}

int asahi_sync_status(const struct asahi *gpu, uint32_t syncobj, uint64_t point)
{
	uint32_t binary = asahi_syncobj(gpu, 0);
	struct error error;
	int status;

	/* Before the wait: a timeline forgets the errors of the points that it has passed. */
	igt_assert_eq(drmSyncobjTransfer(gpu->fd, binary, 0, syncobj, point, 0), 0);
	igt_assert_eq(sync_wait(gpu, syncobj, point, ASAHI_WAIT_S), 0);
	igt_assert_f(gpu_sync_status(&gpu->device, binary, ASAHI_WAIT_S * 1000, &status, &error),
		     "%s\n", error.text);
	drmSyncobjDestroy(gpu->fd, binary);
	return status;
}

bool asahi_sync_is_busy(const struct asahi *gpu, uint32_t syncobj, uint64_t point)
{
	int error = sync_wait(gpu, syncobj, point, 0);

	igt_assert_f(!error || error == ETIME, "errno %d\n", error);
	return error;
}

uint32_t asahi_sync_share(const struct asahi *from, uint32_t syncobj, const struct asahi *to)
{
	uint32_t shared = asahi_syncobj(to, 0);
	int file;

	igt_assert_eq(drmSyncobjExportSyncFile(from->fd, syncobj, &file), 0);
	igt_assert_eq(drmSyncobjImportSyncFile(to->fd, shared, file), 0);
	close(file);
	return shared;
}

int asahi_sync_merge(const struct asahi *gpu, uint32_t first, uint32_t second)
{
	struct sync_merge_data merge = { 0 };
	int file;

	igt_assert_eq(drmSyncobjExportSyncFile(gpu->fd, first, &file), 0);
	igt_assert_eq(drmSyncobjExportSyncFile(gpu->fd, second, &merge.fd2), 0);
	igt_assert_eq(drmIoctl(file, SYNC_IOC_MERGE, &merge), 0);
	close(file);
	close(merge.fd2);
	return merge.fence;
}

struct asahi_job asahi_job(struct asahi *gpu)
{
	return (struct asahi_job){ .gpu = gpu,
				   .queue = gpu->queue.id,
				   .done = asahi_syncobj(gpu, 0) };
}

void asahi_job_append(struct asahi_job *job, const void *bytes, size_t size_B)
{
	igt_assert(size_B <= sizeof(job->bytes) - job->size_B);
	memcpy(job->bytes + job->size_B, bytes, size_B);
	job->size_B += size_B;
}

/* A test may have put any size in the header. */
static size_t command_size_B(const struct asahi_command *command)
{
	return MIN(sizeof(command->header) + command->header.size, sizeof(*command));
}

void asahi_job_add(struct asahi_job *job, struct asahi_command command)
{
	asahi_job_append(job, &command, command_size_B(&command));
}

void asahi_job_add_after(struct asahi_job *job, struct asahi_command command, uint16_t vdm_barrier,
			 uint16_t cdm_barrier)
{
	command.header.vdm_barrier = vdm_barrier;
	command.header.cdm_barrier = cdm_barrier;
	asahi_job_add(job, command);
}

static struct drm_asahi_sync sync_at(uint32_t syncobj, uint64_t point)
{
	return (struct drm_asahi_sync){
		.sync_type = point ? DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ : DRM_ASAHI_SYNC_SYNCOBJ,
		.handle = syncobj,
		.timeline_value = point,
	};
}

void asahi_job_wait_for(struct asahi_job *job, uint32_t syncobj, uint64_t point)
{
	igt_assert(job->in_count < ASAHI_MAX_SYNCS);
	job->ins[job->in_count++] = sync_at(syncobj, point);
}

void asahi_job_signal(struct asahi_job *job, uint32_t syncobj, uint64_t point)
{
	igt_assert(job->out_count < ASAHI_MAX_SYNCS);
	job->outs[job->out_count++] = sync_at(syncobj, point);
}

int asahi_job_try(struct asahi_job *job)
{
	struct drm_asahi_sync syncs[2 * ASAHI_MAX_SYNCS + 1];
	struct drm_asahi_submit submit = {
		.syncs = (uintptr_t)syncs,
		.in_sync_count = job->in_count,
		.out_sync_count = 1 + job->out_count,
		.cmdbuf = (uintptr_t)job->bytes,
		.cmdbuf_size = job->size_B,
		.queue_id = job->queue,
	};
	struct error error;

	asahi_require_streams(job->gpu);
	igt_assert_f(cmd_pool_check(&job->gpu->data, &error) &&
			     cmd_pool_check(&job->gpu->usc, &error),
		     "%s\n", error.text);
	memcpy(syncs, job->ins, job->in_count * sizeof(*syncs));
	syncs[job->in_count] = sync_at(job->done, 0);
	memcpy(syncs + job->in_count + 1, job->outs, job->out_count * sizeof(*syncs));
	return asahi_ioctl(job->gpu, ASAHI_SUBMIT, &submit);
}

void asahi_job_submit(struct asahi_job *job)
{
	igt_assert_eq(asahi_job_try(job), 0);
}

int asahi_job_status(struct asahi_job *job)
{
	return asahi_sync_status(job->gpu, job->done, 0);
}

/* Memory that a subtest has bound by itself is decoded as not mapped. */
static void assert_no_error(const struct asahi *gpu, int status, const void *bytes, size_t size_B)
{
	igt_assert_f(!status, "the job failed with %s; %s", errno_name(status),
		     gpu_submit_describe(&gpu->vm, bytes, size_B));
}

void asahi_job_wait(struct asahi_job *job)
{
	assert_no_error(job->gpu, asahi_job_status(job), job->bytes, job->size_B);
}

void asahi_job_run(struct asahi_job *job)
{
	asahi_job_submit(job);
	asahi_job_wait(job);
}

uint32_t asahi_submit(struct asahi *gpu, uint32_t queue, struct asahi_command command)
{
	struct asahi_job job = asahi_job(gpu);

	job.queue = queue;
	asahi_job_add(&job, command);
	asahi_job_submit(&job);
	return job.done;
}

int asahi_run_status(struct asahi *gpu, struct asahi_command command)
{
	uint32_t done = asahi_submit(gpu, gpu->queue.id, command);
	int status = asahi_sync_status(gpu, done, 0);

	drmSyncobjDestroy(gpu->fd, done);
	return status;
}

void asahi_run(struct asahi *gpu, struct asahi_command command)
{
	assert_no_error(gpu, asahi_run_status(gpu, command), &command, command_size_B(&command));
}

int asahi_try_run(struct asahi *gpu, struct asahi_command command)
{
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add(&job, command);

	int error = asahi_job_try(&job);

	if (!error)
		asahi_job_wait(&job);
	return error;
}

void asahi_assert_works(struct asahi *gpu)
{
	struct asahi_cell counter = asahi_cell(gpu, 0), pixel = asahi_cell(gpu, 0);
	struct asahi_job job = asahi_job(gpu);

	asahi_job_add_after(&job, asahi_increment(gpu, counter.va), 0, 0);
	asahi_job_add_after(&job, asahi_copy(gpu, ASAHI_RENDER, pixel.va, counter.va), 0, 1);
	asahi_job_run(&job);
	igt_assert_eq_u32(*pixel.word, 1);
}

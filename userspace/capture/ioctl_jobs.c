// SPDX-License-Identifier: MIT
/* Each job gets a sync file of ours, which takes none of the script's handles. */
#include "capture/ioctl_jobs.h"

#include <errno.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/observer.h"

static void read_status(struct ioctl_job *job)
{
	struct sync_fence_info fence = { 0 };
	struct sync_file_info info = { .num_fences = 1,
				       .sync_fence_info = (uintptr_t)&fence,
				       .name = OBSERVER_NAME };

	job->status = ioctl(job->sync_file, SYNC_IOC_FILE_INFO, &info) ? -errno : info.status;
	job->end_ns = fence.timestamp_ns;

	/* We judge a failure ourselves, so `sim` must know that it has been read. */
	if (job->status < 0)
		ioctl(job->sync_file, SYNC_IOC_FILE_INFO, &(struct sync_file_info){ 0 });
	if (job->status) {
		close(job->sync_file);
		job->sync_file = -1;
	}
}

static void collect(struct ioctl_jobs *jobs, bool waits)
{
	while (jobs->ended < jobs->all.count) {
		struct ioctl_job *job = &jobs->all.items[jobs->ended];

		if (!job->status)
			read_status(job);
		if (job->status)
			jobs->ended++;
		else if (waits)
			poll(&(struct pollfd){ job->sync_file, POLLIN, 0 }, 1, -1);
		else
			break;
	}
}

/* Every job that is pending takes a descriptor. */
static void allow_all_descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void follow(struct ioctl_jobs *jobs, int file, uint32_t syncobj, unsigned line)
{
	struct drm_syncobj_handle export = {
		.handle = syncobj,
		.flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE,
	};

	if (!jobs->all.count)
		allow_all_descriptors();
	collect(jobs, false);

	int status = ioctl(file, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export) ? -errno : 0;

	vec_push(&jobs->all, (struct ioctl_job){ line, status ? -1 : export.fd, status, 0 });
}

/* For a job with no binary out-sync of its own. */
static int submit_with_syncobj(struct ioctl_jobs *jobs, int file, struct drm_asahi_submit args,
			       const struct drm_asahi_sync *given, unsigned line)
{
	size_t count = (size_t)args.in_sync_count + args.out_sync_count++;
	struct drm_syncobj_create ours = { 0 };

	if (ioctl(file, DRM_IOCTL_SYNCOBJ_CREATE, &ours) != 0)
		return errno;

	struct drm_asahi_sync *syncs = xcalloc(count + 1, sizeof(*syncs));

	/* A handle that did not exist must still be refused. */
	for (size_t i = 0; i < count; i++) {
		syncs[i] = given[i];
		syncs[i].handle = given[i].handle == ours.handle ? 0 : given[i].handle;
	}
	syncs[count].handle = ours.handle;
	args.syncs = (uintptr_t)syncs;

	int error = ioctl(file, DRM_IOCTL_ASAHI_SUBMIT, &args) ? errno : 0;

	if (!error)
		follow(jobs, file, ours.handle, line);
	ioctl(file, DRM_IOCTL_SYNCOBJ_DESTROY, &(struct drm_syncobj_destroy){ ours.handle, 0 });
	free(syncs);
	return error;
}

int ioctl_jobs_submit(struct ioctl_jobs *jobs, const struct uapi_call *call, unsigned line)
{
	struct drm_asahi_submit args = *(const struct drm_asahi_submit *)call->before;
	size_t count = (size_t)args.in_sync_count + args.out_sync_count;
	const struct drm_asahi_sync *syncs = NULL;

	for (unsigned i = 0; i < call->array_count; i++) {
		if (call->arrays[i].pointer_offset_B == offsetof(struct drm_asahi_submit, syncs))
			syncs = call->arrays[i].bytes;
	}

	/* A list that cannot be read is the driver's to refuse. */
	if (count && !syncs)
		return ioctl(call->fd, call->request, &args) ? errno : 0;

	if (!args.out_sync_count || syncs[count - 1].sync_type != DRM_ASAHI_SYNC_SYNCOBJ)
		return submit_with_syncobj(jobs, call->fd, args, syncs, line);
	if (ioctl(call->fd, call->request, &args) != 0)
		return errno;
	follow(jobs, call->fd, syncs[count - 1].handle, line);
	return 0;
}

void ioctl_jobs_finish(struct ioctl_jobs *jobs)
{
	size_t kept = 0;

	collect(jobs, true);
	failure_times_sort(&jobs->checked);
	vec_foreach(job, &jobs->all) {
		if (job->status < 0 && !failure_times_have(&jobs->checked, job->end_ns))
			jobs->all.items[kept++] = *job;
	}
	jobs->ended = jobs->all.count = kept;
}

void ioctl_jobs_free(struct ioctl_jobs *jobs)
{
	vec_free(&jobs->all);
	vec_free(&jobs->checked);
}

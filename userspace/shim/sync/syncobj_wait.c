// SPDX-License-Identifier: MIT
/* Waiting for syncobjs. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/hazard/hazard.h"
#include "shim/node/ioctl.h"
#include "shim/sync/sync.h"
#include "util/observer.h"

#define WAIT_ALL DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL
#define WAIT_FOR_SUBMIT DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT
#define WAIT_AVAILABLE DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE
#define WAIT_DEADLINE DRM_SYNCOBJ_WAIT_FLAGS_WAIT_DEADLINE

struct wait {
	uint32_t count, flags;
	struct syncobj **syncobjs;
	const uint64_t *points; /* NULL for all 0 */
	fence_id *fences;       /* each is kept once seen, whatever then happens to its syncobj */
	uint32_t first_signalled;
	bool informs; /* the client learns from it that a fence has signalled */
	bool was_put_off;
};

/* Gives 0 if the wait is over, and -ETIME if not yet. */
static int wait_poll(struct wait *wait, bool is_poll)
{
	uint32_t signalled = 0;

	for (uint32_t i = 0; i < wait->count; i++) {
		fence_id *fence = &wait->fences[i];

		if (!*fence)
			*fence = syncobj_get_fence(wait->syncobjs[i],
						   wait->points ? wait->points[i] : 0);
		if (!*fence && !(wait->flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE)))
			return -EINVAL;
		if (!*fence || !(wait->flags & WAIT_AVAILABLE || fence_status(*fence)))
			continue;
		if (is_poll && wait->informs && hazard_is_too_soon(*fence))
			wait->was_put_off = true;
		else if (!signalled++)
			wait->first_signalled = i;
	}
	return signalled >= (wait->flags & WAIT_ALL ? wait->count : 1) ? 0 : -ETIME;
}

static int wait_until(struct wait *wait, uint64_t deadline_ns)
{
	int err;

	wait->fences = xcalloc(wait->count, sizeof(*wait->fences));
	for (;;) {
		unsigned changes = fence_changes();

		err = wait_poll(wait, !deadline_ns);
		if (err != -ETIME || clock_now_ns() >= deadline_ns)
			break;
		fence_sleep(changes, deadline_ns);
	}
	if (err && wait->was_put_off)
		hazard_note_refusal();
	for (uint32_t i = 0; !err && wait->informs && i < wait->count; i++) {
		if (wait->flags & WAIT_ALL || i == wait->first_signalled)
			hazard_note_seen(wait->fences[i]);
	}
	free(wait->fences);

	/* A sync file of the same fence must not lag behind. */
	watch_check_all();
	return err;
}

int syncobj_wait_submitted(struct syncobj *syncobj, uint64_t point, uint64_t deadline_ns)
{
	struct wait wait = {
		.count = 1,
		.flags = WAIT_AVAILABLE,
		.syncobjs = &syncobj,
		.points = &point,
	};

	return wait_until(&wait, deadline_ns);
}

int ioctl_syncobj_timeline_wait(struct file *file, struct drm_syncobj_timeline_wait *args)
{
	struct wait wait = { .count = args->count_handles,
			     .flags = args->flags,
			     .informs = !(args->flags & WAIT_AVAILABLE) &&
					args->first_signaled != OBSERVER_INDEX };
	uint64_t *points = NULL;

	if (args->flags & ~(WAIT_ALL | WAIT_FOR_SUBMIT | WAIT_AVAILABLE | WAIT_DEADLINE))
		return -EINVAL;
	if (!wait.count)
		return 0;

	int err = syncobj_get_array(file, args->handles, wait.count, &wait.syncobjs);

	if (err)
		return err;
	if (args->points)
		err = user_read_array(&points, args->points, wait.count, sizeof(*points));
	wait.points = points;
	err = err ?: wait_until(&wait, MAX(args->timeout_nsec, 0));
	if (!err)
		args->first_signaled = wait.first_signalled;
	free(points);
	syncobj_put_array(wait.syncobjs, wait.count);
	return err;
}

int ioctl_syncobj_wait(struct file *file, struct drm_syncobj_wait *args)
{
	struct drm_syncobj_timeline_wait wait = {
		.handles = args->handles,
		.timeout_nsec = args->timeout_nsec,
		.count_handles = args->count_handles,
		.flags = args->flags,
		.first_signaled = args->first_signaled,
	};
	int err = args->flags & WAIT_AVAILABLE ? -EINVAL : ioctl_syncobj_timeline_wait(file, &wait);

	args->first_signaled = wait.first_signaled;
	return err;
}

static bool is_eventfd(int fd)
{
	char path[64], target[64] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, "anon_inode:[eventfd]");
}

int ioctl_syncobj_eventfd(struct file *file, struct drm_syncobj_eventfd *args)
{
	struct watch watch = {
		.syncobj = handles_find(&file->syncobjs, args->handle),
		.point = args->point,
		.submitted_is_enough = args->flags,
	};

	if (args->flags & ~WAIT_AVAILABLE || args->pad)
		return -EINVAL;
	if (!watch.syncobj)
		return -ENOENT;
	if (!is_eventfd(args->fd))
		return fcntl(args->fd, F_GETFD) < 0 ? -EBADF : -EINVAL;

	watch.fd = fcntl(args->fd, F_DUPFD_CLOEXEC, 0);
	return watch.fd < 0 ? -errno : watch_add(watch);
}

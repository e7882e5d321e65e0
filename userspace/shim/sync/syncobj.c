// SPDX-License-Identifier: MIT
/* Syncobjs, with the DRM core's checks. */
#include <fcntl.h>
#include <sys/mman.h>

#include "shim/descriptor.h"
#include "shim/hazard/hazard.h"
#include "shim/node/ioctl.h"
#include "shim/sync/sync.h"

#define TRANSFER_SUBMIT_TIMEOUT_NS (5 * NS_PER_S)

static struct syncobj *syncobj_create(void)
{
	struct syncobj *syncobj = xcalloc(1, sizeof(*syncobj));

	*syncobj = (struct syncobj){ .references = 1, .timeline = &syncobj->private, .fd = -1 };
	return syncobj;
}

struct forked_timelines {
	size_t references, count;
	struct timeline *shared;
};

static struct syncobj *if_private(const struct handles *syncobjs, uint32_t handle)
{
	struct syncobj *syncobj = syncobjs->slots.items[handle - 1].object;

	return syncobj->timeline == &syncobj->private ? syncobj : NULL;
}

void syncobj_before_fork(const struct handles *syncobjs)
{
	size_t count = 0;

	handles_foreach(handle, syncobjs)
		count += if_private(syncobjs, handle) != NULL;
	if (!count)
		return;

	struct forked_timelines *forked = xcalloc(1, sizeof(*forked));

	forked->count = count;
	forked->shared = mmap(NULL, count * sizeof(struct timeline), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (forked->shared == MAP_FAILED)
		out_of_memory();
	handles_foreach(handle, syncobjs) {
		struct syncobj *syncobj = if_private(syncobjs, handle);

		if (!syncobj)
			continue;
		syncobj->forked = forked;
		syncobj->timeline = &forked->shared[forked->references++];
		*syncobj->timeline = syncobj->private;
	}
}

void syncobj_put(struct syncobj *syncobj)
{
	if (--syncobj->references)
		return;
	if (syncobj->fd >= 0) {
		munmap(syncobj->timeline, sizeof(*syncobj->timeline));
		descriptor_close(syncobj->fd);
	}
	if (syncobj->forked && !--syncobj->forked->references) {
		munmap(syncobj->forked->shared, syncobj->forked->count * sizeof(struct timeline));
		free(syncobj->forked);
	}
	free(syncobj);
}

fence_id syncobj_get_fence(const struct syncobj *syncobj, uint64_t point)
{
	fence_lock();

	fence_id fence = timeline_find(syncobj->timeline, point);

	fence_unlock();
	return fence;
}

void syncobj_add_point(struct syncobj *syncobj, uint64_t point, fence_id fence)
{
	fence_lock();
	timeline_add(syncobj->timeline, fence, point);
	fence_unlock();
	fence_wake_all();
}

void syncobj_set_fence(struct syncobj *syncobj, uint64_t point, fence_id fence)
{
	if (point)
		return syncobj_add_point(syncobj, point, fence);
	fence_lock();
	*syncobj->timeline = (struct timeline){ fence, fence_point(fence) };
	fence_unlock();
	fence_wake_all();
}

void syncobj_put_array(struct syncobj **array, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		syncobj_put(array[i]);
	free(array);
}

int syncobj_get_array(struct file *file, uint64_t user_handles, uint32_t count,
		      struct syncobj ***array)
{
	uint32_t *handles;
	int err = user_read_array(&handles, user_handles, count, sizeof(*handles));

	if (err)
		return err;

	*array = xcalloc(count, sizeof(**array));
	for (uint32_t i = 0; i < count && !err; i++) {
		(*array)[i] = handles_find(&file->syncobjs, handles[i]);
		if ((*array)[i]) {
			(*array)[i]->references++;
		} else {
			syncobj_put_array(*array, i);
			err = -ENOENT;
		}
	}
	free(handles);
	return err;
}

int ioctl_syncobj_create(struct file *file, struct drm_syncobj_create *args)
{
	if (args->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
		return -EINVAL;

	struct syncobj *syncobj = syncobj_create();

	syncobj->private.fence = args->flags ? FENCE_SIGNALLED : FENCE_NONE;
	args->handle = handles_add(&file->syncobjs, syncobj);
	return 0;
}

int ioctl_syncobj_destroy(struct file *file, struct drm_syncobj_destroy *args)
{
	struct syncobj *syncobj = args->pad ? NULL : handles_remove(&file->syncobjs, args->handle);

	if (!syncobj)
		return -EINVAL;
	syncobj_put(syncobj);
	return 0;
}

/* Makes the syncobj live in a memfd, and takes over that descriptor. */
static int syncobj_attach(struct syncobj *syncobj, int fd)
{
	if (fd < 0)
		return fd;

	void *shared =
		mmap(NULL, sizeof(struct timeline), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (shared == MAP_FAILED) {
		descriptor_close(fd);
		return -ENOMEM;
	}
	syncobj->timeline = shared;
	syncobj->fd = descriptor_keep(fd);
	return 0;
}

static int syncobj_to_descriptor(struct file *file, uint32_t handle, struct syncobj *syncobj)
{
	if (syncobj->fd < 0) {
		const struct timeline *old = syncobj->timeline;
		int err =
			syncobj_attach(syncobj, descriptor_create_memory(DESCRIPTOR_SYNCOBJ,
									 sizeof(struct timeline)));

		if (err)
			return process_refuse_exhausted(err, "export a syncobj");
		if (syncobj->forked)
			handles_take_over(&file->syncobjs, handle);
		fence_lock();
		*syncobj->timeline = *old;
		fence_unlock();
	}
	return descriptor_reopen(syncobj->fd, O_RDWR | O_CLOEXEC);
}

/* Export and import have the same two flags. */
static bool valid_handle_args(const struct drm_syncobj_handle *args)
{
	return !args->pad && !(args->flags & ~(DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE |
					       DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_TIMELINE));
}

static uint64_t point_of(const struct drm_syncobj_handle *args)
{
	return args->flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_TIMELINE ? args->point : 0;
}

int ioctl_syncobj_export(struct file *file, struct drm_syncobj_handle *args)
{
	struct syncobj *syncobj = handles_find(&file->syncobjs, args->handle);
	int fd;

	if (!valid_handle_args(args))
		return -EINVAL;

	if (args->flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE) {
		if (!syncobj)
			return -ENOENT;

		fence_id fence = syncobj_get_fence(syncobj, point_of(args));

		fd = fence ? sync_file_create(fence) : -EINVAL;
	} else {
		fd = syncobj && !args->point ? syncobj_to_descriptor(file, args->handle, syncobj) :
					       -EINVAL;
	}
	if (fd >= 0)
		args->fd = fd;
	return MIN(fd, 0);
}

static int import_sync_file(struct file *file, const struct drm_syncobj_handle *args)
{
	struct syncobj *syncobj = handles_find(&file->syncobjs, args->handle);
	fence_id fence = sync_file_fence(args->fd);

	if (!fence)
		return -EINVAL;
	if (!syncobj)
		return -ENOENT;
	syncobj_set_fence(syncobj, point_of(args), fence);
	return 0;
}

int ioctl_syncobj_import(struct file *file, struct drm_syncobj_handle *args)
{
	struct stat info;

	if (!valid_handle_args(args))
		return -EINVAL;
	if (args->flags & DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE)
		return import_sync_file(file, args);
	if (args->point || !descriptor_is(args->fd, DESCRIPTOR_SYNCOBJ, &info) ||
	    info.st_size != sizeof(struct timeline))
		return -EINVAL;
	if (descriptor_is_foreign(args->fd))
		return descriptor_refuse_foreign("syncobj");

	struct syncobj *syncobj = syncobj_create();
	int err = syncobj_attach(syncobj, descriptor_reopen(args->fd, O_RDWR | O_CLOEXEC));

	if (err)
		syncobj_put(syncobj);
	else
		args->handle = handles_add(&file->syncobjs, syncobj);
	return err;
}

/* `user_points` 0 means point 0 of each. */
static int set_all(struct file *file, uint64_t user_handles, uint64_t user_points, uint32_t count,
		   fence_id fence, void (*set)(struct syncobj *, uint64_t point, fence_id))
{
	struct syncobj **array;
	uint64_t *points = NULL;
	int err = count ? syncobj_get_array(file, user_handles, count, &array) : -EINVAL;

	if (err)
		return err;
	if (user_points)
		err = user_read_array(&points, user_points, count, sizeof(*points));
	for (uint32_t i = 0; i < count && !err; i++)
		set(array[i], points ? points[i] : 0, fence);
	free(points);
	syncobj_put_array(array, count);
	return err;
}

int ioctl_syncobj_reset(struct file *file, struct drm_syncobj_array *args)
{
	return args->pad ? -EINVAL :
			   set_all(file, args->handles, 0, args->count_handles, FENCE_NONE,
				   syncobj_set_fence);
}

int ioctl_syncobj_signal(struct file *file, struct drm_syncobj_array *args)
{
	return args->pad ? -EINVAL :
			   set_all(file, args->handles, 0, args->count_handles, FENCE_SIGNALLED,
				   syncobj_set_fence);
}

int ioctl_syncobj_timeline_signal(struct file *file, struct drm_syncobj_timeline_array *args)
{
	if (args->flags)
		return -EINVAL;
	return set_all(file, args->handles, args->points, args->count_handles, FENCE_SIGNALLED,
		       syncobj_add_point);
}

int ioctl_syncobj_query(struct file *file, struct drm_syncobj_timeline_array *args)
{
	struct syncobj **array;

	if (args->flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED || !args->count_handles)
		return -EINVAL;

	int err = syncobj_get_array(file, args->handles, args->count_handles, &array);

	if (err)
		return err;
	for (uint32_t i = 0; i < args->count_handles && !err; i++) {
		const struct timeline *timeline = array[i]->timeline;

		fence_lock();

		uint64_t point = args->flags ? timeline->point : timeline_signalled_point(timeline);
		fence_id reached =
			point && !args->flags ? timeline_find(timeline, point) : FENCE_NONE;

		fence_unlock();
		hazard_note_seen(reached);
		err = user_write(args->points + i * sizeof(point), &point, sizeof(point));
	}
	syncobj_put_array(array, args->count_handles);
	return err;
}

int ioctl_syncobj_transfer(struct file *file, struct drm_syncobj_transfer *args)
{
	struct syncobj *from = handles_find(&file->syncobjs, args->src_handle);
	struct syncobj *to = handles_find(&file->syncobjs, args->dst_handle);
	int err = 0;

	if (args->pad || args->flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT)
		return -EINVAL;
	if (!from || !to)
		return -ENOENT;

	from->references++;
	to->references++;
	if (args->flags)
		err = syncobj_wait_submitted(from, args->src_point,
					     clock_now_ns() + TRANSFER_SUBMIT_TIMEOUT_NS);

	fence_id fence = syncobj_get_fence(from, args->src_point);

	if (fence)
		syncobj_set_fence(to, args->dst_point, fence);
	syncobj_put(to);
	syncobj_put(from);
	return fence ? 0 : err ?: -EINVAL;
}

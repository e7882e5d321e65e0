// SPDX-License-Identifier: MIT
/*
 * A sync file is a pipe that becomes readable when its fence signals. It carries the fence's
 * number in its access time, which every copy of the descriptor sees and only a read would change.
 */
#include <linux/dma-buf.h>

#include "shim/descriptor.h"
#include "shim/hazard/hazard.h"
#include "shim/sync/sync.h"
#include "util/observer.h"
#include "util/sync_deadline.h"

int sync_file_create(fence_id fence)
{
	const struct timespec times[2] = { { .tv_sec = fence }, { .tv_nsec = UTIME_OMIT } };
	int write_end, fd = descriptor_create_pipe(DESCRIPTOR_SYNC_FILE, &write_end);

	if (fd < 0)
		return fd;
	futimens(fd, times);

	int err = watch_add((struct watch){ .fd = write_end, .fence = fence });

	if (err)
		descriptor_close(fd);
	return err ?: fd;
}

fence_id sync_file_fence(int fd)
{
	struct stat info;

	if (!descriptor_is(fd, DESCRIPTOR_SYNC_FILE, &info))
		return FENCE_NONE;
	if (!fence_is_foreign(info.st_atim.tv_sec))
		return info.st_atim.tv_sec;
	descriptor_refuse_foreign("sync file");
	return FENCE_NONE;
}

/* Stores a new sync file in `*fd`, a field of `args`, and copies those back to the client. */
static int reply_with_fence(fence_id fence, int32_t *fd, uint64_t user_args, const void *args,
			    size_t size_B)
{
	*fd = sync_file_create(fence);
	if (*fd < 0)
		return *fd;

	int err = user_write(user_args, args, size_B);

	if (err)
		descriptor_close(*fd);
	return err;
}

static int sync_file_merge(fence_id fence, uint64_t user_args)
{
	struct sync_merge_data args;

	if (user_read(&args, user_args, sizeof(args)))
		return -EFAULT;
	if (args.flags || args.pad)
		return -EINVAL;

	fence_id other = sync_file_fence(args.fd2);

	if (!other)
		return -ENOENT;
	return reply_with_fence(fence_merge(fence, other), &args.fence, user_args, &args,
				sizeof(args));
}

static int sync_file_info(fence_id fence, uint64_t user_args)
{
	struct sync_file_info args;
	struct sync_fence_info info = { .obj_name = "queue", .driver_name = "asahi" };

	if (user_read(&args, user_args, sizeof(args)))
		return -EFAULT;
	if (args.flags || args.pad)
		return -EINVAL;

	bool is_observer = !memcmp(args.name, OBSERVER_NAME, sizeof(OBSERVER_NAME));

	args.status = info.status = fence_status(fence);
	info.timestamp_ns = info.status ? fence_time_ns(fence) : 0;
	if (args.num_fences && user_write(args.sync_fence_info, &info, sizeof(info)))
		return -EFAULT;
	args.num_fences = 1;
	strcpy(args.name, "asahi");

	int err = user_write(user_args, &args, sizeof(args));

	if (!err && info.status < 0 && !is_observer)
		fence_mark_read(fence);
	if (!err && info.status && !is_observer)
		hazard_note_seen(fence);
	return err;
}

/* The model has no clock to raise. */
static int sync_file_set_deadline(uint64_t user_args)
{
	struct sync_set_deadline args;

	return user_read(&args, user_args, sizeof(args)) ?: args.pad ? -EINVAL : 0;
}

int sync_file_ioctl(int fd, unsigned request, uint64_t user_args)
{
	fence_id fence = sync_file_fence(fd);

	if (!fence)
		return -EINVAL;
	switch (request) {
	case SYNC_IOC_MERGE:
		return sync_file_merge(fence, user_args);
	case SYNC_IOC_FILE_INFO:
		return sync_file_info(fence, user_args);
	case SYNC_IOC_SET_DEADLINE:
		return sync_file_set_deadline(user_args);
	default:
		return -ENOTTY;
	}
}

static bool valid_access(uint64_t flags)
{
	return flags && !(flags & ~DMA_BUF_SYNC_RW);
}

static int dma_buf_export_fence(uint64_t inode, uint64_t user_args)
{
	struct dma_buf_export_sync_file args;

	if (user_read(&args, user_args, sizeof(args)))
		return -EFAULT;
	if (!valid_access(args.flags))
		return -EINVAL;
	return reply_with_fence(reservation_get(inode, !(args.flags & DMA_BUF_SYNC_WRITE)),
				&args.fd, user_args, &args, sizeof(args));
}

static int dma_buf_import_fence(uint64_t inode, uint64_t user_args)
{
	struct dma_buf_import_sync_file args;

	if (user_read(&args, user_args, sizeof(args)))
		return -EFAULT;

	fence_id fence = sync_file_fence(args.fd);

	if (!valid_access(args.flags) || !fence)
		return -EINVAL;
	return reservation_add(inode, fence, args.flags & DMA_BUF_SYNC_WRITE);
}

static int dma_buf_bracket_access(uint64_t inode, uint64_t user_args)
{
	struct dma_buf_sync args;

	if (user_read(&args, user_args, sizeof(args)))
		return -EFAULT;
	if (!valid_access(args.flags & ~DMA_BUF_SYNC_END))
		return -EINVAL;
	if (args.flags & DMA_BUF_SYNC_END)
		return 0;

	fence_id fence = reservation_get(inode, !(args.flags & DMA_BUF_SYNC_WRITE));

	for (unsigned changes; changes = fence_changes(), !fence_status(fence);)
		fence_sleep(changes, UINT64_MAX);
	hazard_note_seen(fence);
	return 0;
}

/* The argument is the text itself. Only debugfs and fdinfo would show it, so it is not kept. */
static int dma_buf_set_name(uint64_t user_name)
{
	for (unsigned i = 0; i < DMA_BUF_NAME_LEN; i++) {
		char letter;

		if (user_read(&letter, user_name + i, 1))
			return -EFAULT;
		if (!letter)
			return 0;
	}
	return -EINVAL;
}

int dma_buf_ioctl(int fd, uint64_t inode, unsigned request, uint64_t user_args)
{
	if (request == DMA_BUF_SET_NAME_A || request == DMA_BUF_SET_NAME_B)
		return dma_buf_set_name(user_args);
	if (descriptor_is_foreign(fd))
		return descriptor_refuse_foreign("dma-buf");
	switch (request) {
	case DMA_BUF_IOCTL_EXPORT_SYNC_FILE:
		return dma_buf_export_fence(inode, user_args);
	case DMA_BUF_IOCTL_IMPORT_SYNC_FILE:
		return dma_buf_import_fence(inode, user_args);
	case DMA_BUF_IOCTL_SYNC:
		return dma_buf_bracket_access(inode, user_args);
	default:
		return -ENOTTY;
	}
}

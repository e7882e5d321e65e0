// SPDX-License-Identifier: MIT
/*
 * A sync file is a pipe that becomes readable when its fence signals. It carries the fence's
 * number in its access time, which every copy of the descriptor sees and only a read would change.
 */
#include <linux/dma-buf.h>
#include <linux/sync_file.h>

#include "shim/descriptor.h"
#include "shim/sync.h"
#include "util/observer.h"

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

	return descriptor_is(fd, DESCRIPTOR_SYNC_FILE, &info) ? (fence_id)info.st_atim.tv_sec :
								FENCE_NONE;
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
	return err;
}

int sync_file_ioctl(int fd, unsigned request, uint64_t user_args)
{
	switch (request) {
	case SYNC_IOC_MERGE:
		return sync_file_merge(sync_file_fence(fd), user_args);
	case SYNC_IOC_FILE_INFO:
		return sync_file_info(sync_file_fence(fd), user_args);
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
	return 0;
}

int dma_buf_ioctl(uint64_t inode, unsigned request, uint64_t user_args)
{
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

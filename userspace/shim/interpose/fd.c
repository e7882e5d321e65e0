// SPDX-License-Identifier: MIT
/* The libc functions that act on our descriptors. */
#include "util/interpose.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shared/vagx_validate.h"
#include "shim/descriptor.h"
#include "shim/memory/memory.h"
#include "shim/mesa.h"
#include "shim/process.h"
#include "shim/renderer.h"
#include "shim/sync/sync.h"

static int device_ioctl(int fd, ino_t inode, unsigned request, uint64_t user_args)
{
	struct file *file;
	int err = file_get(fd, inode, &file);

	if (err)
		return err;
	file_reserve_handles(file);
	err = file_ioctl(file, request, user_args);
	file_put(file);
	return err;
}

static int our_ioctl(int fd, const struct stat *info, unsigned request, uint64_t user_args)
{
	switch (info->st_mode) {
	case DESCRIPTOR_DEVICE:
		return device_ioctl(fd, info->st_ino, request, user_args);
	case DESCRIPTOR_SYNC_FILE:
		return sync_file_ioctl(fd, request, user_args);
	default:
		return dma_buf_ioctl(fd, info->st_ino, request, user_args);
	}
}

/* The guard would refuse it too, but with no word of why, and with ENOTTY in place of EBADF. */
static int refuse_drm_ioctl(int fd)
{
	struct stat info;

	if (descriptor_stat(fd, &info) != 0)
		return -1;
	if (S_ISCHR(info.st_mode) && major(info.st_rdev) == SESSION_DRM_MAJOR)
		renderer_note_real_node();
	return libc_result(-ENOTTY);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
	unsigned type = _IOC_TYPE(request);
	struct stat info;
	va_list rest;

	va_start(rest, request);

	void *args = va_arg(rest, void *);

	va_end(rest);

	if ((type != DRM_IOCTL_BASE && type != SYNC_IOC_MAGIC && type != DMA_BUF_BASE) ||
	    !process_active() || descriptor_stat(fd, &info) != 0 ||
	    (info.st_mode != DESCRIPTOR_DEVICE && info.st_mode != DESCRIPTOR_SYNC_FILE &&
	     info.st_mode != DESCRIPTOR_DMA_BUF))
		return type == DRM_IOCTL_BASE ? refuse_drm_ioctl(fd) :
						NEXT(ioctl)(fd, request, args);

	int saved_errno = errno;

	/* Every driver asks this first, however it was loaded. */
	if ((unsigned)request == DRM_IOCTL_ASAHI_GET_PARAMS)
		mesa_look_at_libraries();
	process_enter();

	int err = fence_attach() ?: our_ioctl(fd, &info, request, (uintptr_t)args);

	process_leave();
	errno = saved_errno;
	return libc_result(err);
}

/* ThreadSanitizer calls this before it is ready for instrumented code. */
__attribute__((no_sanitize("thread"))) EXPORT void *
mmap(void *address, size_t size_B, int protection, int flags, int fd, off_t offset)
{
	struct stat info;
	struct file *file;

	if (flags & MAP_FIXED)
		views_release(address, size_B);

	/* Allocators call this, and dlsym() may allocate. */
	if (flags & MAP_ANONYMOUS)
		return (void *)syscall(SYS_mmap, address, size_B, protection, flags, fd, offset);
	if (!descriptor_is(fd, DESCRIPTOR_DEVICE, &info) || !process_active())
		return NEXT(mmap)(address, size_B, protection, flags, fd, offset);
	if (protection & PROT_WRITE && (flags & MAP_TYPE) != MAP_PRIVATE &&
	    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
		errno = EACCES;
		return MAP_FAILED;
	}

	process_enter();

	int err = fence_attach() ?: file_get(fd, info.st_ino, &file);

	if (!err) {
		err = gem_mmap(file, &address, size_B, protection, flags, offset);
		file_put(file);
	}
	process_leave();
	return libc_result(err) ? MAP_FAILED : address;
}
EXPORT_ALSO_AS_64(mmap);

// SPDX-License-Identifier: MIT
#include "shim/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These change under the process's lock, but are read without it. */
static atomic_bool kept[DESCRIPTOR_LIMIT];
static atomic_uint kept_end;

int descriptor_stat(int fd, struct stat *info)
{
	return syscall(SYS_fstat, fd, info);
}

void descriptor_close(int fd)
{
	if (descriptor_is_kept(fd))
		kept[fd] = false;
	syscall(SYS_close, fd);
}

int descriptor_keep(int fd)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);

	int high = fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, FD_SETSIZE) / 2);

	if (high >= 0) {
		descriptor_close(fd);
		fd = high;
	}
	if (fd < DESCRIPTOR_LIMIT) {
		kept[fd] = true;
		kept_end = MAX(kept_end, fd + 1u);
	}
	return fd;
}

bool descriptor_is_kept(int fd)
{
	return (unsigned)fd < kept_end && kept[fd];
}

int descriptor_next_kept(unsigned first, unsigned last)
{
	for (unsigned fd = first; fd <= last && fd < kept_end; fd++) {
		if (kept[fd])
			return fd;
	}
	return -1;
}

bool descriptor_is(int fd, enum descriptor_kind kind, struct stat *info)
{
	return descriptor_stat(fd, info) == 0 && info->st_mode == kind;
}

int descriptor_create_pipe(enum descriptor_kind kind, int *write_end)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return -errno;
	fchmod(ends[0], kind & ALLPERMS);
	*write_end = ends[1];
	return ends[0];
}

int descriptor_create_memory(enum descriptor_kind kind, uint64_t size_B)
{
	int fd = memfd_create("agxkit", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (ftruncate(fd, size_B) != 0 || fchmod(fd, kind & ALLPERMS) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
		descriptor_close(fd);
		return -ENOMEM;
	}
	return fd;
}

int descriptor_reopen(int fd, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = syscall(SYS_openat, AT_FDCWD, path, flags);
	return fd < 0 ? -errno : fd;
}

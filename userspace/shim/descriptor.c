// SPDX-License-Identifier: MIT
#include "shim/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int descriptor_stat(int fd, struct stat *info)
{
	return syscall(SYS_fstat, fd, info);
}

void descriptor_close(int fd)
{
	syscall(SYS_close, fd);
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

// SPDX-License-Identifier: MIT
#include "shim/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/process.h"
#include "util/limit.h"

/* The kernel's table is as long as the highest descriptor, and fork copies it. */
#define HIGHEST_START 8192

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

/* What lies between the soft and the hard limit is out of the client's reach, and costs it nothing.
 */
static bool has_room_above(struct rlimit limit)
{
	return limit.rlim_cur <= HIGHEST_START && limit.rlim_max - limit.rlim_cur >= FD_SETSIZE;
}

unsigned descriptor_room(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	return MIN(has_room_above(limit) ? limit.rlim_max - limit.rlim_cur : limit.rlim_cur / 2,
		   DESCRIPTOR_LIMIT);
}

static int duplicate_high(int fd)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (!has_room_above(limit) ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) != 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur / 2, HIGHEST_START));

	int high = fcntl(fd, F_DUPFD_CLOEXEC, (int)limit.rlim_cur);

	setrlimit(RLIMIT_NOFILE, &limit);
	return high;
}

int descriptor_keep(int fd)
{
	int high = duplicate_high(fd);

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
		return process_refuse_exhausted(-errno, "create a pipe");
	fchmod(ends[0], kind & ALLPERMS);
	*write_end = ends[1];
	return ends[0];
}

int descriptor_create_memory(enum descriptor_kind kind, uint64_t size_B)
{
	/* Going over the limit would kill the client with SIGXFSZ. */
	if (size_B > limit_get(RLIMIT_FSIZE))
		return -EFBIG;

	int fd = memfd_create(basename(process.session), MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return -errno;
	if (ftruncate(fd, size_B) != 0 || fchmod(fd, kind & ALLPERMS) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
		descriptor_close(fd);
		return -ENOMEM;
	}
	return fd;
}

bool descriptor_is_foreign(int fd)
{
	char path[64], name[NAME_MAX] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return syscall(SYS_readlinkat, AT_FDCWD, path, name, sizeof(name) - 1) > 0 &&
	       !strstr(name, basename(process.session));
}

int descriptor_refuse_foreign(const char *kind)
{
	return process_fail_run(
		-EINVAL,
		"a %s from under another `agxkit sim` has fences that we cannot see: "
		"run both programs under one",
		kind);
}

int descriptor_reopen(int fd, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = syscall(SYS_openat, AT_FDCWD, path, flags);
	return fd < 0 ? -errno : fd;
}

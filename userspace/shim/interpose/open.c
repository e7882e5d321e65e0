// SPDX-License-Identifier: MIT
/* The libc functions that open a file. They find the session's node, and no other. */
#include "util/interpose.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/node/file.h"
#include "shim/path.h"

/* What _FORTIFY_SOURCE turns calls into. */
int __open_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);

enum target {
	TARGET_OTHER,
	TARGET_OUR_NODE,
	TARGET_REAL_NODE,
};

/* Looking at the file, not at its name, also catches a node that was made or mounted elsewhere. */
static enum target target_of(int folder, const char *redirected, int flags)
{
	struct stat info;
	int saved_errno = errno;

	if (!process_active() || flags & (O_PATH | O_DIRECTORY) ||
	    (flags & O_CREAT && flags & O_EXCL) ||
	    NEXT(fstatat)(folder, redirected, &info,
			  flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0)) {
		errno = saved_errno;
		return TARGET_OTHER;
	}
	if (S_ISCHR(info.st_mode) && major(info.st_rdev) == SESSION_DRM_MAJOR)
		return TARGET_REAL_NODE;
	return info.st_mode == DESCRIPTOR_DEVICE ? TARGET_OUR_NODE : TARGET_OTHER;
}

static int open_node(enum target target, int flags)
{
	if (target == TARGET_REAL_NODE)
		return libc_result(-ENOENT);
	process_enter();

	int fd = file_open(flags);

	process_leave();
	return libc_result(fd);
}

static int open_path(int folder, const char *path, int flags, mode_t mode)
{
	path = REDIRECT_AT(folder, path, !(flags & (O_NOFOLLOW | O_EXCL)));

	enum target target = target_of(folder, path, flags);

	return target ? open_node(target, flags) : NEXT(openat)(folder, path, flags, mode);
}

#define MODE_ARGUMENT(flags)                                                                       \
	({                                                                                         \
		va_list rest;                                                                      \
		va_start(rest, flags);                                                             \
		mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;                 \
		va_end(rest);                                                                      \
		mode;                                                                              \
	})

EXPORT int open(const char *path, int flags, ...)
{
	return open_path(AT_FDCWD, path, flags, MODE_ARGUMENT(flags));
}
EXPORT_ALSO_AS_64(open);
EXPORT_ALSO_AS(open, __open);
EXPORT_ALSO_AS(open, __open64);

EXPORT int openat(int folder, const char *path, int flags, ...)
{
	return open_path(folder, path, flags, MODE_ARGUMENT(flags));
}
EXPORT_ALSO_AS_64(openat);

EXPORT int __open_2(const char *path, int flags)
{
	return open_path(AT_FDCWD, path, flags, 0);
}
EXPORT_ALSO_AS(__open_2, __open64_2);

EXPORT int __openat_2(int folder, const char *path, int flags)
{
	return open_path(folder, path, flags, 0);
}
EXPORT_ALSO_AS(__openat_2, __openat64_2);

EXPORT int creat(const char *path, mode_t mode)
{
	return open_path(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
EXPORT_ALSO_AS_64(creat);

/* libc opens a stream's file itself, so it gets a new node under its name in /proc. */
static FILE *open_stream(const char *path, const char *mode, FILE *old)
{
	path = REDIRECT(path);

	enum target target = target_of(AT_FDCWD, path, strchr(mode, 'x') ? O_CREAT | O_EXCL : 0);
	char link[32];
	int fd = -1;

	if (target) {
		bool reads_only = *mode == 'r' && !strchr(mode, '+');

		fd = open_node(target, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			return NULL;
		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		path = link;
		mode = reads_only ? mode : strchr(mode, 'e') ? "r+e" : "r+";
	}

	FILE *stream = old ? NEXT(freopen)(path, mode, old) : NEXT(fopen)(path, mode);

	if (fd >= 0)
		descriptor_close(fd);
	return stream;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
	return open_stream(path, mode, NULL);
}
EXPORT_ALSO_AS_64(fopen);
EXPORT_ALSO_AS(fopen, _IO_fopen);

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
	return open_stream(path, mode, stream);
}
EXPORT_ALSO_AS_64(freopen);

/* The child opens the session's pipe itself, which would block with only one end. */
EXPORT int posix_spawn_file_actions_addopen(posix_spawn_file_actions_t *actions, int fd,
					    const char *path, int flags, mode_t mode)
{
	path = REDIRECT_AT(AT_FDCWD, path, !(flags & (O_NOFOLLOW | O_EXCL)));

	enum target target = target_of(AT_FDCWD, path, flags);

	if (target == TARGET_REAL_NODE)
		return ENOENT;
	if (target == TARGET_OUR_NODE)
		flags = (flags & ~O_ACCMODE) | O_RDWR;
	return NEXT(posix_spawn_file_actions_addopen)(actions, fd, path, flags, mode);
}

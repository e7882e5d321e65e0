// SPDX-License-Identifier: MIT
/* The libc functions through which clients find a device. They see the session's, and no other. */
#include "util/interpose.h"

#include <alloca.h>
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/file.h"
#include "shim/process.h"

#define NODE_MODE (S_IFCHR | 0666)

/* What _FORTIFY_SOURCE turns calls into. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int folder, const char *path, int flags);
int __openat64_2(int folder, const char *path, int flags);
ssize_t __readlink_chk(const char *path, char *target, size_t size_B, size_t room_B);
char *__realpath_chk(const char *path, char *resolved, size_t room_B);

static bool is_redirected(const char *path)
{
	static const char *const prefixes[] = {
		"/dev/dri",
		"/dev/char/226:",
		"/sys/dev/char/226:",
		"/sys/class/drm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i]);

		if (!strncmp(path, prefixes[i], length) &&
		    (path[length - 1] == ':' || !path[length] || path[length] == '/'))
			return true;
	}
	return false;
}

/* `path` is volatile because libc declares it non-null, and yet programs pass NULL. */
static const char *redirect(const char *volatile path, char *room)
{
	if (!path || !is_redirected(path) || !process_active() ||
	    snprintf(room, PATH_MAX, "%s%s", process.session, path) >= PATH_MAX)
		return path;
	return room;
}

#define REDIRECT(path) redirect(path, alloca(PATH_MAX))

/* Looking at the file, not at its name, also catches links to a node and relative paths. */
static int open_path(int folder, const char *path, int flags, mode_t mode)
{
	char room[PATH_MAX];
	struct stat info;
	int saved_errno = errno;

	path = redirect(path, room);
	if (!process_active() || flags & (O_PATH | O_DIRECTORY) ||
	    NEXT(fstatat)(folder, path, &info, 0) != 0) {
		errno = saved_errno;
		return NEXT(openat)(folder, path, flags, mode);
	}
	if (S_ISCHR(info.st_mode) && major(info.st_rdev) == SESSION_DRM_MAJOR)
		return libc_result(-ENOENT);
	if (info.st_mode != DESCRIPTOR_DEVICE)
		return NEXT(openat)(folder, path, flags, mode);

	process_enter();

	int fd = file_open(flags);

	process_leave();
	return libc_result(fd);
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

EXPORT int openat(int folder, const char *path, int flags, ...)
{
	return open_path(folder, path, flags, MODE_ARGUMENT(flags));
}
EXPORT_ALSO_AS_64(openat);

EXPORT int __open_2(const char *path, int flags)
{
	return open_path(AT_FDCWD, path, flags, 0);
}
EXPORT __typeof__(__open_2) __open64_2 __attribute__((alias("__open_2")));

EXPORT int __openat_2(int folder, const char *path, int flags)
{
	return open_path(folder, path, flags, 0);
}
EXPORT __typeof__(__openat_2) __openat64_2 __attribute__((alias("__openat_2")));

EXPORT FILE *fopen(const char *path, const char *mode)
{
	char room[PATH_MAX];
	const char *redirected = redirect(path, room);

	if (redirected != path && !strcmp(path, SIM_NODE)) {
		int fd = open_path(AT_FDCWD, path, O_RDWR | (strchr(mode, 'e') ? O_CLOEXEC : 0), 0);

		return fd < 0 ? NULL : fdopen(fd, "r");
	}
	return NEXT(fopen)(redirected, mode);
}
EXPORT_ALSO_AS_64(fopen);

static int present_stat(int result, struct stat *info)
{
	if (result == 0 && info->st_mode == DESCRIPTOR_DEVICE && process_active()) {
		info->st_mode = NODE_MODE;
		info->st_rdev = makedev(SESSION_DRM_MAJOR, SESSION_DRM_MINOR);
	}
	return result;
}

EXPORT int fstat(int fd, struct stat *info)
{
	return present_stat(NEXT(fstat)(fd, info), info);
}
EXPORT_ALSO_AS_64(fstat);

EXPORT int fstatat(int folder, const char *path, struct stat *info, int flags)
{
	return present_stat(NEXT(fstatat)(folder, REDIRECT(path), info, flags), info);
}
EXPORT_ALSO_AS_64(fstatat);

EXPORT int stat(const char *path, struct stat *info)
{
	return present_stat(NEXT(stat)(REDIRECT(path), info), info);
}
EXPORT_ALSO_AS_64(stat);

EXPORT int lstat(const char *path, struct stat *info)
{
	return present_stat(NEXT(lstat)(REDIRECT(path), info), info);
}
EXPORT_ALSO_AS_64(lstat);

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *info)
{
	int result = NEXT(statx)(folder, REDIRECT(path), flags, mask, info);

	if (result == 0 && info->stx_mode == DESCRIPTOR_DEVICE && process_active()) {
		info->stx_mode = NODE_MODE;
		info->stx_rdev_major = SESSION_DRM_MAJOR;
		info->stx_rdev_minor = SESSION_DRM_MINOR;
	}
	return result;
}

EXPORT DIR *opendir(const char *path)
{
	return NEXT(opendir)(REDIRECT(path));
}

EXPORT struct dirent *readdir(DIR *folder)
{
	struct dirent *entry = NEXT(readdir)(folder);
	struct stat info;

	if (entry && entry->d_type == DT_FIFO && !strcmp(entry->d_name, basename(SIM_NODE)) &&
	    fstatat(dirfd(folder), entry->d_name, &info, 0) == 0 && S_ISCHR(info.st_mode))
		entry->d_type = DT_CHR;
	return entry;
}
EXPORT_ALSO_AS_64(readdir);

EXPORT int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
		   int (*compare)(const struct dirent **, const struct dirent **))
{
	return NEXT(scandir)(REDIRECT(path), entries, keep, compare);
}
EXPORT_ALSO_AS_64(scandir);

static void *glob_open(const char *path)
{
	return opendir(path);
}

static struct dirent *glob_read(void *folder)
{
	return readdir(folder);
}

static void glob_close(void *folder)
{
	closedir(folder);
}

EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
	if (is_redirected(pattern) && !(flags & GLOB_ALTDIRFUNC)) {
		flags |= GLOB_ALTDIRFUNC;
		found->gl_opendir = glob_open;
		found->gl_readdir = glob_read;
		found->gl_closedir = glob_close;
		found->gl_lstat = lstat;
		found->gl_stat = stat;
	}
	return NEXT(glob)(pattern, flags, on_error, found);
}
EXPORT_ALSO_AS_64(glob);

EXPORT int access(const char *path, int mode)
{
	return NEXT(access)(REDIRECT(path), mode);
}

EXPORT int faccessat(int folder, const char *path, int mode, int flags)
{
	return NEXT(faccessat)(folder, REDIRECT(path), mode, flags);
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size_B)
{
	return NEXT(readlink)(REDIRECT(path), target, size_B);
}

EXPORT ssize_t __readlink_chk(const char *path, char *target, size_t size_B, size_t room_B)
{
	return NEXT(__readlink_chk)(REDIRECT(path), target, size_B, room_B);
}

EXPORT char *realpath(const char *path, char *resolved)
{
	return NEXT(realpath)(REDIRECT(path), resolved);
}

EXPORT char *__realpath_chk(const char *path, char *resolved, size_t room_B)
{
	return NEXT(__realpath_chk)(REDIRECT(path), resolved, room_B);
}

/* These two are for `ls -l`. */
EXPORT ssize_t getxattr(const char *path, const char *name, void *value, size_t size_B)
{
	return NEXT(getxattr)(REDIRECT(path), name, value, size_B);
}

EXPORT ssize_t lgetxattr(const char *path, const char *name, void *value, size_t size_B)
{
	return NEXT(lgetxattr)(REDIRECT(path), name, value, size_B);
}

// SPDX-License-Identifier: MIT
/* The libc functions that describe a file, or give its name. */
#include "util/interpose.h"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "shim/path.h"
#include "shim/process.h"

/* What _FORTIFY_SOURCE turns calls into. */
ssize_t __readlink_chk(const char *path, char *target, size_t size_B, size_t room_B);
ssize_t __readlinkat_chk(int folder, const char *path, char *target, size_t size_B, size_t room_B);
char *__realpath_chk(const char *path, char *resolved, size_t room_B);

/* What stat() was before glibc 2.33. A 64-bit host has only one version of the struct. */
int __fxstat(int version, int fd, struct stat *info);
int __fxstatat(int version, int folder, const char *path, struct stat *info, int flags);
int __xstat(int version, const char *path, struct stat *info);
int __lxstat(int version, const char *path, struct stat *info);

#define REDIRECT_BY_FLAGS(folder, path, flags)                                                     \
	REDIRECT_AT(folder, path, !((flags)&AT_SYMLINK_NOFOLLOW))

static int present(int result, struct stat *info)
{
	if (result == 0)
		path_present_stat(info);
	return result;
}

static int stat_descriptor(int fd, struct stat *info)
{
	return present(NEXT(fstat)(fd, info), info);
}

static int stat_at(int folder, const char *path, struct stat *info, int flags)
{
	return present(NEXT(fstatat)(folder, REDIRECT_BY_FLAGS(folder, path, flags), info, flags),
		       info);
}

EXPORT int fstat(int fd, struct stat *info)
{
	return stat_descriptor(fd, info);
}
EXPORT_ALSO_AS_64(fstat);

EXPORT int fstatat(int folder, const char *path, struct stat *info, int flags)
{
	return stat_at(folder, path, info, flags);
}
EXPORT_ALSO_AS_64(fstatat);

EXPORT int stat(const char *path, struct stat *info)
{
	return stat_at(AT_FDCWD, path, info, 0);
}
EXPORT_ALSO_AS_64(stat);

EXPORT int lstat(const char *path, struct stat *info)
{
	return stat_at(AT_FDCWD, path, info, AT_SYMLINK_NOFOLLOW);
}
EXPORT_ALSO_AS_64(lstat);

EXPORT int __fxstat(int version UNUSED, int fd, struct stat *info)
{
	return stat_descriptor(fd, info);
}
EXPORT_ALSO_AS_64(__fxstat);

EXPORT int __fxstatat(int version UNUSED, int folder, const char *path, struct stat *info,
		      int flags)
{
	return stat_at(folder, path, info, flags);
}
EXPORT_ALSO_AS_64(__fxstatat);

EXPORT int __xstat(int version UNUSED, const char *path, struct stat *info)
{
	return stat_at(AT_FDCWD, path, info, 0);
}
EXPORT_ALSO_AS_64(__xstat);

EXPORT int __lxstat(int version UNUSED, const char *path, struct stat *info)
{
	return stat_at(AT_FDCWD, path, info, AT_SYMLINK_NOFOLLOW);
}
EXPORT_ALSO_AS_64(__lxstat);

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *info)
{
	int result = NEXT(statx)(folder, REDIRECT_BY_FLAGS(folder, path, flags), flags, mask, info);

	if (result == 0 && info->stx_mode == DESCRIPTOR_DEVICE && process_active()) {
		info->stx_mode = S_IFCHR | DEFFILEMODE;
		info->stx_rdev_major = SESSION_DRM_MAJOR;
		info->stx_rdev_minor = SESSION_DRM_MINOR;
	}
	return result;
}

/* libudev refuses a device whose folder is on another kind of file system. */
static int present_file_system(int result, const char *shown, struct statfs *info)
{
	if (result == 0 && !strncmp(shown, "/sys/", strlen("/sys/")))
		info->f_type = SYSFS_MAGIC;
	return result;
}

EXPORT int statfs(const char *path, struct statfs *info)
{
	const char *real = REDIRECT(path);

	return present_file_system(NEXT(statfs)(real, info), real == path ? "" : path_present(real),
				   info);
}
EXPORT_ALSO_AS_64(statfs);
EXPORT_ALSO_AS(statfs, __statfs);

EXPORT int fstatfs(int fd, struct statfs *info)
{
	char shown[PATH_MAX];
	bool is_ours = process_active() && path_of_descriptor(fd, shown) && path_is_ours(shown);

	return present_file_system(NEXT(fstatfs)(fd, info), is_ours ? shown : "", info);
}
EXPORT_ALSO_AS_64(fstatfs);

EXPORT int statvfs(const char *path, struct statvfs *info)
{
	return NEXT(statvfs)(REDIRECT(path), info);
}
EXPORT_ALSO_AS_64(statvfs);

EXPORT long pathconf(const char *path, int name)
{
	return NEXT(pathconf)(REDIRECT(path), name);
}

EXPORT int access(const char *path, int mode)
{
	return NEXT(access)(REDIRECT(path), mode);
}

EXPORT int euidaccess(const char *path, int mode)
{
	return NEXT(euidaccess)(REDIRECT(path), mode);
}
EXPORT_ALSO_AS(euidaccess, eaccess);

EXPORT int faccessat(int folder, const char *path, int mode, int flags)
{
	return NEXT(faccessat)(folder, REDIRECT_BY_FLAGS(folder, path, flags), mode, flags);
}

static ssize_t read_link(int folder, const char *path, char *target, size_t size_B)
{
	return path_read_link(folder, REDIRECT_AT(folder, path, false), target, size_B);
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size_B)
{
	return read_link(AT_FDCWD, path, target, size_B);
}

EXPORT ssize_t readlinkat(int folder, const char *path, char *target, size_t size_B)
{
	return read_link(folder, path, target, size_B);
}

EXPORT ssize_t __readlinkat_chk(int folder, const char *path, char *target, size_t size_B,
				size_t room_B)
{
	if (size_B > room_B)
		__chk_fail();
	return read_link(folder, path, target, size_B);
}

EXPORT ssize_t __readlink_chk(const char *path, char *target, size_t size_B, size_t room_B)
{
	return __readlinkat_chk(AT_FDCWD, path, target, size_B, room_B);
}

EXPORT char *realpath(const char *path, char *resolved)
{
	return path_present_in_place(NEXT(realpath)(REDIRECT(path), resolved));
}

EXPORT char *__realpath_chk(const char *path, char *resolved, size_t room_B)
{
	return path_present_in_place(NEXT(__realpath_chk)(REDIRECT(path), resolved, room_B));
}

EXPORT char *canonicalize_file_name(const char *path)
{
	return path_present_in_place(NEXT(canonicalize_file_name)(REDIRECT(path)));
}

EXPORT ssize_t getxattr(const char *path, const char *name, void *value, size_t size_B)
{
	return NEXT(getxattr)(REDIRECT(path), name, value, size_B);
}

EXPORT ssize_t lgetxattr(const char *path, const char *name, void *value, size_t size_B)
{
	return NEXT(lgetxattr)(REDIRECT_LINK(path), name, value, size_B);
}

EXPORT ssize_t listxattr(const char *path, char *names, size_t size_B)
{
	return NEXT(listxattr)(REDIRECT(path), names, size_B);
}

EXPORT ssize_t llistxattr(const char *path, char *names, size_t size_B)
{
	return NEXT(llistxattr)(REDIRECT_LINK(path), names, size_B);
}

EXPORT int inotify_add_watch(int fd, const char *path, uint32_t mask)
{
	return NEXT(inotify_add_watch)(fd, REDIRECT_AT(AT_FDCWD, path, !(mask & IN_DONT_FOLLOW)),
				       mask);
}

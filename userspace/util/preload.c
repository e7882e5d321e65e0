// SPDX-License-Identifier: MIT
/*
 * Tells from a program's file that a preloaded library would miss its work. This runs after vfork()
 * and inside the libraries that hook libc, so it uses only the stack and raw system calls.
 */
#include "util/preload.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_SCRIPTS 4 /* whose interpreter is the next, as in the kernel */
#define NAME_B 256
#define CHUNK_B 4096
#define OVERLAP_B 16

static long read_at(int fd, void *to, size_t size_B, uint64_t offset_B)
{
	return syscall(SYS_pread64, fd, to, size_B, offset_B);
}

static bool is_program(int folder, const char *path, struct stat *info)
{
	return !syscall(SYS_newfstatat, folder, path, info, 0) && S_ISREG(info->st_mode) &&
	       !syscall(SYS_faccessat, folder, path, X_OK);
}

/* Then the loader ignores LD_PRELOAD. `fd` is -1 for a file that we may only execute. */
static bool gains_privileges(int fd, const struct stat *info)
{
	struct statfs disk;

	if (!syscall(SYS_fstatfs, fd, &disk) && disk.f_flags & ST_NOSUID)
		return false;
	if (getuid() && syscall(SYS_fgetxattr, fd, "security.capability", NULL, 0L) > 0)
		return true;
	return ((info->st_mode & S_ISUID && info->st_uid != getuid()) ||
		(info->st_mode & S_ISGID && info->st_gid != getgid())) &&
	       prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) != 1;
}

/*
 * A static program cannot load a driver, and most only start others. One that has a driver built in
 * holds the path of the nodes, or the variable that llvmpipe and softpipe read.
 */
static bool has_driver(int fd)
{
	char chunk[CHUNK_B];
	long size_B;

	for (uint64_t at = 0; (size_B = read_at(fd, chunk, sizeof(chunk), at)) > 0;
	     at += sizeof(chunk) - OVERLAP_B) {
		if (memmem(chunk, size_B, "/dev/dri", strlen("/dev/dri")) ||
		    memmem(chunk, size_B, "DRAW_NO_FSE", strlen("DRAW_NO_FSE")))
			return true;
	}
	return false;
}

#define FIELD(header, name) (is_64_bit ? (header).wide.name : (header).narrow.name)

static const char *elf_obstacle(int fd)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} file;
	union {
		Elf64_Phdr wide;
		Elf32_Phdr narrow;
	} segment;

	if (read_at(fd, &file, sizeof(file), 0) != sizeof(file) ||
	    memcmp(file.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;

	bool is_64_bit = file.wide.e_ident[EI_CLASS] == ELFCLASS64;

	for (uint64_t i = 0; i < FIELD(file, e_phnum); i++) {
		char loader[NAME_B] = "";

		if (read_at(fd, &segment, sizeof(segment),
			    FIELD(file, e_phoff) + i * FIELD(file, e_phentsize)) != sizeof(segment))
			return NULL;
		if (FIELD(segment, p_type) != PT_INTERP)
			continue;
		if (!is_64_bit)
			return "is a 32-bit program";
		read_at(fd, loader, sizeof(loader) - 1, segment.wide.p_offset);
		return strstr(loader, "ld-linux") ? NULL : "does not use glibc's loader";
	}
	return has_driver(fd) ? "is statically linked with a graphics driver" : NULL;
}

static const char *file_obstacle(int folder, const char *path, unsigned scripts)
{
	char line[NAME_B] = "";
	struct stat info;

	if (!is_program(folder, path, &info))
		return NULL;

	int fd = syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC);
	bool is_script = read_at(fd, line, sizeof(line) - 1, 0) > 2 && !strncmp(line, "#!", 2);
	const char *obstacle = is_script                   ? NULL :
			       gains_privileges(fd, &info) ? "gains privileges when it starts" :
							     elf_obstacle(fd);

	syscall(SYS_close, fd);
	if (!is_script || scripts == MAX_SCRIPTS)
		return obstacle;

	char *interpreter = line + 2 + strspn(line + 2, " \t");

	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return file_obstacle(AT_FDCWD, interpreter, scripts + 1);
}

const char *preload_obstacle_at(int folder, const char *path)
{
	int saved_errno = errno;
	char own[32];

	snprintf(own, sizeof(own), "/proc/self/fd/%d", folder);

	const char *obstacle = file_obstacle(folder, *path ? path : own, 0);

	errno = saved_errno;
	return obstacle;
}

const char *preload_obstacle(const char *command)
{
	if (strchr(command, '/'))
		return preload_obstacle_at(AT_FDCWD, command);

	for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
		int length = strcspn(folder, ":");
		char path[PATH_MAX];
		struct stat info;

		snprintf(path, sizeof(path), "%.*s%s%s", length, folder, length ? "/" : "",
			 command);
		if (is_program(AT_FDCWD, path, &info))
			return preload_obstacle_at(AT_FDCWD, path);
		folder += length;
		if (!*folder)
			return NULL;
	}
}

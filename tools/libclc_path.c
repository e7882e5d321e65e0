// SPDX-License-Identifier: MIT
/*
 * rusticl reads its built-in functions from an absolute path, which no setting changes. So
 * tools/in-root preloads this library, which finds that folder in the test root instead.
 * tools/test-root builds it, in the root's .agxkit/.
 */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char libclc[] = "/usr/lib/clc/";
static __typeof__(openat) *next_openat;

static int open_in_root(int folder, const char *path, int flags, va_list rest)
{
	mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;
	char moved[PATH_MAX];
	Dl_info own;

	if (!next_openat)
		next_openat = dlsym(RTLD_NEXT, "openat");
	if (path && !strncmp(path, libclc, strlen(libclc)) && dladdr(libclc, &own)) {
		snprintf(moved, sizeof(moved), "%.*s..%s",
			 (int)(basename(own.dli_fname) - own.dli_fname), own.dli_fname, path);
		path = moved;
	}
	return next_openat(folder, path, flags, mode);
}

/* What Mesa calls. */
int open64(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	int fd = open_in_root(AT_FDCWD, path, flags, rest);

	va_end(rest);
	return fd;
}

/* What the shim turns that call into. */
int openat(int folder, const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	int fd = open_in_root(folder, path, flags, rest);

	va_end(rest);
	return fd;
}

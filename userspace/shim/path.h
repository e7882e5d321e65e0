/* SPDX-License-Identifier: MIT */
/* The session's folder stands in for the DRM parts of /dev and /sys, however a path gets there. */
#pragma once

#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Whether a canonical path, as the client sees it, lies in those parts. */
bool path_is_ours(const char *path);

/* A quick test, which errs towards true. `follow` is for a link that ends the path. */
bool path_may_be_ours(int folder, const char *path, bool follow);

/* Gives `path` itself if it never enters those parts, or else an absolute path in `room`. */
const char *path_redirect(int folder, const char *path, bool follow, char room[PATH_MAX]);

/* Most calls take no room, since the client's stack may be small. */
#define REDIRECT_AT(folder, path, follow)                                                          \
	(path_may_be_ours(folder, path, follow) ?                                                  \
		 path_redirect(folder, path, follow, alloca(PATH_MAX)) :                           \
		 (path))
#define REDIRECT(path) REDIRECT_AT(AT_FDCWD, path, true)
#define REDIRECT_LINK(path) REDIRECT_AT(AT_FDCWD, path, false)

/* The name by which the client knows a canonical path: the whole of it, or its end. */
const char *path_present(const char *path);
char *path_present_in_place(char *path_or_null);

/* readlinkat() as the client should see it. It adds no terminator. */
ssize_t path_read_link(int folder, const char *path, char *target, size_t size_B);

/* The client's name for an open file, or for AT_FDCWD. */
bool path_of_descriptor(int fd, char path[PATH_MAX]);

/* Makes our node's pipe look like a character device. */
void path_present_stat(struct stat *info);

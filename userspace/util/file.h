/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/error.h"

/* Reads a whole file or pipe of at most limit_B bytes. The result ends in an uncounted NUL. */
char *file_read(const char *path, size_t limit_B, size_t *size_B, struct error *error);

/* Replaces a file atomically. Devices and pipes, such as /dev/stdout, are written in place. */
bool file_replace(const char *path, const void *data, size_t size_B, struct error *error);

/* The same in steps, for a file that is written bit by bit. The caller closes `fd`. */
struct replacement {
	int fd;
	char *target;
	char *temporary; /* NULL once `fd` is the file itself */
};

/* These two set errno. */
bool replacement_open(struct replacement *replacement, const char *path);
bool replacement_publish(struct replacement *replacement);

/* Removes what was not published. */
void replacement_free(struct replacement *replacement);

/* With all that is in it. */
void folder_remove(const char *path);

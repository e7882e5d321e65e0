/* SPDX-License-Identifier: MIT */
#pragma once

#include <sys/stat.h>

#include "util/error.h"

/* Reads a whole file or pipe of at most limit_B bytes. The result ends in an uncounted NUL. */
char *file_read(const char *path, size_t limit_B, size_t *size_B, struct error *error);

bool file_is_same(const struct stat *a, const struct stat *b);
bool file_is_stdout(const char *path);

/*
 * True for what cannot be replaced, and is added to instead: a device, a pipe, an open descriptor
 * such as /dev/stdout or /dev/fd/3, and the file that standard output or error goes to.
 */
bool file_is_written_in_place(const char *path);

/* Replaces a file atomically, unless it is written in place. */
bool file_replace(const char *path, const void *data, size_t size_B, struct error *error);

/* The same for a file that shows a program's memory: only the user can read it. */
bool file_replace_private(const char *path, const void *data, size_t size_B, struct error *error);

/* The same in steps, for a file that is written bit by bit. The caller closes `fd`. */
struct replacement {
	int fd;
	char *target;
	char *temporary; /* NULL once `fd` is the file itself */
	char *old;       /* where replacement_keep_old() has put the file that is replaced */
};

/*
 * These two set errno. `mode` is the most that the new file allows: DEFFILEMODE, or
 * S_IRUSR | S_IWUSR for one that holds a program's memory.
 */
bool replacement_open(struct replacement *replacement, const char *path, mode_t mode);
bool replacement_publish(struct replacement *replacement);

/* Before publishing, gives the old file a name under which it outlasts a crash. Sets errno. */
bool replacement_keep_old(struct replacement *replacement);

/* Puts the old file back. Gives the path that the new one has moved to, or NULL and sets errno. */
char *replacement_undo(struct replacement *replacement);

/* Removes what was not published, and the old file unless an undo was tried. */
void replacement_free(struct replacement *replacement);

/* With all that is in it. */
void folder_remove(const char *path);

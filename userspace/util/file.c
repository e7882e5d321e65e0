// SPDX-License-Identifier: MIT
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "util/alloc.h"

#define READ_CHUNK_B 65536
#define MAX_OPEN_FOLDERS 16
#define MAX_LINKS 40 /* as in the kernel */

char *file_read(const char *path, size_t limit_B, size_t *size_B, struct error *error)
{
	VEC(char) text = { 0 };
	FILE *file = fopen(path, "rbe");

	if (!file) {
		error_set(error, ERROR_INPUT, "%s: %m", path);
		return NULL;
	}

	do {
		vec_reserve(&text, text.count + READ_CHUNK_B + 1);
		text.count += fread(text.items + text.count, 1, READ_CHUNK_B, file);
	} while (!feof(file) && !ferror(file) && text.count <= limit_B);

	if (ferror(file)) {
		error_set(error, ERROR_INPUT, "%s: %m", path);
		vec_free(&text);
	} else if (text.count > limit_B) {
		error_set(error, ERROR_INPUT, "%s: larger than the limit of %zu bytes", path,
			  limit_B);
		vec_free(&text);
	} else {
		text.items[text.count] = '\0';
		*size_B = text.count;
	}
	fclose(file);
	return text.items;
}

bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat info;

	return fstat(fd, &info) == 0 && file_is_same(&info, file);
}

bool file_is_stdout(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && is_open_as(STDOUT_FILENO, &info);
}

/*
 * Follows the last component's symbolic links, even to a file that does not exist yet. It stops at
 * a link in /proc, which stands for an open descriptor and not for the name that it shows.
 */
static char *follow_links(const char *path, bool *is_descriptor)
{
	char *at = xasprintf("%s", path), link[PATH_MAX];
	ssize_t length;

	*is_descriptor = false;
	for (int i = 0; i < MAX_LINKS && (length = readlink(at, link, sizeof(link))) > 0; i++) {
		char *folder = xasprintf("%.*s./", (int)(basename(at) - at), at);
		struct statfs disk;

		*is_descriptor = statfs(folder, &disk) == 0 && disk.f_type == PROC_SUPER_MAGIC;
		if (!*is_descriptor) {
			free(at);
			at = xasprintf("%s%.*s", *link == '/' ? "" : folder, (int)length, link);
		}
		free(folder);
		if (*is_descriptor)
			break;
	}
	return at;
}

/* `fd` is our own descriptor for the file, or -1. */
static bool find_in_place(const char *path, int *fd)
{
	struct stat old;
	bool is_descriptor;

	*fd = -1;
	if (stat(path, &old) != 0)
		return false;

	char *target = follow_links(path, &is_descriptor);
	const int candidates[] = { is_descriptor ? (int)strtol(basename(target), NULL, 10) : -1,
				   STDOUT_FILENO, STDERR_FILENO };

	for (size_t i = 0; i < ARRAY_SIZE(candidates) && *fd < 0; i++)
		*fd = is_open_as(candidates[i], &old) ? candidates[i] : -1;
	free(target);
	return is_descriptor || *fd >= 0 || !S_ISREG(old.st_mode);
}

bool file_is_written_in_place(const char *path)
{
	int fd;

	return find_in_place(path, &fd);
}

bool replacement_open(struct replacement *replacement, const char *path, mode_t mode)
{
	struct stat old;
	bool is_descriptor;
	int fd;

	*replacement = (struct replacement){ .fd = -1 };
	if (find_in_place(path, &fd)) {
		/* A copy of our descriptor shares its offset, so earlier and later lines stay. */
		fflush(stdout);
		replacement->fd = fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) :
					    open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
		return replacement->fd >= 0;
	}

	/* rename() would not ask whether the file is write-protected. */
	bool exists = stat(path, &old) == 0;

	if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
		return false;

	/* A symbolic link stays one, and a private file stays private. */
	replacement->target = follow_links(path, &is_descriptor);
	replacement->temporary = xasprintf("%s.%d.tmp", replacement->target, getpid());
	replacement->fd = open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			       exists ? old.st_mode & mode : mode);
	return replacement->fd >= 0;
}

bool replacement_publish(struct replacement *replacement)
{
	if (replacement->temporary && rename(replacement->temporary, replacement->target) != 0)
		return false;
	free(replacement->temporary);
	replacement->temporary = NULL;
	return true;
}

bool replacement_keep_old(struct replacement *replacement)
{
	char *old = xasprintf("%s.%d.old", replacement->target, getpid());

	/* FAT has no hard links. */
	if (link(replacement->target, old) == 0 ||
	    (errno == EPERM && rename(replacement->target, old) == 0)) {
		replacement->old = old;
		return true;
	}
	free(old);
	return errno == ENOENT;
}

char *replacement_undo(struct replacement *replacement)
{
	char *aside = xasprintf("%s.%d.cut", replacement->target, getpid());

	if (rename(replacement->target, aside) != 0 ||
	    rename(replacement->old, replacement->target) != 0) {
		free(aside);
		aside = NULL;
	}
	free(replacement->old);
	replacement->old = NULL;
	return aside;
}

void replacement_free(struct replacement *replacement)
{
	/* Between two links to one file, rename() does nothing. */
	if (replacement->old && replacement->temporary)
		rename(replacement->old, replacement->target);
	if (replacement->old)
		unlink(replacement->old);
	free(replacement->old);
	if (replacement->fd >= 0 && replacement->temporary)
		unlink(replacement->temporary);
	free(replacement->temporary);
	free(replacement->target);
}

static bool write_and_close(int fd, const void *data, size_t size_B)
{
	FILE *file = fdopen(fd, "wb");

	if (!file) {
		close(fd);
		return false;
	}

	bool written = fwrite(data, 1, size_B, file) == size_B;

	return fclose(file) == 0 && written;
}

static bool replace(const char *path, mode_t mode, const void *data, size_t size_B,
		    struct error *error)
{
	struct replacement replacement;
	sigset_t all, before;

	/* Ctrl-C waits until the temporary file is gone. A pipe has none, and may block. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, file_is_written_in_place(path) ? NULL : &all, &before);

	bool done = (replacement_open(&replacement, path, mode) &&
		     write_and_close(replacement.fd, data, size_B) &&
		     replacement_publish(&replacement)) ||
		    error_set(error, ERROR_INPUT, "%s: %m", path);

	replacement_free(&replacement);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return done;
}

bool file_replace(const char *path, const void *data, size_t size_B, struct error *error)
{
	return replace(path, DEFFILEMODE, data, size_B, error);
}

bool file_replace_private(const char *path, const void *data, size_t size_B, struct error *error)
{
	return replace(path, S_IRUSR | S_IWUSR, data, size_B, error);
}

static int remove_entry(const char *path, const struct stat *info UNUSED, int type UNUSED,
			struct FTW *walk UNUSED)
{
	remove(path);
	return 0;
}

void folder_remove(const char *path)
{
	nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

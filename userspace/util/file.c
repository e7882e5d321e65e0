// SPDX-License-Identifier: MIT
#include "util/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define READ_CHUNK_B 65536
#define MAX_OPEN_FOLDERS 16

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

static bool is_written_in_place(const char *path)
{
	struct stat old;

	return stat(path, &old) == 0 && !S_ISREG(old.st_mode);
}

bool replacement_open(struct replacement *replacement, const char *path)
{
	struct stat old;

	if (is_written_in_place(path)) {
		*replacement = (struct replacement){ .fd = open(path, O_WRONLY | O_CLOEXEC) };
		return replacement->fd >= 0;
	}

	/* A symbolic link stays one, and a private file stays private. */
	bool exists = stat(path, &old) == 0;

	replacement->target = realpath(path, NULL) ?: xasprintf("%s", path);
	replacement->temporary = xasprintf("%s.%d.tmp", replacement->target, getpid());
	replacement->fd = open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			       exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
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

void replacement_free(struct replacement *replacement)
{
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

bool file_replace(const char *path, const void *data, size_t size_B, struct error *error)
{
	struct replacement replacement;
	sigset_t all, before;

	/* Ctrl-C waits until the temporary file is gone. A pipe has none, and may block. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, is_written_in_place(path) ? NULL : &all, &before);

	bool done = (replacement_open(&replacement, path) &&
		     write_and_close(replacement.fd, data, size_B) &&
		     replacement_publish(&replacement)) ||
		    error_set(error, ERROR_INPUT, "%s: %m", path);

	replacement_free(&replacement);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return done;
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

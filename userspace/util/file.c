// SPDX-License-Identifier: MIT
#include "util/file.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define READ_CHUNK_B 65536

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

static bool write_all(const char *path, const char *mode, const void *data, size_t size_B)
{
	FILE *file = fopen(path, mode);

	if (!file)
		return false;

	bool written = fwrite(data, 1, size_B, file) == size_B;

	return fclose(file) == 0 && written;
}

bool file_replace(const char *path, const void *data, size_t size_B, struct error *error)
{
	struct stat old;

	if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
		return write_all(path, "wbe", data, size_B) ||
		       error_set(error, ERROR_INPUT, "%s: %m", path);

	/* A symbolic link stays one. */
	char *resolved = realpath(path, NULL);
	const char *target = resolved ?: path;
	char *temporary = xasprintf("%s.%d.tmp", target, getpid());
	sigset_t all, before;

	/* Ctrl-C waits until the temporary file is gone. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool done = write_all(temporary, "wbxe", data, size_B) && rename(temporary, target) == 0;

	if (!done) {
		error_set(error, ERROR_INPUT, "%s: %m", path);
		unlink(temporary);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	free(temporary);
	free(resolved);
	return done;
}

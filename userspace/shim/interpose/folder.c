// SPDX-License-Identifier: MIT
/* The libc functions that list, search or enter a folder. Within libc, they bypass one another. */
#include "util/interpose.h"

#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/path.h"
#include "shim/process.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* readdir_r() */

/* What _FORTIFY_SOURCE turns calls into. */
char *__getcwd_chk(char *path, size_t size_B, size_t room_B);

EXPORT DIR *opendir(const char *path)
{
	return NEXT(opendir)(REDIRECT(path));
}

static struct dirent *present_entry(int folder, struct dirent *entry)
{
	struct stat info;

	if (entry && entry->d_type == DT_FIFO && !strcmp(entry->d_name, basename(SIM_NODE)) &&
	    fstatat(folder, entry->d_name, &info, 0) == 0 && S_ISCHR(info.st_mode))
		entry->d_type = DT_CHR;
	return entry;
}

EXPORT struct dirent *readdir(DIR *folder)
{
	return present_entry(dirfd(folder), NEXT(readdir)(folder));
}
EXPORT_ALSO_AS_64(readdir);

EXPORT int readdir_r(DIR *folder, struct dirent *room, struct dirent **entry)
{
	int err = NEXT(readdir_r)(folder, room, entry);

	if (!err)
		present_entry(dirfd(folder), *entry);
	return err;
}
EXPORT_ALSO_AS(readdir_r, readdir64_r);

static ssize_t present_entries(int folder, char *entries, ssize_t size_B)
{
	for (ssize_t at = 0; at < size_B;)
		at += present_entry(folder, (struct dirent *)(entries + at))->d_reclen;
	return size_B;
}

EXPORT ssize_t getdents64(int folder, void *entries, size_t size_B)
{
	return present_entries(folder, entries, NEXT(getdents64)(folder, entries, size_B));
}

EXPORT ssize_t getdirentries(int folder, char *entries, size_t size_B, off_t *base)
{
	return present_entries(folder, entries, NEXT(getdirentries)(folder, entries, size_B, base));
}
EXPORT_ALSO_AS_64(getdirentries);

typedef int keep_fn(const struct dirent *entry);
typedef int compare_fn(const struct dirent **a, const struct dirent **b);

static int compare_entries(const void *a, const void *b, void *compare)
{
	return ((compare_fn *)compare)((const struct dirent **)a, (const struct dirent **)b);
}

/* The client's filter must see the node's type, so it runs after libc has listed everything. */
EXPORT int scandirat(int parent, const char *path, struct dirent ***entries, keep_fn *keep,
		     compare_fn *compare)
{
	int folder = openat(parent, path, O_PATH | O_DIRECTORY | O_CLOEXEC), kept = 0;

	if (folder < 0)
		return -1;

	int count = NEXT(scandirat)(folder, ".", entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		struct dirent *entry = present_entry(folder, (*entries)[i]);

		if (!keep || keep(entry))
			(*entries)[kept++] = entry;
		else
			free(entry);
	}
	if (compare && kept)
		qsort_r(*entries, kept, sizeof(**entries), compare_entries, compare);

	/* Callers count on having nothing to free. */
	if (count > 0 && !kept) {
		free(*entries);
		*entries = NULL;
	}
	close(folder);
	return count < 0 ? count : kept;
}
EXPORT_ALSO_AS_64(scandirat);

EXPORT int scandir(const char *path, struct dirent ***entries, keep_fn *keep, compare_fn *compare)
{
	return scandirat(AT_FDCWD, path, entries, keep, compare);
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
	if (process_active() && !(flags & GLOB_ALTDIRFUNC)) {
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

/* The walk of nftw() or ftw() that this thread is in. Its callback takes no context. */
static _Thread_local struct visitor {
	__nftw_func_t with_place;
	__ftw_func_t plain;
} visitor;

static int visit(const char *path, const struct stat *info, int kind, struct FTW *place)
{
	const char *shown = path_present(path);
	struct FTW shown_place = { place->base - (shown - path), place->level };
	struct stat shown_info = *info;

	path_present_stat(&shown_info);
	if (visitor.with_place)
		return visitor.with_place(shown, &shown_info, kind, &shown_place);
	return visitor.plain(shown, &shown_info, kind == FTW_SLN ? FTW_NS : kind);
}

static int walk_session(const char *path, struct visitor client, int descriptors, int flags)
{
	struct visitor outer = visitor;

	visitor = client;

	int result = NEXT(nftw)(path, visit, descriptors, flags);

	visitor = outer;
	return result;
}

EXPORT int nftw(const char *path, __nftw_func_t callback, int descriptors, int flags)
{
	const char *real = REDIRECT_AT(AT_FDCWD, path, !(flags & FTW_PHYS));

	if (real == path)
		return NEXT(nftw)(path, callback, descriptors, flags);
	return walk_session(real, (struct visitor){ .with_place = callback }, descriptors, flags);
}
EXPORT_ALSO_AS_64(nftw);

EXPORT int ftw(const char *path, __ftw_func_t callback, int descriptors)
{
	const char *real = REDIRECT(path);

	if (real == path)
		return NEXT(ftw)(path, callback, descriptors);
	return walk_session(real, (struct visitor){ .plain = callback }, descriptors, 0);
}
EXPORT_ALSO_AS_64(ftw);

/* libc builds on its entries' paths, so those keep the session's name. They can be opened. */
EXPORT FTS *fts_open(char *const *paths, int options,
		     int (*compare)(const FTSENT **, const FTSENT **))
{
	VEC(char *) real = { 0 };
	char room[PATH_MAX];

	for (; *paths; paths++) {
		bool follow = options & (FTS_LOGICAL | FTS_COMFOLLOW);

		vec_push(&real,
			 xasprintf("%s", path_may_be_ours(AT_FDCWD, *paths, follow) ?
						 path_redirect(AT_FDCWD, *paths, follow, room) :
						 *paths));
	}
	vec_push(&real, NULL);

	FTS *walk = NEXT(fts_open)(real.items, options, compare);

	vec_foreach(path, &real)
		free(*path);
	vec_free(&real);
	return walk;
}
EXPORT_ALSO_AS(fts_open, fts64_open);

static FTSENT *present_fts_entry(const FTS *walk, FTSENT *entry)
{
	if (entry && entry->fts_info == FTS_DEFAULT && !(walk->fts_options & FTS_NOSTAT))
		path_present_stat(entry->fts_statp);
	return entry;
}

EXPORT FTSENT *fts_read(FTS *walk)
{
	return present_fts_entry(walk, NEXT(fts_read)(walk));
}
EXPORT_ALSO_AS(fts_read, fts64_read);

EXPORT FTSENT *fts_children(FTS *walk, int options)
{
	FTSENT *first = NEXT(fts_children)(walk, options);

	for (FTSENT *entry = first; entry; entry = entry->fts_link)
		present_fts_entry(walk, entry);
	return first;
}
EXPORT_ALSO_AS(fts_children, fts64_children);

EXPORT int chdir(const char *path)
{
	return NEXT(chdir)(REDIRECT(path));
}

EXPORT int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions,
						const char *path)
{
	return NEXT(posix_spawn_file_actions_addchdir_np)(actions, REDIRECT(path));
}

EXPORT char *getcwd(char *path, size_t size_B)
{
	return path_present_in_place(NEXT(getcwd)(path, size_B));
}

EXPORT char *__getcwd_chk(char *path, size_t size_B, size_t room_B)
{
	return path_present_in_place(NEXT(__getcwd_chk)(path, size_B, room_B));
}

EXPORT char *get_current_dir_name(void)
{
	return path_present_in_place(NEXT(get_current_dir_name)());
}

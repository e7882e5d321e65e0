// SPDX-License-Identifier: MIT
#include "shim/mesa.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/division.h"
#include "shim/process.h"
#include "sim/mesa.h"

static struct {
	const char *named,
		*log_folders; /* as at the start: the client may change its environment */
	_Atomic uint64_t seen[MESA_NO_PART]; /* the inode of the last library of each part */
} mesa;

__attribute__((constructor)) static void mesa_start(void)
{
	mesa.named = mesa.named ?: xasprintf("%s", getenv(SIM_ENV_MESA) ?: "");
	mesa.log_folders = mesa.log_folders ?: xasprintf("%s", getenv(SIM_ENV_DRIVERS) ?: "");
}

/* Takes the first entry off a list with colons. */
static bool take_entry(const char **list, char entry[PATH_MAX])
{
	int length = strcspn(*list, ":");

	snprintf(entry, PATH_MAX, "%.*s", length, *list);
	*list += length + ((*list)[length] == ':');
	return length;
}

bool mesa_is_named(const char *path)
{
	char entry[PATH_MAX];

	for (const char *list = mesa.named ?: ""; take_entry(&list, entry);) {
		if (!strcmp(entry, path))
			return true;
	}
	return false;
}

void mesa_note_load_failure(const char *path, const char *reason)
{
	static atomic_uint reported;
	unsigned part = BIT(mesa_part_of(path));

	if (!(atomic_fetch_or(&reported, part) & part))
		finding_report(FINDING_MESA, "cannot load the %s that --mesa names: %s",
			       mesa_libraries[mesa_part_of(path)].name, reason);
}

/* Only the first is reported, since the others are likely to have come in with it. */
static void check_is_named(enum mesa_part part, const char *path)
{
	static atomic_bool has_reported;
	char entry[PATH_MAX], real[PATH_MAX];
	bool has_part = false;

	for (const char *list = mesa.named; take_entry(&list, entry);) {
		if (realpath(entry, real) && !strcmp(real, path))
			return;
		has_part |= mesa_part_of(entry) == part;
	}
	if (atomic_exchange(&has_reported, true))
		return;
	finding_report(
		FINDING_MESA, "loaded another Mesa's %s, %s: %s", mesa_libraries[part].name, path,
		has_part ? "the program, or what started it, has changed the loaders' paths" :
			   "the Mesa that --mesa names has none");
}

/* A link is made once however many processes try, and needs no descriptor. */
static void log_driver(enum mesa_part part, const char *path, const struct stat *file)
{
	char folder[PATH_MAX];

	for (const char *list = mesa.log_folders; take_entry(&list, folder);) {
		char *link = xasprintf("%s/driver-%u-%jx-%jx", folder, part,
				       (uintmax_t)file->st_dev, (uintmax_t)file->st_ino);

		/* The folder of a run that has ended is gone. */
		if (symlink(path, link) != 0 && errno != EEXIST && errno != ENOENT)
			finding_report(FINDING_LOSS, "cannot record which driver it loaded: %m");
		free(link);
	}
}

static void look_at_library(const char *name)
{
	enum mesa_part part = mesa_part_of(name);
	char real[PATH_MAX];
	const char *path = realpath(name, real) ?: name;
	struct stat file = { .st_ino = -1 }; /* if it has been deleted since */

	stat(path, &file);
	if (atomic_exchange(&mesa.seen[part], file.st_ino) == file.st_ino)
		return;
	if (*mesa.named)
		check_is_named(part, path);
	if (mesa_libraries[part].is_driver)
		log_driver(part, path, &file);
}

typedef VEC(char *) names;

/* It does no more than this, since it holds one of the dynamic loader's locks. */
static int collect(struct dl_phdr_info *library, size_t size_B UNUSED, void *found)
{
	if (mesa_part_of(library->dlpi_name) != MESA_NO_PART)
		vec_push((names *)found, xasprintf("%s", library->dlpi_name));
	return 0;
}

void mesa_look_at_libraries(void)
{
	int saved_errno = errno;
	names found = { 0 };

	mesa_start(); /* another library's constructor may run before ours */
	dl_iterate_phdr(collect, &found);
	if (found.count)
		division_watch();
	vec_foreach(name, &found) {
		look_at_library(*name);
		free(*name);
	}
	vec_free(&found);
	errno = saved_errno;
}

// SPDX-License-Identifier: MIT
/*
 * A Mesa's own manifests name the place where it was built or is to be installed, which is wrong
 * for a DESTDIR or a copy, and may hold another Mesa. So we find the libraries and write our own.
 */
#include "cli/common/mesa.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/common/child.h"
#include "cli/common/json_report.h"
#include "sim/mesa.h"
#include "util/alloc.h"
#include "util/file.h"

#define ASAHI_MARK "ASAHI_MESA_DEBUG" /* each library with the driver in it reads this variable */
#define MAX_PREFIX_DEPTH 16

extern const ElfW(Ehdr) __ehdr_start;

/* Those of a build folder that hold what programs link to: libgbm, and GL without libglvnd. */
static const char *const linked_folders[] = {
	"src/gbm",
	"src/egl",
	"src/glx",
	"src/mesa/glapi/es1api",
	"src/mesa/glapi/es2api",
	"src/mapi/es1api",
	"src/mapi/es2api",
};

struct mesa {
	VEC(char *) libraries;
	char *drirc; /* the folder of its workarounds for applications, or NULL */
};

static bool is_a(mode_t type, const char *path)
{
	struct stat info;

	return !stat(path, &info) && (info.st_mode & S_IFMT) == type;
}

/* There may be several, as when an old version's libgallium is left beside the new one. */
static void add_part(struct mesa *mesa, enum mesa_part part, char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);

		if (mesa_part_of(path) == part && is_a(S_IFREG, path))
			vec_push(&mesa->libraries, path);
		else
			free(path);
		free(entries[i]);
	}
	free(entries);
	free(folder);
}

static const char *library_of(const struct mesa *mesa, enum mesa_part part)
{
	vec_foreach(library, &mesa->libraries) {
		if (mesa_part_of(*library) == part)
			return *library;
	}
	return NULL;
}

static bool find_in_build_folder(struct mesa *mesa, const char *top)
{
	for (enum mesa_part part = 0; part < MESA_NO_PART; part++)
		add_part(mesa, part, xasprintf("%s/%s", top, mesa_libraries[part].build_folder));

	char *path = xasprintf("%s/meson-info/meson-info.json", top);
	json_object *info = is_a(S_IFREG, path) ? json_object_from_file(path) : NULL, *source;

	if (mesa->libraries.count && info &&
	    !json_pointer_get(info, "/directories/source", &source))
		mesa->drirc = xasprintf("%s/src/util", json_object_get_string(source) ?: "");
	json_object_put(info);
	free(path);
	return mesa->libraries.count;
}

static bool find_in_prefix(struct mesa *mesa, const char *prefix)
{
	struct utsname host;
	char multiarch[sizeof(host.machine) + sizeof("/lib/-linux-gnu")];

	uname(&host);
	snprintf(multiarch, sizeof(multiarch), "/lib/%s-linux-gnu", host.machine);

	const char *const libdirs[] = { multiarch, "/lib64", "/lib", "" };

	for (size_t i = 0; i < ARRAY_SIZE(libdirs) && !mesa->libraries.count; i++) {
		for (enum mesa_part part = 0; part < MESA_NO_PART; part++)
			add_part(mesa, part,
				 xasprintf("%s%s%s", prefix, libdirs[i],
					   mesa_libraries[part].subfolder));
	}
	if (mesa->libraries.count)
		mesa->drirc = xasprintf("%s/share/drirc.d", prefix);
	return mesa->libraries.count;
}

/* A DESTDIR is a chain of single folders down to the prefix, with at most /etc beside it. */
static char *only_subfolder(const char *path)
{
	DIR *folder = opendir(path);
	char *found = NULL;
	unsigned count = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		char *child = xasprintf("%s/%s", path, entry->d_name);

		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    strcmp(entry->d_name, "etc") != 0 && is_a(S_IFDIR, child) && !count++)
			found = child;
		else
			free(child);
	}
	if (folder)
		closedir(folder);
	if (count == 1)
		return found;
	free(found);
	return NULL;
}

static void find_installed(struct mesa *mesa, const char *path, unsigned depth)
{
	if (find_in_prefix(mesa, path) || depth == MAX_PREFIX_DEPTH)
		return;

	char *below = only_subfolder(path);

	if (below)
		find_installed(mesa, below, depth + 1);
	free(below);
}

static bool check_driver(const char *path, bool *has_asahi, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_set(error, ERROR_INPUT, "%s: %m", path);

	off_t size_B = lseek(fd, 0, SEEK_END);
	ElfW(Ehdr) *file = mmap(NULL, size_B, PROT_READ, MAP_PRIVATE, fd, 0);
	bool is_ours = file != MAP_FAILED && size_B >= (off_t)sizeof(*file) &&
		       !memcmp(file->e_ident, __ehdr_start.e_ident, EI_VERSION) &&
		       file->e_machine == __ehdr_start.e_machine;

	if (is_ours && !*has_asahi)
		*has_asahi = memmem(file, size_B, ASAHI_MARK, strlen(ASAHI_MARK));
	if (file != MAP_FAILED)
		munmap(file, size_B);
	close(fd);
	return is_ours ||
	       error_set(error, ERROR_INPUT, "%s is no library for this machine's processor", path);
}

static char *folder_of(const char *path)
{
	return xasprintf("%.*s", (int)(basename(path) - path - 1), path);
}

/* In LD_LIBRARY_PATH, another system's libc would crash every program of the run. */
static bool check_libc(const char *library, struct error *error)
{
	char *folder = folder_of(library), *libc = xasprintf("%s/libc.so.6", folder);
	struct stat theirs, ours;
	Dl_info loaded;
	bool ok = stat(libc, &theirs) != 0 ||
		  (dladdr(gnu_get_libc_version(), &loaded) && !stat(loaded.dli_fname, &ours) &&
		   file_is_same(&theirs, &ours));

	if (!ok)
		error_set(error, ERROR_INPUT, "%s holds another system's libc beside its Mesa",
			  folder);
	free(libc);
	free(folder);
	return ok;
}

static bool check(const struct mesa *mesa, struct error *error)
{
	const char *driver = NULL;
	bool has_asahi = false;

	vec_foreach(library, &mesa->libraries) {
		if (strpbrk(*library, ":;"))
			return error_set(
				error, ERROR_INPUT,
				"LD_LIBRARY_PATH cannot name a folder with : or ; in its path");
		if (!mesa_libraries[mesa_part_of(*library)].is_driver)
			continue;
		driver = *library;
		if (!check_driver(driver, &has_asahi, error) || !check_libc(driver, error))
			return false;
	}
	if (!driver)
		return error_set(
			error, ERROR_INPUT,
			"it has no %s, %s or %s; name a meson build folder that has been built, an install prefix or a DESTDIR",
			mesa_libraries[MESA_GL].file, mesa_libraries[MESA_VULKAN].file,
			mesa_libraries[MESA_OPENCL].file);
	return has_asahi ||
	       error_set(
		       error, ERROR_INPUT,
		       "%s has no asahi driver; configure Mesa with -Dgallium-drivers=asahi or -Dvulkan-drivers=asahi",
		       driver);
}

static void search_first(char *folder)
{
	const char *path = getenv("LD_LIBRARY_PATH") ?: "";
	size_t length = strlen(folder);

	if (is_a(S_IFDIR, folder) &&
	    (strcspn(path, ":") != length || strncmp(path, folder, length) != 0))
		cli_env_add("LD_LIBRARY_PATH", folder, true);
	free(folder);
}

static bool write_manifest(const char *scratch, const char *name, const char *text,
			   const char *variable, struct error *error)
{
	char *path = xasprintf("%s/%s", scratch, name);
	bool ok = file_replace(path, text, strlen(text), error);

	if (variable)
		setenv(variable, path, true);
	free(path);
	return ok;
}

/* libglvnd and the Vulkan loader read the same form. The driver tells its exact version itself. */
static bool use_json_manifest(const char *scratch, const char *name, const char *library,
			      const char *variable, struct error *error)
{
	if (!library)
		return true;

	json_object *top = json_object_new_object(), *icd = json_object_new_object();

	cli_json_add_text(top, "file_format_version", "1.0.0");
	json_object_object_add(top, "ICD", icd);
	cli_json_add_text(icd, "library_path", library);
	cli_json_add_text(icd, "api_version", "1.4.0");

	bool ok = write_manifest(scratch, name, cli_json_text(top), variable, error);

	json_object_put(top);
	return ok;
}

static bool use_opencl(const char *scratch, const char *library, struct error *error)
{
	if (!library)
		return true;
	setenv("OCL_ICD_VENDORS", scratch, true);
	setenv("RUSTICL_ENABLE", "asahi", false);
	return write_manifest(scratch, "rusticl.icd", library, NULL, error);
}

static bool use(const struct mesa *mesa, const char *scratch, struct error *error)
{
	unsetenv(SIM_ENV_MESA);
	vec_foreach(library, &mesa->libraries) {
		char *folder = folder_of(*library);

		cli_env_add(SIM_ENV_MESA, *library, false);
		if (mesa_part_of(*library) == MESA_GBM) {
			setenv("GBM_BACKENDS_PATH", folder, true);
			free(folder);
		} else {
			search_first(folder);
		}
	}
	if (mesa->drirc && is_a(S_IFDIR, mesa->drirc))
		setenv("DRIRC_CONFIGDIR", mesa->drirc, false);
	return use_json_manifest(scratch, "50_mesa.json", library_of(mesa, MESA_EGL),
				 "__EGL_VENDOR_LIBRARY_FILENAMES", error) &&
	       use_json_manifest(scratch, "asahi_icd.json", library_of(mesa, MESA_VULKAN),
				 "VK_DRIVER_FILES", error) &&
	       use_opencl(scratch, library_of(mesa, MESA_OPENCL), error);
}

bool cli_mesa_use(const char *given, const char *scratch, struct error *error)
{
	char *top = realpath(given, NULL);
	struct mesa mesa = { 0 };

	if (!top)
		return error_set(error, ERROR_INPUT, "--mesa %s: %m", given);
	if (find_in_build_folder(&mesa, top)) {
		for (size_t i = 0; i < ARRAY_SIZE(linked_folders); i++)
			search_first(xasprintf("%s/%s", top, linked_folders[i]));
	} else {
		find_installed(&mesa, top, 0);
	}

	bool ok = (check(&mesa, error) || error_prefix(error, "--mesa %s: ", given)) &&
		  use(&mesa, scratch, error);

	vec_foreach(library, &mesa.libraries)
		free(*library);
	vec_free(&mesa.libraries);
	free(mesa.drirc);
	free(top);
	return ok;
}

// SPDX-License-Identifier: MIT
/* Nothing here calls a function that we interpose, or allocates: a signal handler may be calling.
 */
#include "shim/path.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shim/process.h"

#define MOST_LINKS 40 /* as in the kernel */

/* Each is a folder or file with all that is below it, or ends in a colon and is a prefix. */
static const char *const trees[] = {
	"/dev/dri",
	"/dev/char/226:",
	"/sys/dev/char/226:",
	"/sys/class/drm",
	"/sys/devices/platform/agxkit-sim",
};

static bool starts_with_name(const char *path, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(path, name, length) &&
	       (name[length - 1] == ':' || !path[length] || path[length] == '/');
}

bool path_is_ours(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++) {
		if (starts_with_name(path, trees[i]))
			return true;
	}
	return false;
}

/* The node's own name counts, since a link to /dev/dri may come before it. */
static bool may_lead_to_drm(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++) {
		if (starts_with_name(name, basename(trees[i])))
			return true;
	}
	return !strncmp(name, "renderD", strlen("renderD"));
}

static ssize_t kernel_read_link(int folder, const char *path, char *target, size_t size_B)
{
	return syscall(SYS_readlinkat, folder, path, target, size_B);
}

bool path_may_be_ours(int folder, const char *path, bool follow)
{
	/* libc declares paths non-null, and yet programs pass NULL. */
	const char *volatile given = path;

	if (!given || !*path || !process_active())
		return false;
	for (const char *name = path; *(name += strspn(name, "/")); name += strcspn(name, "/")) {
		if (may_lead_to_drm(name) || (*path != '/' && starts_with_name(name, "..")))
			return true;
	}

	int saved_errno = errno;
	bool is_link = follow && kernel_read_link(folder, path, &(char){ 0 }, 1) > 0;

	errno = saved_errno;
	return is_link;
}

/* The kernel's name for the session differs from ours if $TMPDIR has a link in it. */
const char *path_present(const char *path)
{
	const char *name = process.session ? strrchr(process.session, '/') : NULL;
	const char *found = name ? strstr(path, name) : NULL;

	return found && path_is_ours(found + strlen(name)) ? found + strlen(name) : path;
}

char *path_present_in_place(char *path)
{
	const char *shown = path ? path_present(path) : NULL;

	return shown == path ? path : memmove(path, shown, strlen(shown) + 1);
}

static bool leads_to_the_node(int folder, const char *path)
{
	struct stat info;

	return syscall(SYS_newfstatat, folder, path, &info, 0) == 0 &&
	       info.st_mode == DESCRIPTOR_DEVICE;
}

/* Only the links in /proc lead to a pipe, or into the session by its full name. */
ssize_t path_read_link(int folder, const char *path, char *target, size_t size_B)
{
	char whole[PATH_MAX];
	ssize_t length = kernel_read_link(folder, path, target, size_B);

	if (length <= 0 || (*target != '/' && *target != 'p') || !process_active())
		return length;

	int saved_errno = errno;

	whole[MAX(kernel_read_link(folder, path, whole, sizeof(whole) - 1), 0)] = '\0';

	const char *shown =
		!strncmp(whole, "pipe:[", strlen("pipe:[")) && leads_to_the_node(folder, path) ?
			SIM_NODE :
			path_present(whole);

	if (shown != whole) {
		length = MIN(strlen(shown), size_B);
		memcpy(target, shown, length);
	}
	errno = saved_errno;
	return length;
}

bool path_of_descriptor(int fd, char path[PATH_MAX])
{
	char link[32] = "/proc/thread-self/cwd";

	if (fd != AT_FDCWD)
		snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	path[MAX(path_read_link(AT_FDCWD, link, path, PATH_MAX - 1), 0)] = '\0';
	return *path == '/';
}

struct walk {
	char *done;           /* the client's name for where we are, which is empty for the root */
	size_t room_B;        /* at `done`, just before which is the session's path */
	const char *prefixed; /* the start of that */
	char ahead[PATH_MAX]; /* ends with what is left, so that a link's target can go before it */
	char *left;
	bool entered;
};

static const char *walk_real_path(const struct walk *walk)
{
	return path_is_ours(walk->done) ? walk->prefixed : *walk->done ? walk->done : "/";
}

static void walk_up(struct walk *walk)
{
	*(strrchr(walk->done, '/') ?: walk->done) = '\0';
}

/* If we are at a link, puts its target before what is left. */
static bool walk_through_link(struct walk *walk)
{
	size_t free_B = walk->left - walk->ahead;
	ssize_t length = path_read_link(AT_FDCWD, walk_real_path(walk), walk->ahead, free_B);

	if (length <= 0 || (size_t)length == free_B)
		return false;
	walk->left = memmove(walk->left - length, walk->ahead, length);
	if (*walk->left == '/')
		*walk->done = '\0';
	else
		walk_up(walk);
	return true;
}

/* False if the path is too long or has too many links: the kernel can then say so. */
static bool walk_to_end(struct walk *walk, bool follow)
{
	for (unsigned links = 0; links <= MOST_LINKS;) {
		const char *name = walk->left + strspn(walk->left, "/");
		size_t length = strcspn(name, "/"), used = strlen(walk->done);

		if (used + length + 2 > walk->room_B)
			return false;
		if (!length) {
			strcat(walk->done, *walk->left ? "/" : "");
			return true;
		}
		walk->left += name + length - walk->left;
		if (starts_with_name(name, "..")) {
			walk_up(walk);
		} else if (!starts_with_name(name, ".")) {
			walk->done[used] = '/';
			*(char *)mempcpy(walk->done + used + 1, name, length) = '\0';
			walk->entered |= path_is_ours(walk->done);
			links += (follow || *walk->left) && walk_through_link(walk);
		}
	}
	return false;
}

static bool walk_start(struct walk *walk, int folder, const char *path)
{
	size_t size_B = strlen(path) + 1;

	*walk->done = '\0';
	if (*path != '/') {
		if (!path_of_descriptor(folder, walk->ahead) || strlen(walk->ahead) >= walk->room_B)
			return false;
		strcpy(walk->done, walk->ahead[1] ? walk->ahead : "");
	}
	if (size_B > sizeof(walk->ahead))
		return false;
	walk->entered = path_is_ours(walk->done);
	walk->left = memcpy(walk->ahead + sizeof(walk->ahead) - size_B, path, size_B);
	return true;
}

const char *path_redirect(int folder, const char *path, bool follow, char room[PATH_MAX])
{
	int saved_errno = errno;
	size_t length = strnlen(process.session, PATH_MAX - 1);
	struct walk walk = {
		.done = mempcpy(room, process.session, length),
		.room_B = PATH_MAX - length,
		.prefixed = room,
	};

	if (walk_start(&walk, folder, path) && walk_to_end(&walk, follow) && walk.entered)
		path = walk_real_path(&walk);
	errno = saved_errno;
	return path;
}

void path_present_stat(struct stat *info)
{
	if (info->st_mode == DESCRIPTOR_DEVICE && process_active()) {
		info->st_mode = S_IFCHR | DEFFILEMODE;
		info->st_rdev = makedev(SESSION_DRM_MAJOR, SESSION_DRM_MINOR);
	}
}

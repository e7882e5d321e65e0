// SPDX-License-Identifier: MIT
/* Each way that libc has of reaching the node and its sysfs entries. These pass on vagx too. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <linux/magic.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "shim/tests/client.h"

#define NAME "renderD128"
#define NODE "/dev/dri/" NAME
#define SYSFS "/sys/dev/char/226:128"

#ifdef __x86_64__
#define OLDEST_GLIBC "GLIBC_2.2.5"
#define GLIBC_WITH_AT "GLIBC_2.4"
#define STAT_VERSION 1
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#define GLIBC_WITH_AT "GLIBC_2.17"
#define STAT_VERSION 0
#endif

/* As a program that was built against glibc 2.32 or earlier calls them. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
/* ld cannot link to a version of a name that a sanitizer defines too, so the loader finds them. */
#define OLD(version, name, ...)                                                                    \
	int old_##name(int, __VA_ARGS__) __asm__("__" #name) __attribute__((weak));                \
	int old_##name##64(int, __VA_ARGS__) __asm__("__" #name "64") __attribute__((weak))
#else
#define OLD(version, name, ...)                                                                    \
	int old_##name(int, __VA_ARGS__);                                                          \
	int old_##name##64(int, __VA_ARGS__);                                                      \
	__asm__(".symver old_" #name ",__" #name "@" version "\n"                                  \
		".symver old_" #name "64,__" #name "64@" version)
#endif
OLD(OLDEST_GLIBC, xstat, const char *, struct stat *);
OLD(OLDEST_GLIBC, lxstat, const char *, struct stat *);
OLD(OLDEST_GLIBC, fxstat, int, struct stat *);
OLD(GLIBC_WITH_AT, fxstatat, int, const char *, struct stat *, int);

int __openat_2(int folder, const char *path, int flags);
ssize_t __readlinkat_chk(int folder, const char *path, char *target, size_t size_B, size_t room_B);

static struct stat info;

static void assert_found_node(int result)
{
	assert_int_equal(result, 0);
	assert_true(S_ISCHR(info.st_mode));
	assert_int_equal(info.st_rdev, makedev(226, 128));
	info = (struct stat){ 0 };
}

static void assert_works(int fd)
{
	assert_true(fd >= 0);
	assert_int_equal(drmGetCap(fd, DRM_CAP_SYNCOBJ, &(uint64_t){ 0 }), 0);
}

static void assert_opened(int fd)
{
	assert_works(fd);
	close(fd);
}

static void assert_frees_as(char *found, const char *expected)
{
	assert_non_null(found);
	assert_string_equal(found, expected);
	free(found);
}

static void check_at(int folder, const char *path)
{
	struct statx extended;

	assert_found_node(fstatat(folder, path, &info, 0));
	assert_found_node(old_fxstatat(STAT_VERSION, folder, path, &info, 0));
	assert_found_node(old_fxstatat64(STAT_VERSION, folder, path, &info, 0));
	assert_int_equal(statx(folder, path, 0, STATX_TYPE, &extended), 0);
	assert_true(S_ISCHR(extended.stx_mode));
	assert_int_equal(faccessat(folder, path, R_OK | W_OK, 0), 0);
	assert_opened(openat(folder, path, O_RDWR));
	assert_opened(__openat_2(folder, path, O_RDWR));
}

static void check_path(const char *path)
{
	FILE *stream = fopen(path, "r+");

	assert_non_null(stream);
	assert_works(fileno(stream));
	assert_non_null(freopen("/dev/null", "r", stream));
	assert_non_null(freopen(path, "w", stream));
	assert_works(fileno(stream));
	fclose(stream);

	check_at(AT_FDCWD, path);
	assert_found_node(stat(path, &info));
	assert_found_node(old_xstat(STAT_VERSION, path, &info));
	assert_found_node(old_xstat64(STAT_VERSION, path, &info));
	assert_int_equal(access(path, W_OK), 0);
	assert_int_equal(eaccess(path, W_OK), 0);
	assert_int_equal(euidaccess(path, W_OK), 0);
	assert_int_equal(statfs(path, &(struct statfs){ 0 }), 0);
	assert_int_equal(statvfs(path, &(struct statvfs){ 0 }), 0);
	assert_true(pathconf(path, _PC_NAME_MAX) > 0);
	assert_true(listxattr(path, NULL, 0) >= 0 || errno == ENOTSUP);
	assert_opened(open(path, O_RDWR));
	assert_opened(creat(path, 0));
	assert_frees_as(realpath(path, NULL), NODE);
	assert_frees_as(canonicalize_file_name(path), NODE);
}

TEST(any_spelling_of_the_path_finds_the_node)
{
	static const char *const paths[] = {
		NODE,
		"//dev//dri/./" NAME,
		"/dev/dri/../dri/" NAME,
		"/../proc/../dev/dri/" NAME,
		"/proc/self/root" NODE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		check_path(paths[i]);
	assert_int_equal(open(NODE "/", O_RDWR), -1);
	assert_int_equal(errno, ENOTDIR);
	assert_int_equal(open(NODE, O_RDWR | O_CREAT | O_EXCL, 0), -1);
	assert_int_equal(errno, EEXIST);
	assert_int_equal(access("/dev/dri/../null", W_OK), 0);
}

TEST(so_does_a_path_from_another_folder)
{
	static const char *const starts[][2] = {
		{ "/", "dev/dri/" NAME },
		{ "/dev", "dri/" NAME },
		{ "/dev/dri", NAME },
		{ "/dev/dri", "../../dev/dri/" NAME },
		{ "/sys/class/drm", "../../.." NODE },
	};
	int home = open(".", O_PATH);

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		/* qemu-user would open its folder of libraries for "/". */
		int folder = open(i ? starts[i][0] : "/proc/..", O_PATH);

		check_at(folder, starts[i][1]);
		close(folder);

		assert_int_equal(chdir(starts[i][0]), 0);
		assert_frees_as(getcwd(NULL, 0), starts[i][0]);
		assert_frees_as(get_current_dir_name(), starts[i][0]);
		check_path(starts[i][1]);
		assert_int_equal(fchdir(home), 0);
	}
	close(home);
}

TEST(so_does_a_link)
{
	static const char *const links[][2] = {
		{ NODE, "gpu" },
		{ "gpu", "again" },
		{ "/dev/dri", "nodes" },
		{ "loop", "loop" },
	};
	char *folder = xasprintf("%s/links-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	int home = open(".", O_PATH);

	assert_non_null(mkdtemp(folder));
	assert_int_equal(chdir(folder), 0);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		assert_int_equal(symlink(links[i][0], links[i][1]), 0);

	check_path("gpu");
	check_path("again");
	check_path("nodes/" NAME);
	assert_int_equal(lstat("gpu", &info), 0);
	assert_true(S_ISLNK(info.st_mode));
	assert_int_equal(open("gpu", O_RDWR | O_NOFOLLOW), -1);
	assert_int_equal(errno, ELOOP);
	assert_int_equal(stat("loop", &info), -1);
	assert_int_equal(errno, ELOOP);

	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		unlink(links[i][1]);
	assert_int_equal(fchdir(home), 0);
	rmdir(folder);
	free(folder);
	close(home);
}

TEST(a_descriptor_describes_the_node)
{
	int fd = open(NODE, O_RDWR);
	char *link = xasprintf("/proc/self/fd/%d", fd), target[PATH_MAX] = "";

	assert_found_node(old_fxstat(STAT_VERSION, fd, &info));
	assert_found_node(old_fxstat64(STAT_VERSION, fd, &info));
	assert_found_node(old_lxstat(STAT_VERSION, NODE, &info));
	assert_found_node(old_lxstat64(STAT_VERSION, NODE, &info));
	assert_found_node(fstatat(fd, "", &info, AT_EMPTY_PATH));
	assert_int_equal(fcntl(fd, F_GETFL) & O_ACCMODE, O_RDWR);
	assert_int_equal(readlink(link, target, sizeof(target)), strlen(NODE));
	assert_string_equal(target, NODE);
	check_path(link);
	free(link);
	close(fd);
}

TEST(a_read_only_node_gives_no_writable_mapping)
{
	struct client client;

	client_open(&client);

	char *path = drmGetDeviceNameFromFd2(client.fd);
	int fd = open(path, O_RDONLY);
	struct drm_asahi_gem_mmap_offset args = { .handle = node_create_buffer(fd, GPU_PAGE_B) };

	assert_int_equal(drmIoctl(fd, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &args), 0);
	assert_true(mmap(NULL, GPU_PAGE_B, PROT_WRITE, MAP_SHARED, fd, args.offset) == MAP_FAILED);
	assert_int_equal(errno, EACCES);
	close(fd);
	free(path);
	client_close(&client);
}

TEST(sysfs_can_be_walked_a_name_at_a_time)
{
	int parent = open("/sys/dev/char", O_PATH);
	char target[PATH_MAX] = "", again[PATH_MAX] = "", number[8] = "";
	char *canonical = realpath(SYSFS, NULL);
	struct statfs system;

	assert_true(readlinkat(parent, "226:128", target, sizeof(target)) > 0);
	assert_true(__readlinkat_chk(AT_FDCWD, SYSFS, again, sizeof(again), sizeof(again)) > 0);
	assert_string_equal(target, again);
	assert_string_equal(canonical + strlen("/sys/"), target + strlen("../../"));

	/* As libudev does. */
	for (char *rest = target, *name; (name = strsep(&rest, "/"));) {
		int next = openat(parent, name, O_PATH | O_NOFOLLOW);

		assert_true(next >= 0);
		close(parent);
		parent = next;
	}
	assert_int_equal(fstatfs(parent, &system), 0);
	assert_int_equal(system.f_type, SYSFS_MAGIC);

	int fd = openat(parent, "dev", O_RDONLY);

	assert_int_equal(read(fd, number, sizeof(number)), sizeof(number));
	assert_memory_equal(number, "226:128\n", sizeof(number));
	close(fd);
	close(parent);
	free(canonical);
}

static int is_the_node(const struct dirent *entry)
{
	return entry->d_type == DT_CHR && !strcmp(entry->d_name, NAME);
}

static int stop_at_node(const char *path, const struct stat *found, int kind)
{
	return !strcmp(path, NODE) && S_ISCHR(found->st_mode) && kind == FTW_F;
}

static int stop_at_name(const char *path, const struct stat *found, int kind, struct FTW *place)
{
	return stop_at_node(path, found, kind) && !strcmp(path + place->base, NAME);
}

TEST(every_way_of_searching_finds_the_node)
{
	int dev = open("/dev", O_PATH), folder = openat(dev, "dri", O_RDONLY), seen = 0;
	struct dirent **entries, listed[16];
	glob_t found;

	assert_int_equal(scandirat(dev, "dri", &entries, is_the_node, alphasort), 1);
	free(entries[0]);
	free(entries);

	for (ssize_t at = 0, size_B = getdents64(folder, listed, sizeof(listed)); at < size_B;) {
		const struct dirent *entry = (struct dirent *)((char *)listed + at);

		seen += is_the_node(entry);
		at += entry->d_reclen;
	}
	assert_int_equal(seen, 1);

	assert_int_equal(glob("/dev/./dri/r*8", 0, NULL, &found), 0);
	assert_string_equal(found.gl_pathv[0], "/dev/./dri/" NAME);
	globfree(&found);

	assert_int_equal(ftw("/dev/dri", stop_at_node, 4), 1);
	assert_int_equal(nftw("/dev/dri", stop_at_name, 4, FTW_PHYS), 1);

	FTS *walk = fts_open((char *[]){ "/dev/dri", NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	FTSENT *entry;

	while ((entry = fts_read(walk)) && strcmp(entry->fts_name, NAME) != 0)
		;
	assert_true(entry && S_ISCHR(entry->fts_statp->st_mode));
	assert_opened(open(entry->fts_accpath, O_RDWR));
	fts_close(walk);

	int watcher = inotify_init();

	assert_true(inotify_add_watch(watcher, "/dev/dri", IN_CREATE) >= 0);
	close(watcher);
	close(folder);
	close(dev);
}

/* The child is this program, since under qemu-user the host's shell cannot load the shim. */
static int check_as_spawned(void)
{
	assert_found_node(stat("/dev/fd/7", &info));
	assert_found_node(stat(NAME, &info));
	return 0;
}

TEST(a_spawned_program_can_be_given_the_node)
{
	char *arguments[] = { realpath("/proc/self/exe", NULL), "spawned", NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	assert_int_equal(posix_spawn_file_actions_addopen(&actions, 7, NODE, O_RDONLY, 0), 0);
	assert_int_equal(posix_spawn_file_actions_addchdir_np(&actions, "/dev/dri"), 0);
	assert_int_equal(posix_spawnp(&child, *arguments, &actions, NULL, arguments, environ), 0);
	assert_exits_cleanly(child);
	posix_spawn_file_actions_destroy(&actions);
	free(*arguments);
}

int main(int argc, char **argv UNUSED)
{
	if (argc > 1)
		return check_as_spawned();

	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_spelling_of_the_path_finds_the_node),
		cmocka_unit_test(so_does_a_path_from_another_folder),
		cmocka_unit_test(so_does_a_link),
		cmocka_unit_test(a_descriptor_describes_the_node),
		cmocka_unit_test(a_read_only_node_gives_no_writable_mapping),
		cmocka_unit_test(sysfs_can_be_walked_a_name_at_a_time),
		cmocka_unit_test(every_way_of_searching_finds_the_node),
		cmocka_unit_test(a_spawned_program_can_be_given_the_node),
	};

	/* Opening the session's pipe by mistake would block. */
	alarm(PROGRAM_LIMIT_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: MIT
/* Which descriptors are asahi nodes, and which of them are the same open file. */
#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "capture/tracer/tracer.h"
#include "shared/vagx_validate.h"
#include "util/node.h"

#define MAX_FD (1 << 20) /* the kernel's default for fs.nr_open */

struct descriptor {
	int fd;
	dev_t device;
	ino_t inode;
	struct traced_file *file; /* NULL for another driver's node */
};

static VEC(struct descriptor) descriptors;
static atomic_bool known[MAX_FD];
static uint32_t last_number;

bool files_know(int fd)
{
	return (unsigned)fd < MAX_FD && known[fd];
}

static bool has_inode(int fd, const struct descriptor *like)
{
	struct stat info;

	return !real_fstat(fd, &info) && info.st_ino == like->inode && info.st_dev == like->device;
}

/* All opens of a node have one inode. Sandboxes forbid kcmp(), so flip a flag that DRM ignores. */
static bool is_same_file(int fd, const struct descriptor *other)
{
	int flags = fcntl(other->fd, F_GETFL);

	if (!has_inode(fd, other) || fcntl(fd, F_GETFL) != flags)
		return false;
	fcntl(other->fd, F_SETFL, flags ^ O_APPEND);

	bool same = fcntl(fd, F_GETFL) != flags;

	fcntl(other->fd, F_SETFL, flags);
	return same;
}

static bool is_asahi(int fd)
{
	char name[sizeof(VAGX_DRM_NAME)] = "";
	struct drm_version version = { .name = name, .name_len = sizeof(name) };

	return !real_ioctl(fd, DRM_IOCTL_VERSION, &version) &&
	       !memcmp(name, VAGX_DRM_NAME, sizeof(name));
}

static enum capture_backend find_backend(const struct stat *info)
{
	if (S_ISFIFO(info->st_mode))
		return CAPTURE_MODEL;
	return node_driver(info->st_rdev) == NODE_DRIVER_VAGX ? CAPTURE_VAGX : CAPTURE_HARDWARE;
}

/* The program may still hold a duplicate on which it has made no ioctl yet. */
static int find_duplicate(const struct descriptor *of, unsigned first, unsigned last)
{
	DIR *folder = opendir("/proc/self/fd");
	int found = -1;

	for (struct dirent *entry; folder && found < 0 && (entry = readdir(folder));) {
		unsigned fd = strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.' && (fd < first || fd > last) && fd < MAX_FD &&
		    is_same_file(fd, of))
			found = fd;
	}
	if (folder)
		closedir(folder);
	return found;
}

static void remember(struct descriptor descriptor)
{
	vec_push(&descriptors, descriptor);
	known[descriptor.fd] = true;
}

static void forget(struct descriptor *descriptor, unsigned first, unsigned last)
{
	struct descriptor gone = *descriptor;

	*descriptor = descriptors.items[--descriptors.count];
	known[gone.fd] = false;
	if (!gone.file)
		return;
	vec_foreach(other, &descriptors) {
		if (other->file == gone.file)
			return;
	}

	int duplicate = has_inode(gone.fd, &gone) ? find_duplicate(&gone, first, last) : -1;

	if (duplicate >= 0) {
		remember((struct descriptor){ duplicate, gone.device, gone.inode, gone.file });
		return;
	}
	link_open();
	objects_free(gone.file);
	call_send(&(struct uapi_call){ .file = gone.file->number, .fd = gone.fd });
	link_flush();
	free(gone.file);
}

void files_close(unsigned first, unsigned last)
{
	for (size_t i = descriptors.count; i--;) {
		unsigned fd = descriptors.items[i].fd;

		if (fd >= first && fd <= last)
			forget(&descriptors.items[i], first, last);
	}
}

static struct traced_file *adopt(int fd)
{
	struct traced_file *file = NULL;
	struct stat info;

	if ((unsigned)fd >= MAX_FD || real_fstat(fd, &info))
		return NULL;
	vec_foreach(other, &descriptors) {
		if (!file && other->file && is_same_file(fd, other))
			file = other->file;
	}
	if (!file && is_asahi(fd)) {
		file = xcalloc(1, sizeof(*file));
		*file = (struct traced_file){ .number = ++last_number,
					      .backend = find_backend(&info) };
	}
	remember((struct descriptor){ fd, info.st_dev, info.st_ino, file });
	return file;
}

struct traced_file *files_find(int fd)
{
	struct traced_file *file = NULL;

	vec_foreach(descriptor, &descriptors) {
		if (descriptor->fd == fd && has_inode(fd, descriptor))
			file = descriptor->file;
	}
	if (!file) {
		files_close(fd, fd);
		file = adopt(fd);
	}
	if (file)
		file->fd = fd;
	return file;
}

void files_share(void)
{
	vec_foreach(descriptor, &descriptors) {
		if (descriptor->file)
			objects_share(descriptor->file);
	}
}

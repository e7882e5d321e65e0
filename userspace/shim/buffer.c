// SPDX-License-Identifier: MIT
/*
 * A buffer is a memfd, which the kernel fills on demand. Past a share of the descriptor limit we
 * close it and keep only our mapping, which mremap() can duplicate for the client. Exporting such
 * a buffer moves it to a new memfd.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/memory.h"
#include "shim/queue.h"
#include "util/tree.h"

#define MMAP_OFFSET_SHIFT 24
#define LARGEST_HOST_PAGE_B (64 << 10)

static void *by_serial, *by_inode; /* tsearch() trees */
static uint64_t last_serial = 1 << (32 - MMAP_OFFSET_SHIFT);
static unsigned descriptors_held;
static bool deferring;
static VEC(struct buffer *) deferred;

static int compare_serials(const void *a, const void *b)
{
	const struct buffer *x = a, *y = b;

	return COMPARE(x->serial, y->serial);
}

static int compare_inodes(const void *a, const void *b)
{
	const struct buffer *x = a, *y = b;

	return COMPARE(x->inode, y->inode);
}

/* Takes over the descriptor. */
static int buffer_wrap(int fd, struct buffer **wrapped)
{
	struct stat info;

	if (fd < 0)
		return fd;
	descriptor_stat(fd, &info);

	void *host = mmap(NULL, info.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (host == MAP_FAILED) {
		descriptor_close(fd);
		return -ENOMEM;
	}

	struct buffer *buffer = *wrapped = xcalloc(1, sizeof(*buffer));

	*buffer = (struct buffer){
		.references = 1,
		.size_B = info.st_size,
		.host = host,
		.fd = descriptor_keep(fd),
		.inode = info.st_ino,
		.serial = ++last_serial,
	};
	descriptors_held++;
	tsearch(buffer, &by_serial, compare_serials);
	return 0;
}

static void drop_descriptor(struct buffer *buffer)
{
	if (buffer->fd < 0)
		return;
	descriptor_close(buffer->fd);
	buffer->fd = -1;
	descriptors_held--;
}

int buffer_create(uint64_t size_B, const struct vm *private_to, struct buffer **buffer)
{
	struct rlimit limit;
	int err = buffer_wrap(descriptor_create_memory(DESCRIPTOR_DMA_BUF, size_B), buffer);

	if (err)
		return err;

	(*buffer)->private_to = private_to;
	getrlimit(RLIMIT_NOFILE, &limit);

	/* select() cannot wait on high descriptors, so leave the client most of the low ones. */
	if (descriptors_held > MIN(limit.rlim_cur, FD_SETSIZE) / (private_to ? 8 : 4))
		drop_descriptor(*buffer);
	return 0;
}

static void buffer_share(struct buffer *buffer)
{
	buffer->shared = true;
	tsearch(buffer, &by_inode, compare_inodes);
}

int buffer_import(int fd, struct buffer **buffer)
{
	struct stat info;

	if (descriptor_stat(fd, &info) != 0)
		return -EBADF;
	if (info.st_mode != DESCRIPTOR_DMA_BUF || !info.st_size)
		return -EINVAL;

	struct buffer key = { .inode = info.st_ino };

	*buffer = tree_find(&by_inode, &key, compare_inodes);
	if (*buffer) {
		(*buffer)->references++;
		return 0;
	}

	int err = buffer_wrap(descriptor_reopen(fd, O_RDWR | O_CLOEXEC), buffer);

	if (!err)
		buffer_share(*buffer);
	return err;
}

/* Points every mapping of the buffer's old memfd in this process at `fd`, described by `info`. */
static int move_mappings(const struct buffer *buffer, int fd, const struct stat *info)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *line = NULL, mode[5];
	size_t capacity;
	int err = 0;

	if (!maps)
		return -errno;
	while (getline(&line, &capacity, maps) > 0) {
		uint64_t start, end, offset, inode;
		unsigned major, minor;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64, &start,
			   &end, mode, &offset, &major, &minor, &inode) != 7 ||
		    inode != buffer->inode || makedev(major, minor) != info->st_dev)
			continue;
		if (mmap((void *)(uintptr_t)start, end - start,
			 (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0),
			 MAP_SHARED | MAP_FIXED, fd, offset) == MAP_FAILED)
			err = -ENOMEM;
	}
	free(line);
	fclose(maps);
	return err;
}

static int move_to_new_memfd(struct buffer *buffer)
{
	static const uint8_t zeros[LARGEST_HOST_PAGE_B];
	struct stat info;
	int fd = descriptor_create_memory(DESCRIPTOR_DMA_BUF, buffer->size_B), err = 0;

	if (fd < 0)
		return fd;
	descriptor_stat(fd, &info);
	for (uint64_t at = 0; at < buffer->size_B && !err; at += sizeof(zeros)) {
		ssize_t size_B = MIN(sizeof(zeros), buffer->size_B - at);

		/* Looking at a page has filled it, so give it back at once. */
		if (!memcmp(buffer->host + at, zeros, size_B))
			madvise(buffer->host + at, size_B, MADV_REMOVE);
		else if (pwrite(fd, buffer->host + at, size_B, at) != size_B)
			err = -ENOMEM;
	}
	err = err ?: move_mappings(buffer, fd, &info);
	if (err) {
		descriptor_close(fd);
		return err;
	}
	buffer->fd = descriptor_keep(fd);
	buffer->inode = info.st_ino;
	descriptors_held++;
	return 0;
}

int buffer_export(struct buffer *buffer, int flags)
{
	if (buffer->fd < 0)
		scheduler_wait_between_commands();

	int err = buffer->fd < 0 ? move_to_new_memfd(buffer) : 0;

	if (err)
		return err;
	buffer_share(buffer);
	return descriptor_reopen(buffer->fd, flags);
}

static void buffer_free(struct buffer *buffer)
{
	munmap(buffer->host, buffer->size_B);
	vec_free(&buffer->handles);
	free(buffer);
}

void buffer_put(struct buffer *buffer)
{
	if (--buffer->references)
		return;
	tdelete(buffer, &by_serial, compare_serials);
	if (buffer->shared)
		tdelete(buffer, &by_inode, compare_inodes);
	drop_descriptor(buffer);
	if (deferring)
		vec_push(&deferred, buffer);
	else
		buffer_free(buffer);
}

void buffer_defer_frees(void)
{
	deferring = true;
}

void buffer_finish_frees(void)
{
	deferring = false;
	while (deferred.count)
		buffer_free(deferred.items[--deferred.count]);
}

uint64_t buffer_mmap_offset(const struct buffer *buffer)
{
	return buffer->serial << MMAP_OFFSET_SHIFT;
}

struct buffer *buffer_at_mmap_offset(uint64_t offset)
{
	struct buffer key = { .serial = offset >> MMAP_OFFSET_SHIFT };
	struct buffer *found = tree_find(&by_serial, &key, compare_serials);

	return found && buffer_mmap_offset(found) == offset ? found : NULL;
}

int buffer_map(const struct buffer *buffer, void *address, size_t size_B, int protection)
{
	void *mapped =
		buffer->fd >= 0 ?
			mmap(address, size_B, protection, MAP_SHARED | MAP_FIXED, buffer->fd, 0) :
			mremap(buffer->host, 0, size_B, MREMAP_MAYMOVE | MREMAP_FIXED, address);

	return mapped == MAP_FAILED || mprotect(address, size_B, protection) != 0 ? -errno : 0;
}

// SPDX-License-Identifier: MIT
/*
 * A buffer is a memfd, which the kernel fills on demand. Once those have used their share of the
 * descriptors, it is a part of a pool, and exporting it moves it to a memfd.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "shim/descriptor.h"
#include "shim/memory/dirty.h"
#include "shim/node/queue.h"
#include "util/tree.h"

#define MMAP_OFFSET_SHIFT 24

/* Each memfd also costs us a mapping, of which the client should have most. */
#define MOST_MEMFDS 4096

/* These never move. Still, Valgrind cannot duplicate a pool's mapping, so the first few have one.
 */
#define MOST_PRIVATE_MEMFDS 128

static void *by_serial, *by_inode; /* tsearch() trees */
static uint64_t last_serial = 1 << (32 - MMAP_OFFSET_SHIFT);
static unsigned memfds;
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

static struct buffer *buffer_add(struct buffer fields)
{
	struct buffer *buffer = xcalloc(1, sizeof(*buffer));

	*buffer = fields;
	buffer->references = 1;
	buffer->serial = ++last_serial;
	if (!tsearch(buffer, &by_serial, compare_serials))
		out_of_memory();
	return buffer;
}

/* Takes over the descriptor, and fills the fields that describe it. */
static int memfd_attach(struct buffer *buffer, int fd)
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
	buffer->size_B = info.st_size;
	buffer->host = host;
	buffer->fd = descriptor_keep(fd);
	buffer->inode = info.st_ino;
	memfds++;
	return 0;
}

static void memfd_detach(const struct buffer *buffer)
{
	munmap(buffer->host, buffer->size_B);
	descriptor_close(buffer->fd);
	memfds--;
}

static int refuse_buffer(int err, const char *verb, uint64_t size_B)
{
	char action[64];

	snprintf(action, sizeof(action), "%s a buffer of %" PRIu64 " KiB", verb, size_B >> 10);
	return process_refuse_exhausted(err, action);
}

int buffer_create(uint64_t size_B, const struct vm *private_to, struct buffer **buffer)
{
	struct buffer fields = { .size_B = size_B, .fd = -1, .private_to = private_to };
	unsigned share = descriptor_room() / 2;

	share = private_to ? MIN(share / 2, MOST_PRIVATE_MEMFDS) : MIN(share, MOST_MEMFDS);
	if (memfds >= share ||
	    memfd_attach(&fields, descriptor_create_memory(DESCRIPTOR_DMA_BUF, size_B))) {
		int err = pool_take(size_B, &fields.pooled);

		if (err)
			return refuse_buffer(err, "create", size_B);
		fields.host = fields.pooled.host;
	}
	*buffer = buffer_add(fields);
	dirty_note_buffer(*buffer);
	return 0;
}

static void buffer_share(struct buffer *buffer)
{
	buffer->shared = true;
	if (!tsearch(buffer, &by_inode, compare_inodes))
		out_of_memory();
}

int buffer_import(int fd, struct buffer **buffer)
{
	struct stat info;

	if (descriptor_stat(fd, &info) != 0)
		return -EBADF;
	if (info.st_mode != DESCRIPTOR_DMA_BUF || !info.st_size)
		return -EINVAL;

	struct buffer fields = { .inode = info.st_ino };

	*buffer = tree_find(&by_inode, &fields, compare_inodes);
	if (*buffer) {
		(*buffer)->references++;
		return 0;
	}

	int err = memfd_attach(&fields, descriptor_reopen(fd, O_RDWR | O_CLOEXEC));

	if (err)
		return refuse_buffer(err, "import", info.st_size);
	*buffer = buffer_add(fields);
	buffer_share(*buffer);
	return 0;
}

/* No command may be running, since the buffer's address changes. */
static int move_to_memfd(struct buffer *buffer)
{
	hazard_forget_buffer(buffer);

	struct buffer fields = *buffer;
	int err =
		memfd_attach(&fields, descriptor_create_memory(DESCRIPTOR_DMA_BUF, buffer->size_B));
	bool moved;

	if (err)
		return refuse_buffer(err, "export", buffer->size_B);
	err = pool_move(&buffer->pooled, fields.fd, fields.host, &moved);
	if (moved) {
		pool_give_back(buffer->pooled);
		*buffer = fields;
	} else {
		memfd_detach(&fields);
	}
	return err;
}

int buffer_export(struct buffer *buffer, int flags)
{
	dirty_forget_buffer(buffer);
	if (buffer->fd < 0)
		scheduler_wait_between_commands();

	int err = buffer->fd < 0 ? move_to_memfd(buffer) : 0;

	if (err)
		return err;
	buffer_share(buffer);

	/* A dma-buf cannot be written as a file. The memfd is sealed, so appending fails too. */
	return descriptor_reopen(buffer->fd, flags | O_APPEND);
}

static void buffer_free(struct buffer *buffer)
{
	hazard_forget_buffer(buffer);
	if (buffer->fd < 0)
		pool_give_back(buffer->pooled);
	else
		memfd_detach(buffer);
	vec_free(&buffer->handles);
	free(buffer);
}

void buffer_put(struct buffer *buffer)
{
	if (--buffer->references)
		return;
	dirty_forget_buffer(buffer);
	tdelete(buffer, &by_serial, compare_serials);
	if (buffer->shared)
		tdelete(buffer, &by_inode, compare_inodes);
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

int buffer_map(struct buffer *buffer, void *address, size_t size_B, int protection)
{
	if (buffer->fd < 0)
		return pool_map(&buffer->pooled, address, size_B, protection);
	return mmap(address, size_B, protection, MAP_SHARED | MAP_FIXED, buffer->fd, 0) ==
			       MAP_FAILED ?
		       -errno :
		       0;
}

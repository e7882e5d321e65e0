// SPDX-License-Identifier: MIT
#include "shim/node/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/descriptor.h"
#include "shim/memory/memory.h"
#include "shim/node/queue.h"
#include "shim/sync/sync.h"

/*
 * A node's pipe carries in its access time how many handles are spoken for, so that processes
 * that share it through exec or a socket use different ones. This marks such a time.
 */
#define HANDLES_MARK_NS 226128
#define HANDLES_STEP 64

#define TABLES(file)                                                                               \
	{                                                                                          \
		&(file)->buffers, &(file)->vms, &(file)->stamp_objects, &(file)->queues,           \
			&(file)->syncobjs                                                          \
	}

static LIST_HEAD(, file) files;
static _Atomic pid_t files_pid; /* of the process in whose descriptors they are */

static struct file *file_create(ino_t inode, int write_end)
{
	struct file *file = xcalloc(1, sizeof(*file));

	*file = (struct file){
		.references = 1,
		.inode = inode,
		.write_end = descriptor_keep(write_end),
	};
	LIST_INSERT_HEAD(&files, file, link);
	files_pid = getpid();
	return file;
}

void file_reserve_handles(struct file *file)
{
	struct handles *tables[] = TABLES(file);
	size_t most = 0;
	struct stat info;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		most = MAX(most, tables[i]->slots.count);
	if (most < file->reserved)
		return;

	fence_lock();
	descriptor_stat(file->write_end, &info);

	uint32_t taken = info.st_atim.tv_nsec == HANDLES_MARK_NS ? info.st_atim.tv_sec : 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables) && taken > file->reserved; i++)
		handles_leave_to_others(tables[i], file->reserved, taken);
	file->reserved = MAX(most, taken) + HANDLES_STEP;
	futimens(file->write_end,
		 (struct timespec[]){ { file->reserved, HANDLES_MARK_NS }, { 0, UTIME_OMIT } });
	fence_unlock();
}

bool file_any_open(void)
{
	return files_pid && files_pid == getpid();
}

void file_before_fork(void)
{
	struct file *file;

	LIST_FOREACH(file, &files, link) {
		struct handles *tables[] = TABLES(file);

		for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
			handles_before_fork(tables[i]);
		syncobj_before_fork(&file->syncobjs);
	}
}

void file_after_fork_in_child(void)
{
	files_pid = LIST_EMPTY(&files) ? 0 : getpid();
}

int file_open(int flags)
{
	struct stat info;
	int write_end, err = fence_attach();

	if (err)
		return err;
	file_reap();

	int fd = descriptor_create_pipe(DESCRIPTOR_DEVICE, &write_end);

	if (fd < 0)
		return fd;
	descriptor_stat(fd, &info);
	file_create(info.st_ino, write_end);

	/* The access mode shows in F_GETFL, fdopen() and mmap(). */
	if ((flags & O_ACCMODE) != O_RDONLY) {
		int both = descriptor_reopen(fd, O_RDWR | O_CLOEXEC);

		if (both < 0) {
			descriptor_close(fd);
			return both;
		}
		syscall(SYS_dup3, both, fd, O_CLOEXEC);
		descriptor_close(both);
	}
	fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
	fcntl(fd, F_SETFL, flags & O_NONBLOCK);
	return fd;
}

int file_get(int fd, ino_t inode, struct file **found)
{
	struct file *file;

	LIST_FOREACH(file, &files, link) {
		if (file->inode == inode)
			break;
	}
	if (!file) {
		int write_end = descriptor_reopen(fd, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

		if (write_end < 0)
			return write_end;
		file = file_create(inode, write_end);
	}
	file->references++;
	*found = file;
	return 0;
}

void file_put(struct file *file)
{
	if (--file->references)
		return;

	struct handles *tables[] = TABLES(file);

	scheduler_cancel_file(file);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		handles_unshare(tables[i]);
	handles_foreach(id, &file->queues)
		queue_put(handles_remove(&file->queues, id));
	handles_foreach(id, &file->stamp_objects)
		stamp_object_put(handles_remove(&file->stamp_objects, id));
	handles_foreach(id, &file->vms)
		vm_close(handles_remove(&file->vms, id));
	handles_foreach(handle, &file->buffers)
		gem_close_handle(file, handle);
	handles_foreach(handle, &file->syncobjs)
		syncobj_put(handles_remove(&file->syncobjs, handle));

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		handles_finish(tables[i]);
	free(file);
}

void file_reap(void)
{
	for (struct file *file = LIST_FIRST(&files), *next; file; file = next) {
		struct pollfd pipe = { .fd = file->write_end };

		next = LIST_NEXT(file, link);
		if (poll(&pipe, 1, 0) == 1 && pipe.revents & POLLERR) {
			LIST_REMOVE(file, link);
			descriptor_close(file->write_end);
			file_put(file);
			next = LIST_FIRST(&files); /* that may have released the lock */
		}
	}
}

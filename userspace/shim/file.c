// SPDX-License-Identifier: MIT
#include "shim/file.h"

#include <fcntl.h>
#include <poll.h>

#include "shim/descriptor.h"
#include "shim/memory.h"
#include "shim/queue.h"
#include "shim/sync.h"

static LIST_HEAD(, file) files;

static struct file *file_create(ino_t inode, int write_end)
{
	struct file *file = xcalloc(1, sizeof(*file));

	*file = (struct file){
		.references = 1,
		.inode = inode,
		.write_end = descriptor_keep(write_end),
	};
	LIST_INSERT_HEAD(&files, file, link);
	return file;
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
	fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
	fcntl(fd, F_SETFL, flags & O_NONBLOCK);
	descriptor_stat(fd, &info);
	file_create(info.st_ino, write_end);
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

	scheduler_cancel_file(file);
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

	handles_finish(&file->queues);
	handles_finish(&file->stamp_objects);
	handles_finish(&file->vms);
	handles_finish(&file->buffers);
	handles_finish(&file->syncobjs);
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

/* SPDX-License-Identifier: MIT */
/* An open render node. */
#pragma once

#include <sys/queue.h>

#include "shim/node/handles.h"
#include "shim/process.h"

struct file {
	LIST_ENTRY(file) link;
	unsigned references; /* one while it is open, and one for each ioctl under way */
	ino_t inode;         /* of the client's pipe */
	int write_end;       /* polls as an error once every copy of that is closed */
	uint32_t reserved;   /* the last handle that is ours to give out */
	struct handles buffers, vms, stamp_objects, queues, syncobjs;
};

/* Gives the client's descriptor. */
int file_open(int flags);

/* Takes a reference. A descriptor that came through exec or a socket gets a new, empty file. */
int file_get(int fd, ino_t inode, struct file **file);
void file_put(struct file *file);

/* Before a call that may make a handle. */
void file_reserve_handles(struct file *file);

void file_before_fork(void);
void file_after_fork_in_child(void);

/* Needs no lock. False in a child of vfork(), which must leave our memory alone. */
bool file_any_open(void);

/* Releases the files that have no descriptor left. */
void file_reap(void);

int file_ioctl(struct file *file, unsigned request, uint64_t user_args);

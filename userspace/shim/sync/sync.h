/* SPDX-License-Identifier: MIT */
/* Fences, syncobjs, and the descriptors that carry them. */
#pragma once

#include "shim/node/file.h"

#define FENCE_NONE ((fence_id)0)
#define FENCE_SIGNALLED ((fence_id)1)

/* Maps the session's table and makes room in it. Each call from a client must start with this. */
int fence_attach(void);
void fence_forget_owner(void);

/* Taken inside the process's lock, to change what other processes share. */
void fence_lock(void);
void fence_unlock(void);

/*
 * A fence for this process to signal. It fails with ECANCELED if the process ends first. `*context`
 * is its queue's, and starts as FENCE_NONE.
 */
fence_id fence_create(struct command_set commands, fence_id *context);
void fence_signal(fence_id fence, int error);

/* Whether it belongs to another session, in which case we can know nothing of it. */
bool fence_is_foreign(fence_id fence);

/*
 * The fences of a queue's jobs share a context, and the kernel takes a later one to stand for the
 * earlier ones, though the jobs can end in any order. Other fences give FENCE_NONE.
 */
fence_id fence_context(fence_id fence);
bool fence_stands_for(fence_id later, fence_id earlier);

/* 0 while pending, 1 once signalled, or a negative errno. */
int fence_status(fence_id fence);
uint64_t fence_time_ns(fence_id fence);

/* The commands that have ended once it has signalled. Those that have been seen may be left out. */
struct command_set fence_commands(fence_id fence);

/* Gives the first of `count` new numbers. */
uint64_t fence_number_commands(unsigned count);

/* Adds to the commands that have been seen to end, and gives those that had been. */
struct command_set fence_see(struct command_set commands);
#define fence_seen() fence_see((struct command_set){ 0 })

/* Adds a record, and gives the session's last SESSION_SHARERS. It needs fence_lock(). */
const struct session_command *fence_add_sharer(const struct session_command *command);

/* A job's fault fails the run, until a client reads it from a fence that has signalled with it. */
void fence_set_unread(fence_id fence, finding_id finding);
void fence_mark_read(fence_id fence);

/* Of a timeline's link, which brings it along into another syncobj. Otherwise 0. */
uint64_t fence_point(fence_id fence);

/* A fence that signals once both have, unless one stands for the other. */
fence_id fence_merge(fence_id a, fence_id b);

/* What a syncobj holds. With a point, the fence is the last link of a timeline. */
struct timeline {
	fence_id fence;
	uint64_t point;
};

/* These three need fence_lock(). The second gives FENCE_NONE if the point is not submitted. */
void timeline_add(struct timeline *timeline, fence_id fence, uint64_t point);
fence_id timeline_find(const struct timeline *timeline, uint64_t point);
uint64_t timeline_signalled_point(const struct timeline *timeline);

/* The implicit fences of the dma-buf with this inode. */
int reservation_add(uint64_t inode, fence_id fence, bool write);
fence_id reservation_get(uint64_t inode, bool writes_only);

/*
 * To wait: read fence_changes(), test the condition, then call fence_sleep(), which releases the
 * process's lock. It returns by the deadline, and often enough to notice a dead owner.
 */
unsigned fence_changes(void);
void fence_sleep(unsigned changes, uint64_t deadline_ns);
void fence_wake_all(void);

struct syncobj {
	unsigned references;
	struct timeline *timeline; /* `private`, or in `forked`, or once exported a page of `fd` */
	struct timeline private;
	struct forked_timelines *forked;
	int fd;
};

/* Moves the private timelines to memory that a child will share. */
void syncobj_before_fork(const struct handles *syncobjs);

void syncobj_put(struct syncobj *syncobj);

/* Point 0 means the syncobj as a whole. */
fence_id syncobj_get_fence(const struct syncobj *syncobj, uint64_t point);
void syncobj_set_fence(struct syncobj *syncobj, uint64_t point, fence_id fence);

/* Extends the timeline even for point 0, which then leaves its value as it is. */
void syncobj_add_point(struct syncobj *syncobj, uint64_t point, fence_id fence);

/* Looks up a client's array of handles, and takes a reference to each. */
int syncobj_get_array(struct file *file, uint64_t handles, uint32_t count, struct syncobj ***array);
void syncobj_put_array(struct syncobj **array, uint32_t count);

/* Waits for a point to be submitted; gives 0 or -ETIME. */
int syncobj_wait_submitted(struct syncobj *syncobj, uint64_t point, uint64_t deadline_ns);

int sync_file_create(fence_id fence);
fence_id sync_file_fence(int fd); /* FENCE_NONE if it is no sync file of this session */
int sync_file_ioctl(int fd, unsigned request, uint64_t user_args);
int dma_buf_ioctl(int fd, uint64_t inode, unsigned request, uint64_t user_args);

/* Writes to a pipe or eventfd, and closes it, once a fence or a syncobj's point has signalled. */
struct watch {
	int fd;
	fence_id fence;
	struct syncobj *syncobj; /* looked at while `fence` is FENCE_NONE */
	uint64_t point;
	bool submitted_is_enough;
};

/* Takes over the descriptor, even on failure. */
int watch_add(struct watch watch);
void watch_check_all(void);
void watch_forget_all(void);

/* SPDX-License-Identifier: MIT */
/*
 * A session is a temporary folder that all the processes under one `agxkit sim` share. It holds
 * stand-ins for the device's entries in /dev and /sys, the table of fences, and the findings.
 */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "sim/command_set.h"
#include "sim/findings.h"
#include "util/error.h"

#define SESSION_DRM_MAJOR 226
#define SESSION_DRM_MINOR 128
#define SESSION_TABLE_FILE "fences"

/*
 * Our descriptors are pipes and memfds with these modes, so that they can be recognised after
 * dup, exec or a trip through a socket.
 */
enum descriptor_kind {
	DESCRIPTOR_DEVICE = S_IFIFO | S_ISVTX | 0606,
	DESCRIPTOR_SYNC_FILE = S_IFIFO | S_ISVTX | 0666,
	DESCRIPTOR_SYNCOBJ = S_IFREG | S_ISVTX | 0606,
	DESCRIPTOR_DMA_BUF = S_IFREG | S_ISVTX | 0666,
};

/* Fences are numbers, so they need no reference counts and mean the same in every process. */
typedef uint64_t fence_id;

#define SESSION_FENCES (1 << 20)     /* or as many as `ulimit` allows */
#define SESSION_FENCE_SERIAL_BITS 36 /* of a fence_id; the rest tells sessions apart */
#define SESSION_RESERVATIONS 4096
#define SESSION_AHEAD_B BIT(18) /* of the table's file, allocated past the last fence */

struct session_fence {
	_Atomic fence_id id;      /* of the last fence to use this entry */
	atomic_int status;        /* as in a sync file: 0 pending, 1 signalled, or -errno */
	uint32_t owner;           /* of a job's fence: the process that will signal it */
	_Atomic uint64_t time_ns; /* when it signalled */
	union {
		fence_id inner;            /* of a link: it signals once this and `earlier` have */
		_Atomic finding_id unread; /* of a job that failed, until its status is read */
	};
	fence_id earlier;
	fence_id context; /* of a job's fence: the first that its queue had */
	uint64_t point, earlier_point;
	struct command_set commands; /* all that have ended once it has signalled */
};

/* The implicit fences of a dma-buf. An entry is free once `all` has signalled. */
struct session_reservation {
	uint64_t inode;
	fence_id writes, all;
};

#define SESSION_SHARERS 16
#define SESSION_RUNS 16

/* Some of the bytes that a recent command touched in shared buffers. */
struct session_command {
	uint64_t number;
	uint64_t ended_before; /* the number of the next command to be submitted */
	uint32_t process, run_count;
	char name[96];
	struct session_run {
		uint64_t inode, start_B, end_B;
		uint32_t kind; /* an enum access_kind */
	} runs[SESSION_RUNS];
};

struct session_table {
	pthread_mutex_t lock; /* guards all but what is atomic, and syncobj states */
	atomic_uint changes;  /* a futex, raised whenever a wait may be over */
	atomic_uint last_owner;
	_Atomic fence_id next_fence;
	_Atomic uint64_t allocated_B; /* the rest of the file is a hole */
	uint32_t fence_capacity, reservation_count;
	uint64_t command_count;
	struct command_set seen; /* those that a client knows to have ended */
	uint64_t sharer_count;
	struct session_command sharers[SESSION_SHARERS]; /* a ring */
	struct session_reservation reservations[SESSION_RESERVATIONS];
	struct session_fence fences[]; /* a ring, in which only those that succeeded give way */
};

/* A process holds a lock on byte `owner` of the table's file, which exit and exec release. */
static inline struct flock session_owner_lock(uint32_t owner)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1
	};
}

static inline bool session_owner_is_gone(int table_fd, uint32_t owner)
{
	struct flock lock = session_owner_lock(owner);

	return fcntl(table_fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

static inline uint64_t session_table_size_B(uint64_t fences)
{
	return sizeof(struct session_table) + fences * sizeof(struct session_fence);
}

/* Gives the path of a new session of vagx_chips[chip], for folder_remove() when it has ended. */
char *session_create(uint32_t chip, struct error *error);

/* What might still have failed. It leaves out the jobs that were allowed not to end. */
struct session_end {
	uint32_t unfinished;  /* jobs that never ran to their end, and whose status was not read */
	bool has_live_client; /* a process that has submitted goes on */
};

/* Waits for the submitted jobs, and briefly for their processes, while `pause` gives true. */
struct session_end session_settle(const char *path, bool (*pause)(void));

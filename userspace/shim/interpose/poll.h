/* SPDX-License-Identifier: MIT */
/* What poll(), select() and epoll share. */
#pragma once

#include <time.h>

#include "shim/sync/sync.h"

/* The fences behind POLLIN and POLLOUT; FENCE_NONE for an event that is not asked for. */
struct awaited {
	fence_id in, out;
};

/* Whether it is a dma-buf or a sync file. */
bool has_fences(int fd, struct stat *info);

/* These two need the process's lock. The writers are among all users, so `in` is never later. */
int awaited_of(int fd, unsigned events, struct awaited *fences);
short awaited_events(struct awaited fences);

/* Fills and gives `timeout`, or gives NULL, which is for ever, if `ms` is negative. */
struct timespec *timeout_from_ms(int ms, struct timespec *timeout);
struct timespec timeout_left(struct timespec timeout, uint64_t start_ns);

/* Before descriptors are closed: one may be in an epoll set, or be that set. */
void epoll_forget(unsigned first, unsigned last);

/* SPDX-License-Identifier: MIT */
/* What poll(), select() and epoll share. */
#pragma once

#include <time.h>

#include "shim/sync.h"

/* The fences behind POLLIN and POLLOUT; FENCE_NONE for an event that is not asked for. */
struct awaited {
	fence_id in, out;
};

/* These two need the process's lock. The writers are among all users, so `in` is never later. */
struct awaited awaited_of_dma_buf(uint64_t inode, unsigned events);
short awaited_events(struct awaited fences);

/* Fills and gives `timeout`, or gives NULL, which is for ever, if `ms` is negative. */
struct timespec *timeout_from_ms(int ms, struct timespec *timeout);
struct timespec timeout_left(struct timespec timeout, uint64_t start_ns);

/* Before descriptors are closed: one may be a dma-buf in an epoll set, or that set. */
void epoll_forget(unsigned first, unsigned last);

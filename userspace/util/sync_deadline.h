/* SPDX-License-Identifier: MIT */
/* <linux/sync_file.h>, with the ioctl that older hosts' headers lack. */
#pragma once

#include <linux/sync_file.h>

#ifndef SYNC_IOC_SET_DEADLINE
struct sync_set_deadline {
	__u64 deadline_ns;
	__u64 pad;
};

#define SYNC_IOC_SET_DEADLINE _IOW(SYNC_IOC_MAGIC, 5, struct sync_set_deadline)
#endif

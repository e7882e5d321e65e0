/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The protocol between vagx and `agxkit serve`. It is internal: the two must
 * come from the same version of agxkit.
 */
#ifndef VAGX_SERVE_H
#define VAGX_SERVE_H

#include "vagx_validate.h"

#define VAGX_SERVE_NAME		"vagx"
#define VAGX_SERVE_VERSION	3
#define VAGX_FAULT_TEXT_SIZE	512

/* The device's one page, which the daemon maps to read. */
struct vagx_serve_control {
	__u32 epoch;	/* changes when the running command loses pages */
	__u8 cancel;	/* the running command is to stop */
};

struct vagx_serve_attach {
	__u32 version;
	__u32 soft_faults;
	__u32 reorder;
	__u32 seed;
	__u32 chip;	/* in vagx_chips */
};

struct vagx_serve_command {
	__u64 usc_exec_base;
	__u32 ring;
	__u32 pid;	/* of the submitter, or 0 if the daemon cannot see it */
	union vagx_payload payload;
};

struct vagx_serve_map {
	__u64 address;	/* in: any address; out: the start of its mapping */
	__u64 size;
	__u64 flags;	/* DRM_ASAHI_BIND_READ and _WRITE */
	__u64 buffer;	/* with @offset, identifies the memory */
	__u64 offset;
	__u64 pointer;	/* where it now is in the daemon, which unmaps it */
};

struct vagx_serve_done {
	__s32 error;	/* 0, -EIO, -ETIMEDOUT or -ECANCELED */
	char text[VAGX_FAULT_TEXT_SIZE];
};

/* Become the daemon, until the file is closed. There is one at a time. */
#define VAGX_SERVE_ATTACH	_IOW('x', 0xa0, struct vagx_serve_attach)
/* Wait for a command, which is then running until VAGX_SERVE_DONE. */
#define VAGX_SERVE_NEXT		_IOR('x', 0xa1, struct vagx_serve_command)
/* Map one mapping of the running command's VM. ENOENT if there is none. */
#define VAGX_SERVE_MAP		_IOWR('x', 0xa2, struct vagx_serve_map)
#define VAGX_SERVE_DONE		_IOW('x', 0xa3, struct vagx_serve_done)

#endif

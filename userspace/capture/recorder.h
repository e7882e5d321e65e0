/* SPDX-License-Identifier: MIT */
/* Listens to the traced processes, and writes or prints what they send. */
#pragma once

#include "capture/writer.h"
#include "decode/uapi.h"
#include "util/alloc.h"

struct recorder {
	/* The caller sets one of `writer` and `printer`. */
	struct capture_writer *writer;
	int sync_fd; /* the writer's, if each submit must reach the disk; else -1 */
	struct printer *printer;

	char socket_name[32];
	unsigned processes, failed_submits, unfinished_submits;
	uint64_t ioctls, submits;
	int write_error; /* once it is set, the processes go on untraced */

	int listener;
	VEC(struct peer *) peers;
	struct peer *holder; /* of the lock */
	bool in_submit;
	struct uapi_handles handles;
};

bool recorder_open(struct recorder *recorder, struct error *error);

/* Serves what is ready, waiting up to timeout_ms for it. Gives whether `other_fd` is readable. */
bool recorder_serve(struct recorder *recorder, int other_fd, int timeout_ms);

/* Takes what was already sent, and ends the capture. */
void recorder_close(struct recorder *recorder);

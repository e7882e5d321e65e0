/* SPDX-License-Identifier: MIT */
/* Listens to the traced processes, and writes or prints what they send. */
#pragma once

#include "capture/failures.h"
#include "capture/writer.h"
#include "decode/uapi.h"
#include "sim/wire.h"
#include "util/alloc.h"
#include "util/file.h"

struct recorder {
	/* The caller sets one of `writer` and `printer`. */
	struct capture_writer *writer;
	struct printer *printer;

	/* The writer's file is published at the first ioctl, or the first submit if that is needed.
	 */
	struct replacement *file;
	bool needs_submit; /* the old file has one, so it is set aside until the new one is whole */
	bool syncs;        /* each submit must reach the disk */

	char socket_name[32], key[WIRE_KEY_B + 1];
	unsigned processes, connected, failed_submits, unfinished_submits, gaps;
	uint64_t ioctls, submits;
	VEC(struct wire_failure) unread_failures; /* final once it is closed; the caller frees it */
	int write_error;                          /* once it is set, the processes go on untraced */

	int listeners[WIRE_PLACES];
	VEC(struct peer *) peers;
	struct peer *holder; /* of the lock */
	bool in_submit;
	failure_times read_failures;
	struct uapi_handles handles;
};

/* If this succeeds, close the recorder. */
bool recorder_open(struct recorder *recorder, struct error *error);

/* Serves what is ready, waiting up to timeout_ms for it. Gives whether `other_fd` is readable. */
bool recorder_serve(struct recorder *recorder, int other_fd, int timeout_ms);

/* Takes what was already sent, and ends the capture. A process that goes on leaves a gap. */
void recorder_close(struct recorder *recorder);

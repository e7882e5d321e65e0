/* SPDX-License-Identifier: MIT */
/*
 * Between `agxkit trace` and the library that it preloads. Each traced process connects to an
 * abstract socket and sends capture records, with these among them. This is not a stable interface.
 */
#pragma once

#include "kernel/capture_format.h"

#define WIRE_ENV "AGXKIT_TRACE"
#define WIRE_ENV_FORMAT "socket=%31s records=%u syncs=%u wait-ms=%u"

enum wire_type {
	/* Until WIRE_UNLOCK, no other process is heard. Answered with the next submit's number. */
	WIRE_LOCK = 0x10000,
	WIRE_UNLOCK,

	/* Answered once all before it is printed, or on the disk. */
	WIRE_SYNC,
};

typedef uint64_t wire_answer;

/* SPDX-License-Identifier: MIT */
/*
 * Between `agxkit trace` and the library that it preloads, or the shim. Each traced process
 * connects to a socket and sends capture records, with these among them. This is not a stable
 * interface.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "shared/capture_format.h"

#define WIRE_ENV "AGXKIT_TRACE"
#define WIRE_ENV_FORMAT "socket=%31s key=%32s records=%u syncs=%u wait-ms=%u"
#define WIRE_KEY_B 32

/* One name is lost to a child with its own network namespace, the other to one with its own /tmp.
 */
enum wire_place {
	WIRE_ABSTRACT,
	WIRE_FILE,
	WIRE_PLACES,
};

static inline socklen_t wire_address(struct sockaddr_un *address, const char *name,
				     enum wire_place place)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };

	int length = sprintf(address->sun_path, "/tmp/.agxkit-trace-%.31s", name);

	if (place == WIRE_ABSTRACT)
		*address->sun_path = '\0';
	return offsetof(struct sockaddr_un, sun_path) + length;
}

bool wire_connect(int fd, const char *name);

/* Marks a gap for a program that the tracer cannot enter. It leaves our own connection alone. */
void wire_report_untraced(const char *name, const char *key, const char *program,
			  const char *obstacle);

/* Adds a note to the capture, if this process is being recorded. It too has its own connection. */
void wire_report_note(const char *note);

enum wire_type {
	/* Comes first. Anybody can reach the socket, and a child may have changed its user. */
	WIRE_KEY = 0x10000,

	/* Until WIRE_UNLOCK, no other process is heard. Answered with the next submit's number. */
	WIRE_LOCK,
	WIRE_UNLOCK,

	/* Answered once all before it is printed, or on the disk. */
	WIRE_SYNC,

	WIRE_FAILURE,
};

/* A submit's job has failed. With `submit` 0, the program has read that of the job with this time.
 */
struct wire_failure {
	uint64_t submit, end_ns;
	int64_t error;
};

typedef uint64_t wire_answer;

/* SPDX-License-Identifier: MIT */
/* Runs a capture's submits on a device. Each starts from the recorded memory. */
#pragma once

#include "capture/attachment.h"
#include "capture/mirror.h"

#define REPLAY_DEFAULT_TOLERANCE 2

/* Where several are asked for, the last in this list holds. */
enum replay_comparison {
	REPLAY_COMPARE_NOTHING,
	REPLAY_COMPARE_BY_DEVICE, /* bytes on the kind of model that recorded; else tolerant */
	REPLAY_COMPARE_TOLERANT,  /* attachments within the tolerance, and all other bytes */
	REPLAY_COMPARE_ATTACHMENTS,
	REPLAY_COMPARE_BYTES,
};

struct replay_difference {
	uint64_t submit; /* 0 if there is none */
	char text[1024];
	uint64_t address; /* of the first byte that differs, or 0 */
	struct picture picture;
};

struct replay {
	enum capture_backend backend;
	enum replay_comparison comparison;
	double tolerance;
	bool may_run_failures; /* on hardware */

	/* Both optional. The first is for each attachment of a submit that has run. */
	bool (*show)(void *context, const struct submit *submit,
		     const struct attachment *attachment, struct error *error);
	void (*remark)(void *context, const struct submit *submit, const char *text);
	void *context;

	uint64_t submits, failures, compared, not_compared, attachments;
	uint64_t ignored; /* submits whose other bytes differ, under REPLAY_COMPARE_ATTACHMENTS */
	bool compared_bytes;
	struct replay_difference difference; /* the first; the caller frees its pixels */
};

/* The reader must have been opened with mirror_on(). False if the submit could not be run. */
bool replay_submit(struct replay *replay, const struct capture_reader *reader,
		   const struct submit *submit, struct error *error);

/* Leaves the device as if the submit had run. */
void replay_skip(const struct capture_reader *reader);

/* SPDX-License-Identifier: MIT */
/* Runs ioctls from text. docs/ioctl.md gives the syntax. */
#pragma once

#include "decode/uapi.h"
#include "util/alloc.h"
#include "util/error.h"

struct ioctl_script {
	const char *path, *text;
	const char *node;        /* NULL only checks the text */
	struct printer *printer; /* gets each ioctl with its real result */
	bool keep_going;
	bool allow_faults; /* a job may fail without the script checking its status */

	/* Called for each result that is not the one expected, with "PATH:LINE: ...". */
	void (*report)(const struct ioctl_script *script, const char *text);
	unsigned failures;

	/* The first SUBMIT that is meant to succeed though nothing has been written yet, or 0. */
	unsigned line_of_empty_submit;
};

/* False if the text is wrong, or the node does not open. */
bool ioctl_script_run(struct ioctl_script *script, struct error *error);

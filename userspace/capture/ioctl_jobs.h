/* SPDX-License-Identifier: MIT */
/* Follows the jobs that an ioctl script submits, to find those that failed unchecked. */
#pragma once

#include "capture/failures.h"
#include "decode/uapi.h"

struct ioctl_job {
	unsigned line;
	int sync_file; /* -1 once the job has ended */
	int status;    /* as in a sync file */
	uint64_t end_ns;
};

struct ioctl_jobs {
	VEC(struct ioctl_job) all;
	size_t ended;          /* this many at the start are known to have */
	failure_times checked; /* by the script */
};

/* Makes the call, a SUBMIT that is meant to succeed, and gives its errno. */
int ioctl_jobs_submit(struct ioctl_jobs *jobs, const struct uapi_call *call, unsigned line);

/* Waits for every job, and leaves in `all` only those that failed unchecked. */
void ioctl_jobs_finish(struct ioctl_jobs *jobs);
void ioctl_jobs_free(struct ioctl_jobs *jobs);

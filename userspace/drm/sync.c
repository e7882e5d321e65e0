/* SPDX-License-Identifier: MIT */
/*
 * A job's fence always signals, and carries the error. By the kernel driver's source, that is EIO
 * for a fault in the job's VM, ETIMEDOUT for a firmware timeout, ECANCELED if another job caused
 * either, and ENODEV once the firmware has crashed.
 */
#include <errno.h>
#include <linux/sync_file.h>
#include <unistd.h>

#include "drm/gpu.h"

#include "decode/printer.h"
#include "util/clock.h"

bool gpu_sync_status(const struct gpu_device *device, uint32_t syncobj, unsigned timeout_ms,
		     int *status, struct error *error)
{
	uint64_t deadline_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
	struct sync_file_info info = { 0 };
	int file;

	if (drmSyncobjWait(device->fd, &syncobj, 1, deadline_ns, 0, NULL)) {
		if (errno == ETIME)
			return error_set(error, ERROR_FAILED, "the GPU did not finish within %u ms",
					 timeout_ms);
		return error_set(error, ERROR_FAILED, "SYNCOBJ_WAIT: %s", strerror(errno));
	}

	/* The wait succeeds after a fault too. Only a sync file shows the fence's error. */
	if (drmSyncobjExportSyncFile(device->fd, syncobj, &file))
		return error_set(error, ERROR_FAILED, "SYNCOBJ_HANDLE_TO_FD: %s", strerror(errno));

	bool ok = !drmIoctl(file, SYNC_IOC_FILE_INFO, &info) ||
		  error_set(error, ERROR_FAILED, "SYNC_IOC_FILE_INFO: %s", strerror(errno));

	close(file);
	*status = info.status < 0 ? -info.status : 0;
	return ok;
}

bool gpu_sync_wait(const struct gpu_device *device, uint32_t syncobj, unsigned timeout_ms,
		   struct error *error)
{
	int status = 0;

	if (!gpu_sync_status(device, syncobj, timeout_ms, &status, error))
		return false;

	switch (status) {
	case 0:
		return true;
	case EIO:
		return error_set(error, ERROR_FAILED, "the GPU faulted (EIO)");
	case ETIMEDOUT:
		return error_set(error, ERROR_FAILED, "the GPU job timed out (ETIMEDOUT)");
	default:
		return error_set(error, ERROR_FAILED, "the GPU job failed: %s (%s)",
				 strerror(status), errno_name(status));
	}
}

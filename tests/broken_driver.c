// SPDX-License-Identifier: MIT
/* Preloaded before the shim, it makes the device go wrong in the way that $BROKEN_DRIVER names. */
#include "util/interpose.h"

#include <drm/asahi_drm.h>
#include <errno.h>
#include <linux/sync_file.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "util/clock.h"

#define UNBOUND_VA 0x7000000000

static bool is_broken(const char *way)
{
	return !strcmp(getenv("BROKEN_DRIVER") ?: "", way);
}

static void *find_command(const struct drm_asahi_submit *submit, enum drm_asahi_cmd_type type)
{
	uint8_t *at = (uint8_t *)(uintptr_t)submit->cmdbuf, *end = at + submit->cmdbuf_size;

	while (at < end) {
		struct drm_asahi_cmd_header *header = (void *)at;

		at += sizeof(*header);
		if (header->cmd_type == type)
			return at;
		at += header->size;
	}
	return NULL;
}

static void break_submit(const struct drm_asahi_submit *submit)
{
	struct drm_asahi_cmd_compute *compute = find_command(submit, DRM_ASAHI_CMD_COMPUTE);
	struct drm_asahi_cmd_render *render = find_command(submit, DRM_ASAHI_CMD_RENDER);

	/* A stream's last 8 bytes terminate it. */
	if (compute && (is_broken("drops-compute") || (render && is_broken("renders-too-soon"))))
		compute->cdm_ctrl_stream_base = compute->cdm_ctrl_stream_end - sizeof(uint64_t);
	if (render && is_broken("loses-vdm"))
		render->vdm_ctrl_stream_base = UNBOUND_VA;
	if (render && is_broken("counts-elsewhere") && render->isp_oclqry_base)
		render->isp_oclqry_base += 1024;
	if (is_broken("crashes"))
		raise(SIGKILL);
	while (is_broken("hangs"))
		pause();
}

static int wait_in_vain(const struct drm_syncobj_wait *wait)
{
	const struct timespec deadline = { wait->timeout_nsec / NS_PER_S,
					   wait->timeout_nsec % NS_PER_S };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
	errno = ETIME;
	return -1;
}

static void become_an_m3(const struct drm_asahi_get_params *get)
{
	struct drm_asahi_params_global params;
	size_t size_B = get->size < sizeof(params) ? get->size : sizeof(params);

	memcpy(&params, (void *)(uintptr_t)get->pointer, size_B);
	params.gpu_generation = 15;
	params.chip_id = 0x8122;
	memcpy((void *)(uintptr_t)get->pointer, &params, size_B);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);

	void *argument = va_arg(arguments, void *);

	va_end(arguments);
	if (request == DRM_IOCTL_ASAHI_VM_BIND && is_broken("refuses-binds")) {
		errno = ENOMEM;
		return -1;
	}

	if (request == DRM_IOCTL_ASAHI_VM_BIND && is_broken("accepts-any-bind"))
		return 0;

	/* An older libdrm has a smaller argument, and so another request. */
	if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT) && is_broken("never-signals"))
		return wait_in_vain(argument);
	if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT) && is_broken("never-waits"))
		return 0;
	if (request == SYNC_IOC_FILE_INFO && is_broken("never-waits")) {
		((struct sync_file_info *)argument)->status = 1;
		return 0;
	}
	if (request == DRM_IOCTL_ASAHI_SUBMIT)
		break_submit(argument);

	int result = NEXT(ioctl)(fd, request, argument);

	if (request == DRM_IOCTL_ASAHI_GET_PARAMS && is_broken("is-g15") && !result)
		become_an_m3(argument);
	return result;
}

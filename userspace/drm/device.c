/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "drm/gpu.h"

#define FIRST_RENDER_MINOR 128
#define RENDER_MINORS 64

bool gpu_device_ioctl(const struct gpu_device *device, unsigned long request, const char *name,
		      void *argument, struct error *error)
{
	if (drmIoctl(device->fd, request, argument))
		return error_set(error, ERROR_FAILED, "%s: %s", name, strerror(errno));
	return true;
}

static bool is_asahi(int fd)
{
	drmVersion *version = drmGetVersion(fd);
	bool matches = version && !strcmp(version->name, "asahi");

	drmFreeVersion(version);
	return matches;
}

bool gpu_check_known(const struct drm_asahi_params_global *params, struct error *error)
{
	if (vagx_chip_find(params))
		return true;
	return error_set(
		error, ERROR_UNSUPPORTED,
		"the GPU is a G%u%c (chip %#x, %u clusters of %u cores), which agxkit does not know: "
		"it knows those of the M1 and M2 families. Nothing was submitted",
		params->gpu_generation,
		params->gpu_variant - 'A' <= 'Z' - 'A' ? (int)params->gpu_variant : '?',
		params->chip_id, params->num_clusters_total, params->num_cores_per_cluster);
}

static bool device_query(struct gpu_device *device, struct error *error)
{
	struct drm_asahi_get_params get = {
		.pointer = (uintptr_t)&device->params,
		.size = sizeof(device->params),
	};

	if (!is_asahi(device->fd))
		return error_set(error, ERROR_INPUT, "not an asahi DRM device");
	if (!gpu_ioctl(device, ASAHI_GET_PARAMS, &get, error))
		return false;
	device->chip = vagx_chip_find(&device->params);
	return true;
}

static bool device_adopt(struct gpu_device *device, int fd, struct error *error)
{
	*device = (struct gpu_device){ .fd = fd };
	if (fd < 0)
		return error_set(error, ERROR_INPUT, "%s", strerror(errno));
	if (device_query(device, error))
		return true;
	gpu_device_close(device);
	return false;
}

bool gpu_any_device_from_fd(struct gpu_device *device, int fd, struct error *error)
{
	return device_adopt(device, fcntl(fd, F_DUPFD_CLOEXEC, 0), error);
}

bool gpu_any_device_open(struct gpu_device *device, const char *path, struct error *error)
{
	if (path)
		return device_adopt(device, open(path, O_RDWR | O_CLOEXEC), error) ||
		       error_prefix(error, "%s: ", path);

	for (unsigned i = 0; i < RENDER_MINORS; i++) {
		char node[32];

		snprintf(node, sizeof(node), DRM_DIR_NAME "/renderD%u", FIRST_RENDER_MINOR + i);
		if (gpu_any_device_open(device, node, error))
			return true;
		if (error->kind != ERROR_INPUT)
			return false;
	}
	return error_set(error, ERROR_UNSUPPORTED,
			 "no asahi render node can be opened; `agxkit sim` provides one");
}

static bool keep_if_known(struct gpu_device *device, struct error *error)
{
	if (gpu_check_known(&device->params, error))
		return true;
	gpu_device_close(device);
	return false;
}

bool gpu_device_from_fd(struct gpu_device *device, int fd, struct error *error)
{
	return gpu_any_device_from_fd(device, fd, error) && keep_if_known(device, error);
}

bool gpu_device_open(struct gpu_device *device, const char *path, struct error *error)
{
	return gpu_any_device_open(device, path, error) && keep_if_known(device, error);
}

void gpu_device_close(struct gpu_device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
}

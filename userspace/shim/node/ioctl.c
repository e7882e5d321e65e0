// SPDX-License-Identifier: MIT
/* Dispatches the render node's ioctls, and answers those that only describe the device. */
#include "shim/node/ioctl.h"

#include "shared/vagx_chip.h"
#include "shared/vagx_validate.h"
#include "shim/memory/dirty.h"
#include "shim/renderer.h"

static int copy_field(char *to, __kernel_size_t *length, const char *text)
{
	size_t room = *length;

	*length = strlen(text);
	return to ? user_write((uintptr_t)to, text, MIN(room, *length)) : 0;
}

int ioctl_version(struct file *file UNUSED, struct drm_version *args)
{
	args->version_major = args->version_minor = args->version_patchlevel = 0;
	return copy_field(args->name, &args->name_len, VAGX_DRM_NAME) ?:
		       copy_field(args->date, &args->date_len, "0")   ?:
		       copy_field(args->desc, &args->desc_len, VAGX_DRM_DESC);
}

int ioctl_get_cap(struct file *file UNUSED, struct drm_get_cap *args)
{
	switch (args->capability) {
	case DRM_CAP_PRIME:
		args->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
		return 0;
	case DRM_CAP_TIMESTAMP_MONOTONIC:
	case DRM_CAP_SYNCOBJ:
	case DRM_CAP_SYNCOBJ_TIMELINE:
		args->value = 1;
		return 0;
	default:
		args->value = 0;
		return -EOPNOTSUPP;
	}
}

/* Only debugfs and fdinfo would show the name, so it is not kept. */
int ioctl_set_client_name(struct file *file UNUSED, struct drm_set_client_name *args)
{
	unsigned char name[DRM_CLIENT_NAME_MAX_LEN];
	int err = args->name_len > sizeof(name) ? -EINVAL :
						  user_read(name, args->name, args->name_len);

	for (size_t i = 0; !err && i < args->name_len; i++)
		err = name[i] > ' ' && name[i] <= '~' ? 0 : -EINVAL;
	return err;
}

int ioctl_get_params(struct file *file UNUSED, struct drm_asahi_get_params *args)
{
	struct drm_asahi_params_global params;

	vagx_fill_params(&params, sim_settings_chip(&process.settings),
			 process.settings.soft_faults);
	return vagx_check_get_params(args) ?:
		       user_write(args->pointer, &params, MIN(args->size, sizeof(params)));
}

int ioctl_get_time(struct file *file UNUSED, struct drm_asahi_get_time *args)
{
	int err = vagx_check_get_time(args);

	if (!err)
		args->gpu_timestamp = clock_now_ns();
	return err;
}

#define THUNK(request, name, type)                                                                 \
	static int thunk_##name(struct file *file, void *args)                                     \
	{                                                                                          \
		return ioctl_##name(file, args);                                                   \
	}
IOCTLS(THUNK)

#define ENTRY(request, name, type)                                                                 \
	[_IOC_NR(DRM_IOCTL_##request)] = { DRM_IOCTL_##request, thunk_##name },

static const struct {
	unsigned request;
	int (*handler)(struct file *file, void *args);
} table[_IOC_NRMASK + 1] = { IOCTLS(ENTRY) };

/* As in the DRM core, the number alone picks the handler, and a short struct is zero-extended. */
int file_ioctl(struct file *file, unsigned request, uint64_t user_args)
{
	unsigned number = _IOC_NR(request);
	unsigned direction = _IOC_DIR(request & table[number].request);
	size_t size_B = _IOC_SIZE(request);

	if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
		return -ENOTTY;
	if (request == DIRTY_IOCTL)
		return dirty_ioctl(file, user_args);

	/* The rest of the core's ioctls are for the primary node. */
	if (!table[number].handler)
		return number >= DRM_COMMAND_BASE && number < DRM_COMMAND_END ? -EINVAL : -EACCES;

	void *args = xcalloc(1, MAX(size_B, _IOC_SIZE(table[number].request)));
	int err = direction & _IOC_WRITE ? user_read(args, user_args, size_B) : 0;

	if (!err) {
		err = table[number].handler(file, args);
		renderer_note_ioctl(table[number].request);
		if (direction & _IOC_READ)
			err = user_write(user_args, args, size_B) ?: err;
	}
	free(args);
	return err;
}

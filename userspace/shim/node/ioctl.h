/* SPDX-License-Identifier: MIT */
/* The render node's ioctls. Each handler gets a private copy of its arguments. */
#pragma once

#include <drm/asahi_drm.h>

#include "shim/node/file.h"

/* X(request, less DRM_IOCTL_; handler, less ioctl_; argument struct, less drm_) */
#define IOCTLS(X)                                                                                  \
	X(VERSION, version, version)                                                               \
	X(GET_CAP, get_cap, get_cap)                                                               \
	X(SET_CLIENT_NAME, set_client_name, set_client_name)                                       \
	X(GEM_CLOSE, gem_close, gem_close)                                                         \
	X(PRIME_HANDLE_TO_FD, prime_export, prime_handle)                                          \
	X(PRIME_FD_TO_HANDLE, prime_import, prime_handle)                                          \
	X(SYNCOBJ_CREATE, syncobj_create, syncobj_create)                                          \
	X(SYNCOBJ_DESTROY, syncobj_destroy, syncobj_destroy)                                       \
	X(SYNCOBJ_HANDLE_TO_FD, syncobj_export, syncobj_handle)                                    \
	X(SYNCOBJ_FD_TO_HANDLE, syncobj_import, syncobj_handle)                                    \
	X(SYNCOBJ_WAIT, syncobj_wait, syncobj_wait)                                                \
	X(SYNCOBJ_RESET, syncobj_reset, syncobj_array)                                             \
	X(SYNCOBJ_SIGNAL, syncobj_signal, syncobj_array)                                           \
	X(SYNCOBJ_TIMELINE_WAIT, syncobj_timeline_wait, syncobj_timeline_wait)                     \
	X(SYNCOBJ_QUERY, syncobj_query, syncobj_timeline_array)                                    \
	X(SYNCOBJ_TRANSFER, syncobj_transfer, syncobj_transfer)                                    \
	X(SYNCOBJ_TIMELINE_SIGNAL, syncobj_timeline_signal, syncobj_timeline_array)                \
	X(SYNCOBJ_EVENTFD, syncobj_eventfd, syncobj_eventfd)                                       \
	X(ASAHI_GET_PARAMS, get_params, asahi_get_params)                                          \
	X(ASAHI_GET_TIME, get_time, asahi_get_time)                                                \
	X(ASAHI_VM_CREATE, vm_create, asahi_vm_create)                                             \
	X(ASAHI_VM_DESTROY, vm_destroy, asahi_vm_destroy)                                          \
	X(ASAHI_VM_BIND, vm_bind, asahi_vm_bind)                                                   \
	X(ASAHI_GEM_CREATE, gem_create, asahi_gem_create)                                          \
	X(ASAHI_GEM_MMAP_OFFSET, gem_mmap_offset, asahi_gem_mmap_offset)                           \
	X(ASAHI_GEM_BIND_OBJECT, gem_bind_object, asahi_gem_bind_object)                           \
	X(ASAHI_QUEUE_CREATE, queue_create, asahi_queue_create)                                    \
	X(ASAHI_QUEUE_DESTROY, queue_destroy, asahi_queue_destroy)                                 \
	X(ASAHI_SUBMIT, submit, asahi_submit)

#define DECLARE(request, name, type) int ioctl_##name(struct file *file, struct drm_##type *args);
IOCTLS(DECLARE)
#undef DECLARE

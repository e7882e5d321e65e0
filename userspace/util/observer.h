/* SPDX-License-Identifier: MIT */
/*
 * The tracer, replay and `agxkit ioctl` look at fences and buffers behind their program's back. The
 * shim must not take that for the program's own doing, so they mark such calls in a way that the
 * kernel ignores.
 */
#pragma once

#define OBSERVER_NAME "agxkit-observer" /* as sync_file_info.name */
#define OBSERVER_INDEX 0xa6c0b5e0u      /* as drm_syncobj_wait.first_signaled */
#define OBSERVER_MAP MAP_DENYWRITE      /* among the flags of mmap() */

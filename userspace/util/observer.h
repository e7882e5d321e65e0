/* SPDX-License-Identifier: MIT */
/*
 * The tracer and `agxkit ioctl` look at fences behind their program's back. The shim must not take
 * that for the program's own knowledge, so they mark such calls in a field that is only an output,
 * which the kernel ignores.
 */
#pragma once

#define OBSERVER_NAME "agxkit-observer" /* as sync_file_info.name: the fault stays unread */
#define OBSERVER_FD (-0x0b5e) /* as drm_syncobj_handle.fd: the export orders no commands */

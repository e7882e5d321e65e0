/* SPDX-License-Identifier: MIT */
/* Keeps the processes of a run away from real GPUs. */
#pragma once

#include "util/error.h"

/*
 * From here on the kernel fails every DRM ioctl of this process and its descendants with ENOTTY.
 * False if that cannot be arranged on a machine that has a DRM device.
 */
bool guard_raise(struct error *error);

/* SPDX-License-Identifier: MIT */
/* Which kernel driver is behind a device node. vagx has asahi's DRM name, so only sysfs can tell.
 */
#pragma once

#include <sys/types.h>

enum node_driver {
	NODE_DRIVER_UNKNOWN,
	NODE_DRIVER_VAGX,
	NODE_DRIVER_OTHER,
};

enum node_driver node_driver(dev_t node);

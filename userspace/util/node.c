// SPDX-License-Identifier: MIT
#include "util/node.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum node_driver node_driver(dev_t node)
{
	char path[64], driver[PATH_MAX] = "";

	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device/driver", major(node), minor(node));
	if (readlink(path, driver, sizeof(driver) - 1) < 0)
		return NODE_DRIVER_UNKNOWN;
	return strcmp(basename(driver), "vagx") ? NODE_DRIVER_OTHER : NODE_DRIVER_VAGX;
}

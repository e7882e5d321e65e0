/* SPDX-License-Identifier: MIT */
/* The monotonic clock, which is also that of DRM's deadlines. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MS_PER_S 1000
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline uint64_t clock_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

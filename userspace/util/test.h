/* SPDX-License-Identifier: MIT */
/* cmocka, with the headers that it expects first, and a seeded generator for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>

#include "util/macros.h"

#include <cmocka.h>

#define TEST(name) static void name(void **state UNUSED)

/* splitmix64 */
static inline uint64_t test_random(uint64_t *seed)
{
	uint64_t z = (*seed += 0x9e3779b97f4a7c15);

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

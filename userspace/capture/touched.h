/* SPDX-License-Identifier: MIT */
/* Which pages of a mapped buffer may hold anything but zeros. */
#pragma once

#include "util/macros.h"

/*
 * Gives a flag for each of `count` pages of 16 KiB; free them. The shim's buffers are `lazy`: a
 * page costs memory once it is read, so those that were never touched are left alone. A kernel's
 * are all there.
 */
bool *touched_pages(const void *map, size_t count, bool lazy);

bool page_is_zero(const void *page);

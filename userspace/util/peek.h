/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* memcpy(), except that it gives false where a system call would fail with EFAULT. */
bool peek(void *to, const void *untrusted, size_t size_B);
bool poke(void *untrusted, const void *from, size_t size_B);

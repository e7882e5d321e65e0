/* SPDX-License-Identifier: MIT */
#pragma once

#include "util/error.h"

/* Reads a whole file or pipe of at most limit_B bytes. The result ends in an uncounted NUL. */
char *file_read(const char *path, size_t limit_B, size_t *size_B, struct error *error);

/* Replaces a file atomically. Devices and pipes, such as /dev/stdout, are written in place. */
bool file_replace(const char *path, const void *data, size_t size_B, struct error *error);

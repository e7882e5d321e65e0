/* SPDX-License-Identifier: MIT */
/* Copies of at most a page, of what commands in flight have read. Hold the process's lock. */
#pragma once

#include <stdint.h>

/* Gives NULL once the copies have reached their limit. */
uint8_t *copy_take(const uint8_t *bytes, unsigned size_B);
void copy_free(uint8_t *copy, unsigned size_B);

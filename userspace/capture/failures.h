/* SPDX-License-Identifier: MIT */
/*
 * Tells which failed jobs a program has learned of, on any device. It may read a job's status after
 * any transfers and merges. But a sync file lists its fences with the times at which they
 * signalled, and those tell the jobs apart.
 */
#pragma once

#include "util/alloc.h"

typedef VEC(uint64_t) failure_times;

/* Adds the times of the sync file's failed fences. To the shim, this is not the program's look. */
void failure_times_add(failure_times *times, int sync_file);

/* The list must be sorted before it is searched. */
void failure_times_sort(failure_times *times);
bool failure_times_have(const failure_times *times, uint64_t time_ns);

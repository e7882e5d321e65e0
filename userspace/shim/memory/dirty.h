/* SPDX-License-Identifier: MIT */
/*
 * Tells the tracer and replay which parts of buffers have been written. Until one of them asks,
 * these do nothing. All are called under the process's lock.
 */
#pragma once

#include "shim/memory/memory.h"
#include "util/dirty_ioctl.h"

int dirty_ioctl(struct file *file, uint64_t user_args);

/* A new mapping of ours, which will hold buffers. */
void dirty_note_memory(void *host, size_t size_B);

void dirty_note_buffer(struct buffer *buffer);
void dirty_note_mmap(struct buffer *buffer, void *address, size_t size_B);

/* Before the buffer is exported or freed. */
void dirty_forget_buffer(struct buffer *buffer);

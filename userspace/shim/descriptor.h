/* SPDX-License-Identifier: MIT */
/* The pipes and memfds that stand for the kernel's files. */
#pragma once

#include "sim/session.h"

#define DESCRIPTOR_LIMIT (1 << 20) /* the kernel's default for fs.nr_open */

/* fstat() and close() as the kernel has them, not as we present them to the client. */
int descriptor_stat(int fd, struct stat *info);
void descriptor_close(int fd);

/*
 * For a descriptor that the shim holds on to: gives its new number, out of the way of the client's
 * dup2(). Until descriptor_close(), the client cannot close or replace it.
 */
int descriptor_keep(int fd);
bool descriptor_is_kept(int fd);

/* How many we may keep without starving the client. */
unsigned descriptor_room(void);

/* The first kept descriptor from `first` to `last`, or -1. */
int descriptor_next_kept(unsigned first, unsigned last);

bool descriptor_is(int fd, enum descriptor_kind kind, struct stat *info);

/* Both give the descriptor for the client, or a negative errno. All are close-on-exec. */
int descriptor_create_pipe(enum descriptor_kind kind, int *write_end);
int descriptor_create_memory(enum descriptor_kind kind, uint64_t size_B);

/* Whether one of our memfds was made in another session. */
bool descriptor_is_foreign(int fd);
int descriptor_refuse_foreign(const char *kind);

/* Opens the same pipe or memory again, with its own flags and position. */
int descriptor_reopen(int fd, int flags);

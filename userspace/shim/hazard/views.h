/* SPDX-License-Identifier: MIT */
/* The client's mappings of buffers, and how a touch of their pages is caught. */
#pragma once

#include <sys/queue.h>

#include "util/macros.h"

/* A buffer's. All zeros is an empty list. */
LIST_HEAD(client_views, client_view);

/* These need the process's lock. Offsets count from the start of the buffer. */
void views_add(struct client_views *views, void *address, size_t size_B, int protection);
void views_remove(struct client_views *views);

/* A touch of the pages then goes to cpu_note_touch(), once for each. */
void views_protect(struct client_views *views, uint64_t start_B, uint64_t end_B);

/* Gives whether any page was protected. */
bool views_lift(struct client_views *views);

void views_before_fork(void);
void views_after_fork_in_parent(void);
void views_after_fork_in_child(void);

/*
 * These need no lock, and never allocate. The first comes before the client unmaps, replaces or
 * protects any memory, and the second before it looks at or changes the handler of SIGSEGV.
 */
void views_release(const void *address, size_t size_B);
void views_give_up_signal(void);

/* SPDX-License-Identifier: MIT */
/* Notices writes to shared memory in this process, without changing what any of them does. */
#pragma once

#include "util/macros.h"

enum trap_event {
	TRAP_WRITE, /* has happened, or waits until the callback has disarmed it or returned */
	TRAP_DISCARD,
	TRAP_UNMAP,
	TRAP_MOVE,    /* the range is also, or instead, mapped somewhere else */
	TRAP_FAILURE, /* anything that is covered now may be written unseen */
};

/* It is called under trap_lock(), on any thread. */
typedef void trap_report_fn(enum trap_event event, uintptr_t start, uintptr_t end);

/* Only our own stores touch our mappings, and only TRAP_WRITE is reported of them. */
enum trap_side {
	TRAP_OURS,
	TRAP_CLIENT,
	TRAP_SIDES,
};

/* For the sides up to `last`. False if the kernel cannot do it. A forked child must start again. */
bool trap_start(enum trap_side last, trap_report_fn *report);

/* If not, a write is reported only by trap_poll(), which also arms its page again. */
bool trap_holds_writers(enum trap_side side);

/* Whoever holds this must not write, unmap or move what is covered. */
void trap_lock(void);
void trap_unlock(void);

/* For a whole mapping, since covering a part would split it. */
bool trap_cover(enum trap_side side, void *start, size_t size_B);

/* Gives an errno or 0. After EAGAIN, unlock and try again: an event is waiting. */
int trap_arm(enum trap_side side, uintptr_t start, size_t size_B, bool armed);

/* Reports all that has happened on the sides up to `last`. It takes the lock itself. */
void trap_poll(enum trap_side last);

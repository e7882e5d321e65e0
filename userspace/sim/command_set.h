/* SPDX-License-Identifier: MIT */
/*
 * A set of a session's commands, which are numbered as they are submitted. It tells apart only the
 * 64 before its end. All older ones count as members, so they are taken to have ended.
 */
#pragma once

#include "util/macros.h"

#define COMMAND_WINDOW 64

/* All zeros is the empty set. */
struct command_set {
	uint64_t end;
	uint64_t absent; /* bit i is set if command end - 1 - i is no member */
};

/* Those of the window before `end` that are absent, if `end` is not before the set's own. */
static inline uint64_t command_set_absent(struct command_set set, uint64_t end)
{
	return end - set.end >= COMMAND_WINDOW ?
		       UINT64_MAX :
		       set.absent << (end - set.end) | BIT_MASK(end - set.end);
}

static inline struct command_set command_set_of(uint64_t number)
{
	return (struct command_set){ number + 1, BIT_MASK(number + 1) & ~BIT(0) };
}

static inline struct command_set command_set_union(struct command_set a, struct command_set b)
{
	uint64_t end = MAX(a.end, b.end);

	return (struct command_set){ end, command_set_absent(a, end) & command_set_absent(b, end) };
}

static inline bool command_set_has(struct command_set set, uint64_t number)
{
	uint64_t age = set.end - 1 - number;

	return number < set.end && (age >= COMMAND_WINDOW || !(set.absent >> age & 1));
}

/* Of the `count` commands before `b` ends or `a` does, whether `a` has one that `b` lacks. */
static inline bool command_set_exceeds(struct command_set a, struct command_set b, unsigned count)
{
	uint64_t end = MAX(a.end, b.end);

	return ~command_set_absent(a, end) & command_set_absent(b, end) & BIT_MASK(count);
}

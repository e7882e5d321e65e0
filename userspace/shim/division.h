/* SPDX-License-Identifier: MIT */
/* Gives the integer divisions in Mesa's code the results that they have on a Mac. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#ifdef __x86_64__
/* Call it once a library of Mesa's has been loaded. */
void division_watch(void);

/* While the first is true, the second stands in for sigaction() on that signal. */
bool division_has_signal(int number);
int division_set_action(const struct sigaction *action, struct sigaction *old);
#else
static inline void division_watch(void)
{
}

static inline bool division_has_signal(int number __attribute__((unused)))
{
	return false;
}

#define division_set_action(action, old) (-1)
#endif

/* SPDX-License-Identifier: MIT */
/* Gives the integer divisions in Mesa's code the results that they have on a Mac. */
#pragma once

#ifdef __x86_64__
/* Call it once a library of Mesa's has been loaded. */
void division_watch(void);
#else
static inline void division_watch(void)
{
}
#endif

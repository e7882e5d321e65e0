/* SPDX-License-Identifier: MIT */
/* How a test that breaks one of the model's rules on purpose says so. Hardware ignores it. */
#pragma once

#include <stdlib.h>

/*
 * The shim reads this as each command starts, and as it finds a breach in an ioctl. vagx's daemon
 * sees only the value that the submitting process started with.
 */
#define ENV_WAIVE "AGXKIT_WAIVE"

/* Waives these rules, with commas between them, until the next call. "" waives none. */
static inline void sim_waive(const char *names)
{
	setenv(ENV_WAIVE, names, 1);
}

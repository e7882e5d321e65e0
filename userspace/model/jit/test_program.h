/* SPDX-License-Identifier: MIT */
/* Random shaders that end, for the differential test and its fuzzer. */
#pragma once

#include "model/jit/test_launch.h"

/* Every choice is made by the next bytes, or by zeros after the last. */
struct choices {
	const uint8_t *next, *end;
};

/* Gives a number below `count`, which is at most 65536. */
unsigned choose(struct choices *choices, unsigned count);

/*
 * Gives assembly to free(), and sets the launch's number of registers. It tries instructions on
 * `rig`, to leave out most that only fault.
 */
char *random_program(struct choices *choices, struct launch *launch, struct rig *rig);

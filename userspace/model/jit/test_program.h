/* SPDX-License-Identifier: MIT */
/* Random compute programs that end, for the differential test and its fuzzer. */
#pragma once

#include "model/test_rig.h"

#define PROGRAM_HALVES 32   /* of registers */
#define PROGRAM_UNIFORMS 32 /* halves: du0 is the inputs' address, and du2 the outputs' */
#define PROGRAM_THREADS 128
#define PROGRAM_WORDS 4096 /* of inputs, and of outputs */

/* Every choice is made by the next bytes, or by zeros after the last. */
struct choices {
	const uint8_t *next, *end;
};

/* Gives a number below `count`, which is at most 65536. */
unsigned choose(struct choices *choices, unsigned count);

/* Often a float or an integer at which something changes. */
uint32_t random_word(uint64_t bits);

/* Gives assembly to free(). It tries instructions on `rig`, to leave out most that only fault. */
char *random_program(struct choices *choices, struct rig *rig);

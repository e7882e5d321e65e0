/* SPDX-License-Identifier: MIT */
/* Two models that are given the same programs: one interprets them, and one compiles them. */
#pragma once

#include "jit/jit_program.h"
#include "model/jit/test_program.h"

struct pair {
	struct side {
		struct observer observer;
		struct rig *rig;
		uint64_t events;  /* a hash of all that were seen */
		unsigned watched; /* every so-manyth instruction is, unless this is 0 */
		const struct program *program;
		atomic_bool cancel; /* no random program loops for long, unless it is miscompiled */
	} interpreted, compiled;
	struct rig *scratch;
};

struct pair *pair_create(void);
void pair_destroy(struct pair *pair);

/*
 * Runs the program that the bytes choose. If the two differ in anything, it prints the program and
 * the difference, and gives false.
 */
bool pair_agrees(struct pair *pair, const uint8_t *bytes, size_t size_B);

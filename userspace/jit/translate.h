/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdio.h>

#include "jit/evaluate.h"

struct source {
	const struct jit_layout *layout;
	const struct jit_step *steps;
	const uint8_t *insns;
	size_t count;
};

/*
 * Adds a program's function to the module, and gives how many steps it leaves to their handlers.
 * The reasons go to `log`, unless it is NULL.
 */
unsigned translate(const struct build *b, struct evaluator *evaluator, const struct source *source,
		   FILE *log);

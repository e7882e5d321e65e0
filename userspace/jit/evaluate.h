/* SPDX-License-Identifier: MIT */
/* Turns one instruction's handler into vector code, by running it on values that stand for lanes.
 */
#pragma once

#include "jit/registers.h"

struct evaluator;

/* `handlers` is the model's bitcode. */
struct evaluator *evaluator_create(LLVMModuleRef handlers, const struct jit_layout *layout);

/*
 * Builds the code of a struct insn. If it cannot, it changes no register, and gives the reason.
 * What it has built by then has no effect.
 */
const char *evaluate_insn(struct evaluator *e, struct registers *registers, const void *insn);

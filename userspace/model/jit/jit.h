/* SPDX-License-Identifier: MIT */
/* Decides which programs to compile, and keeps their code. See docs/jit.md. */
#pragma once

#include "model/core/program.h"

struct jit;

struct jit *jit_create(const char *compiler, bool always);
void jit_destroy(struct jit *jit);

/* The memory that its code takes. It and the next take NULL too. */
size_t jit_size_B(const struct jit *jit);

/* Frees the code. Only between jobs, when no program is left that has any. */
void jit_clear(struct jit *jit);

/* Before a wave runs a program that has no `native` code: gives it, if that has now come. */
native_fn *jit_find(struct worker *worker, const struct program *program);

/* After the interpreter has run so many of its instructions. */
void jit_warm(struct jit *jit, const struct program *program, uint64_t instructions);

/* For tests: how many of a compiled program's instructions are calls of their handlers. */
unsigned jit_call_count(const struct program *program);

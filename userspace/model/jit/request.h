/* SPDX-License-Identifier: MIT */
/* What the model sends to agxkit-jit. See protocol.h. */
#pragma once

#include "model/core/program.h"
#include "model/jit/protocol.h"

/* The greeting, and the bitcode that follows it. */
struct jit_greeting request_greeting(const void **bitcode);

/* Gives bytes to free(). They are the same for the same code at any address. */
void *request_for(const struct program *program, size_t *size_B);

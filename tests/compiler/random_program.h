/* SPDX-License-Identifier: MIT */
#pragma once

#include "compiler/ir.h"

/* Each thread reads and writes only its own record, at u0 + its global ID * RECORD_B. */
#define RECORD_B 256

/* A terminating program with a defined result, which keeps about `variables` values live. */
struct ir_shader *random_program(uint64_t seed, unsigned variables);

/* Runs one thread of it, with no pass applied. `memory` stands for address 0. */
void interpret(struct ir_shader *shader, uint32_t thread, uint8_t *memory);

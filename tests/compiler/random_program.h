/* SPDX-License-Identifier: MIT */
#pragma once

#include "compiler/ir.h"

/* Each thread reads and writes only its own record, at u0 + its global ID * RECORD_B. */
#define RECORD_B 256

/* The 64-bit uniform registers that follow that address, and what each must hold. */
#define UNIFORM_INPUTS 8
#define UNIFORM_INPUT(i) (UINT64_C(0x9e3779b97f4a7c15) * ((i) + 1) >> (i) % 3 * 29)

/* A terminating program with a defined result, which keeps about `variables` values live. */
struct ir_shader *random_program(uint64_t seed, unsigned variables);

/* Runs one thread of it, with no pass applied. `memory` stands for address 0. */
void interpret(struct ir_shader *shader, uint32_t thread, uint8_t *memory);

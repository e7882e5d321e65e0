/* SPDX-License-Identifier: MIT */
/*
 * Finds constructs around an instruction in time that is logarithmic in the depth. A walk through
 * the parents would not do: a switch whose cases fall through has a BLOCK around it for each.
 *
 * It holds for the instructions as of the last ir_number(). An END counts as inside its construct.
 */
#pragma once

#include "compiler/ir.h"

struct ir_nesting;

/* `count` is what ir_number() gave. With `loops_only`, no other construct counts. free() it. */
struct ir_nesting *ir_nesting_create(struct ir_shader *shader, uint32_t count, bool loops_only);

/* The outermost construct that is around `instr` but not around `other`, or NULL. */
struct ir_instr *ir_outermost_apart(const struct ir_nesting *nesting, const struct ir_instr *instr,
				    const struct ir_instr *other);

/* The innermost construct that is around both, or NULL. */
struct ir_instr *ir_innermost_shared(const struct ir_nesting *nesting, const struct ir_instr *instr,
				     const struct ir_instr *other);

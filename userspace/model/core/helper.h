/* SPDX-License-Identifier: MIT */
/* The helper program, which a core asks for each SIMD group's stack. */
#pragma once

#include "model/core/wave.h"

/*
 * Has each of the command's helper programs hand out all its stacks on every core, and take them
 * back. Gives EVENT_HELPER for each stage that has one.
 */
void helpers_run(struct worker *worker);

exec_fn exec_doorbell, exec_jmp_doorbell, exec_stack_mapping;
uint32_t helper_special_register(struct wave *wave, enum isa_sr sr);

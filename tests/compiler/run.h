/* SPDX-License-Identifier: MIT */
#pragma once

#include "compiler/compiler.h"
#include "compiler/kernel.h"
#include "model/test_rig.h"

/* One workgroup on the model. The kernel's only argument is the address of rig->data. */
void run_kernel(struct rig *rig, const struct compiled_kernel *kernel, unsigned threads);

/* The same with more uniform registers after that address, and any preshader and constants. */
void run_binary(struct rig *rig, const char *name, const struct compiler_binary *binary,
		const uint64_t *uniforms, unsigned uniform_count, unsigned threads);

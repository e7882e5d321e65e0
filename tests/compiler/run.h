/* SPDX-License-Identifier: MIT */
#pragma once

#include "compiler/kernel.h"
#include "model/test_rig.h"

/* One workgroup on the model. The kernel's only argument is the address of rig->data. */
void run_kernel(struct rig *rig, const struct compiled_kernel *kernel, unsigned threads);

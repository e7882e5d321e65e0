// SPDX-License-Identifier: MIT
/*
 * The handlers that agxkit-jit may turn into vector code. clang makes this file into bitcode, which
 * the model carries. An instruction whose handler is in no file here is compiled as a call of it.
 */
#define LANES_AT_ONCE

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "model/core/exec.c"
#include "model/core/exec_float.c"
#include "model/core/exec_flow.c"
#include "model/core/exec_int.c"
#include "model/core/exec_lanes.c"
/* NOLINTEND(bugprone-suspicious-include) */

exec_fn jit_step;

void jit_step(struct wave *wave, const struct insn *insn)
{
	exec_handler(insn)(wave, insn);
}

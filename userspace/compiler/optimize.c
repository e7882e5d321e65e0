/* SPDX-License-Identifier: MIT */
#include "compiler/compiler.h"
#include "compiler/passes.h"

/* The passes settle in a few rounds. The code is right after any number of them. */
#define MAX_ROUNDS 32
#define MAX_UNROLLED_DEPTH 4 /* of loops within loops */

static void simplify(struct ir_shader *shader)
{
	bool changed = true;

	for (unsigned round = 0; changed && round < MAX_ROUNDS; round++) {
		changed = opt_control(shader);
		changed |= lower_private_direct(shader);
		changed |= lower_variables(shader);
		changed |= opt_phis(shader);
		changed |= opt_algebra(shader);
		changed |= opt_cse(shader);
		changed |= opt_dead_code(shader);
		changed |= opt_flatten(shader);
	}
	opt_dead_code(shader);
}

void ir_optimize(struct ir_shader *shader)
{
	simplify(shader);
	/* Before the arrays are placed, since it makes indices constant. */
	for (unsigned depth = 0; depth < MAX_UNROLLED_DEPTH && opt_unroll(shader); depth++)
		simplify(shader);
	if (lower_private(shader))
		simplify(shader);
	opt_sink_inputs(shader);
	ir_gather(shader);
}

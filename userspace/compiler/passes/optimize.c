/* SPDX-License-Identifier: MIT */
#include "compiler/compiler.h"
#include "compiler/passes.h"

/* The passes settle in a few rounds. The code is right after any number of them. */
#define MAX_ROUNDS 32
#define MAX_UNROLLED_DEPTH 4 /* of loops within loops */

/* Most passes find nothing to do, and cost little more than the numbering that they start with. */
struct optimizer {
	struct ir_shader *shader;
	bool numbered;
};

static bool run(struct optimizer *o, bool (*pass)(struct ir_shader *shader))
{
	size_t allocated = o->shader->allocated;

	if (!o->numbered)
		ir_number(o->shader);
	o->shader->just_numbered = true;

	bool changed = pass(o->shader);

	o->shader->just_numbered = false;
	o->numbered = !changed && o->shader->allocated == allocated;
	return changed;
}

static void simplify(struct optimizer *o)
{
	static bool (*const passes[])(struct ir_shader * shader) = {
		opt_control, lower_private_direct, lower_variables, opt_phis, opt_algebra,
		opt_cse,     opt_dead_code,        opt_flatten,
	};
	const unsigned count = ARRAY_SIZE(passes);
	unsigned idle = 0;

	for (unsigned i = 0; idle < count && i < MAX_ROUNDS * count; i++)
		idle = run(o, passes[i % count]) ? 0 : idle + 1;
	if (idle < count)
		run(o, opt_dead_code);
}

void ir_optimize(struct ir_shader *shader)
{
	struct optimizer o = { shader, false };

	simplify(&o);
	/* Before the arrays are placed, since it makes indices constant. */
	for (unsigned depth = 0; depth < MAX_UNROLLED_DEPTH && run(&o, opt_unroll); depth++)
		simplify(&o);
	if (run(&o, lower_private))
		simplify(&o);
	run(&o, opt_sink_inputs);
	ir_gather(shader);
}

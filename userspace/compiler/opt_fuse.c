/* SPDX-License-Identifier: MIT */
/* Fuses a float product into the sum that is its only use. */
#include "compiler/passes.h"

static ir_value fuse(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	if (instr->op != IR_FADD || instr->flags & IR_EXACT)
		return NULL;

	for (unsigned i = 2; i--;) {
		ir_value term = instr->src[i];
		bool negated = term->op == IR_FNEG && term->uses == 1;
		ir_value product = negated ? term->src[0] : term;

		if (product->op != IR_FMUL || product->uses != 1 || product->flags & IR_EXACT ||
		    product->parent != instr->parent)
			continue;
		return ir_ffma(b, negated ? ir_fneg(b, product->src[0]) : product->src[0],
			       product->src[1], instr->src[!i]);
	}
	return NULL;
}

bool opt_fuse(struct ir_shader *shader)
{
	ir_number(shader);
	return ir_lower(shader, fuse, NULL);
}

/* SPDX-License-Identifier: MIT */
/* Fuses a float product into the sums that are its only uses. */
#include "compiler/passes.h"

static ir_value without_sign(ir_value term)
{
	return term->op == IR_FNEG ? term->src[0] : term;
}

static bool may_fuse(const struct ir_instr *instr, enum ir_op op)
{
	return instr->op == op && !(instr->flags & IR_EXACT);
}

/* `sums` is 0 for all but the products that could be fused into every use. */
static ir_value fuse(struct ir_builder *b, struct ir_instr *instr, void *data)
{
	const uint32_t *sums = data;
	uint32_t uses[2];

	if (!may_fuse(instr, IR_FADD))
		return NULL;
	for (unsigned i = 0; i < 2; i++) {
		ir_value term = without_sign(instr->src[i]);

		uses[i] = term->op == IR_FMUL ? sums[term->index] : 0;
	}
	if (!uses[0] && !uses[1])
		return NULL;

	/* Of two products, the one with fewer uses is the likelier to vanish. */
	unsigned chosen = uses[1] && (!uses[0] || uses[1] <= uses[0]);
	ir_value term = instr->src[chosen], product = without_sign(term);

	return ir_ffma(b, term == product ? product->src[0] : ir_fneg(b, product->src[0]),
		       product->src[1], instr->src[!chosen]);
}

bool opt_fuse(struct ir_shader *shader)
{
	uint32_t *sums = xcalloc(ir_number(shader) + 1, sizeof(*sums));

	ir_foreach(instr, shader) {
		sums[instr->index] = may_fuse(instr, IR_FMUL) ? instr->uses : 0;
		ir_foreach_source(src, instr) {
			ir_value term = without_sign(*src);
			bool only_negates = instr->op == IR_FNEG && term == *src;

			/* A product less itself must stay zero. */
			if (!only_negates &&
			    (!may_fuse(instr, IR_FADD) || term->parent != instr->parent ||
			     without_sign(instr->src[0]) == without_sign(instr->src[1])))
				sums[term->index] = 0;
		}
	}

	bool changed = ir_lower(shader, fuse, sums);

	free(sums);
	return changed;
}

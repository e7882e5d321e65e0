/* SPDX-License-Identifier: MIT */
/* Starts a sum of products from the term that is added to it, so that its first product fuses. */
#include "compiler/passes.h"

#define MAX_PRODUCTS 4 /* a row of a matrix */

static bool is_only_for(const struct ir_instr *value, enum ir_op op, const struct ir_instr *sum)
{
	return value->op == op && value->uses == 1 && !(value->flags & IR_EXACT) &&
	       value->parent == sum->parent;
}

/* Gives chain + term, or NULL if the chain does not start with a product. */
static ir_value extend(struct ir_builder *b, const struct ir_instr *sum, ir_value chain,
		       ir_value term, unsigned products)
{
	if (is_only_for(chain, IR_FFMA, sum) && products > 1)
		term = extend(b, sum, chain->src[2], term, products - 1);
	else if (!is_only_for(chain, IR_FMUL, sum))
		return NULL;
	return term ? ir_ffma(b, chain->src[0], chain->src[1], term) : NULL;
}

static ir_value fuse(struct ir_builder *b, struct ir_instr *instr, void *data UNUSED)
{
	if (instr->op != IR_FADD || instr->flags & IR_EXACT)
		return NULL;
	return extend(b, instr, instr->src[0], instr->src[1], MAX_PRODUCTS) ?:
		       extend(b, instr, instr->src[1], instr->src[0], MAX_PRODUCTS);
}

bool opt_fuse_chains(struct ir_shader *shader)
{
	ir_number(shader);
	return ir_lower(shader, fuse, NULL);
}

/* SPDX-License-Identifier: MIT */
/* Each construct has a second, longer link outwards, as in Eugene Myers's random-access stack. */
#include "compiler/nesting.h"

/* One for each instruction, by index. Only a construct has a depth and a jump. */
struct ir_nesting {
	struct ir_instr *around, *jump;
	uint32_t depth;
};

static struct ir_nesting links_of(const struct ir_nesting *nesting, const struct ir_instr *instr)
{
	return instr ? nesting[instr->index] : (struct ir_nesting){};
}

struct ir_nesting *ir_nesting_create(struct ir_shader *shader, uint32_t count, bool loops_only)
{
	struct ir_nesting *nesting = xcalloc(count + 1, sizeof(*nesting));
	struct ir_instr *open = NULL;

	ir_foreach(instr, shader) {
		struct ir_nesting *own = &nesting[instr->index];

		own->around = open;
		if (instr->op == IR_END && instr->target == open)
			open = nesting[open->index].around;
		if (loops_only ? instr->op != IR_LOOP : !ir_is_construct(instr))
			continue;

		struct ir_nesting parent = links_of(nesting, open);
		struct ir_nesting far = links_of(nesting, parent.jump);
		uint32_t farther = links_of(nesting, far.jump).depth;

		/* Two jumps of one length make a longer one. */
		own->jump = parent.depth - far.depth == far.depth - farther && parent.jump ?
				    far.jump :
				    open;
		own->depth = parent.depth + 1;
		open = instr;
	}
	return nesting;
}

static bool is_apart(const struct ir_instr *construct, const struct ir_instr *instr)
{
	return construct &&
	       (instr->index <= construct->index || instr->index > construct->end->index);
}

struct ir_instr *ir_outermost_apart(const struct ir_nesting *nesting, const struct ir_instr *instr,
				    const struct ir_instr *other)
{
	struct ir_instr *found = NULL;

	for (const struct ir_nesting *at = &nesting[instr->index]; is_apart(at->around, other);
	     at = &nesting[found->index])
		found = is_apart(at->jump, other) ? at->jump : at->around;
	return found;
}

struct ir_instr *ir_innermost_shared(const struct ir_nesting *nesting, const struct ir_instr *instr,
				     const struct ir_instr *other)
{
	return nesting[(ir_outermost_apart(nesting, instr, other) ?: instr)->index].around;
}

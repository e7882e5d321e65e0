// SPDX-License-Identifier: MIT
/*
 * What a program owes the units around it, which the model runs in order and so never needs. All of
 * it is implied by Mesa's compiler/agx_compile.c.
 *
 * - Fragments of one pixel run at the same time. A pixel_wait holds one back until the earlier ones
 *   have run their tests or used the tile buffer. A background program has none before it.
 * - A vertex shader tells the tiler that its outputs are complete, once, after all of them.
 * - Helper lanes are needed for as long as any lane looks at its quad.
 */
#include "observers/check/shader/proof.h"

static void need_pixel_wait(struct step *step, unsigned bits, const char *action)
{
	if (step->facts.group.unwaited & bits)
		step_breach(step, RULE_MISSING_PIXEL_WAIT, NULL,
			    "it %s with no `pixel_wait %#x` before it on every path", action, bits);
}

/* A sample_mask that only kills needs no wait. With a register, that shows only as it runs. */
static void step_tests(struct step *step)
{
	const struct isa_instr *isa = &step->insn->isa;

	if (isa->op == ISA_OP_ZS_EMIT || (isa->src[1].file == ISA_IMM && isa->src[1].value))
		need_pixel_wait(step, WAIT_TO_TEST, "runs the depth and stencil tests");
	else if (step->facts.group.unwaited & WAIT_TO_TEST)
		insn_watch(step->insn, MARK_UNWAITED_TEST);
}

static bool needs_helpers(const struct isa_instr *isa)
{
	switch (isa->op) {
	case ISA_OP_DFDX:
	case ISA_OP_DFDY:
		return true;
	case ISA_OP_SHUFFLE:
	case ISA_OP_REDUCE:
	case ISA_OP_SCAN:
	case ISA_OP_ICMP_BALLOT:
	case ISA_OP_FCMP_BALLOT:
		return !isa->simd;
	case ISA_OP_TEXTURE_SAMPLE:
		return isa->gather == ISA_GATHER_NONE && isa->lod != ISA_LOD_LEVEL &&
		       isa->lod != ISA_LOD_LEVEL_UNIFORM && isa->lod != ISA_LOD_GRADIENT &&
		       isa->lod != ISA_LOD_GRADIENT_MIN;
	default:
		return false;
	}
}

static void step_fragment(struct step *step)
{
	const struct isa_instr *isa = &step->insn->isa;
	struct group_facts *group = &step->facts.group;

	if (group->helpers_killed && needs_helpers(isa))
		step_breach(
			step, RULE_HELPERS_KILLED, step_find_earlier(step, last, last->isa.kill),
			"a derivative or quad operation after the kill bit ended the helper lanes");
	group->helpers_killed |= isa->kill;

	if (isa->op == ISA_OP_PIXEL_WAIT)
		group->unwaited &= ~isa->src[0].value;
	else if (isa->op == ISA_OP_LD_TILE)
		need_pixel_wait(step, WAIT_TO_LOAD, "reads the tile buffer");
	else if (isa->op == ISA_OP_ST_TILE)
		need_pixel_wait(step, WAIT_TO_STORE, "writes the tile buffer");
	else if (isa->op == ISA_OP_SAMPLE_MASK || isa->op == ISA_OP_ZS_EMIT)
		step_tests(step);
}

static bool ends_outputs(const struct insn *insn)
{
	return insn->isa.op == ISA_OP_NO_VAR || insn->isa.last;
}

static void step_vertex(struct step *step)
{
	enum isa_op op = step->insn->isa.op;
	struct group_facts *group = &step->facts.group;

	if (group->outputs_ended && (op == ISA_OP_ST_VAR || op == ISA_OP_NO_VAR))
		step_breach(step, RULE_VERTEX_OUTPUTS_END,
			    step_find_earlier(step, end, ends_outputs(end)),
			    "the vertex's outputs have already been ended");
	if (group->outputs_open && step->is_last)
		step_breach(step, RULE_VERTEX_OUTPUTS_END, NULL,
			    "the vertex shader can stop with no `st_var last=1` and no `no_var`");
	if (ends_outputs(step->insn)) {
		group->outputs_open = false;
		group->outputs_ended = true;
	}
}

static bool is_packed(enum isa_format format)
{
	return format == ISA_FORMAT_RGB10A2 || format >= ISA_FORMAT_RG11B10F;
}

static bool pairs_overlap(const struct isa_operand *a, const struct isa_operand *b)
{
	return b->file == ISA_REG && a->value < b->value + (2 << b->size) &&
	       b->value < a->value + (2 << a->size);
}

/*
 * Gives what is wrong with an instruction that can be encoded, but that Mesa found not to work. The
 * matrix multiply's limit is measured on an M1.
 */
static const char *find_unsupported(const struct isa_instr *isa)
{
	switch (isa->op) {
	case ISA_OP_ST_TILE:
		if (isa->format == ISA_FORMAT_I32 && isa->src[0].size == ISA_16)
			return "a tile store does not widen 16-bit registers to 32-bit channels";
		if (is_packed(isa->format) && isa->mask != 0xf &&
		    (isa->mask != 0x7 || isa->format == ISA_FORMAT_RGB10A2))
			return "a tile store cannot mask the channels of a packed format";
		if (isa->explicit != (isa->src[2].file == ISA_REG))
			return "a tile store has coordinates if and only if it is explicit";
		return NULL;
	case ISA_OP_TEXTURE_SAMPLE:
		if ((isa->dim == ISA_DIM_CUBE || isa->dim == ISA_DIM_CUBE_ARRAY) &&
		    (isa->lod == ISA_LOD_GRADIENT || isa->lod == ISA_LOD_GRADIENT_MIN))
			return "a cube cannot be sampled with gradients";
		return isa->gather && isa->mask != 0xf ? "a gather cannot mask its result" : NULL;
	case ISA_OP_IMAGE_STORE:
		return dim_is_multisampled(isa->dim) ? "an image store cannot be multisampled" :
						       NULL;
	case ISA_OP_MATRIX_FFMA:
	case ISA_OP_MATRIX_HFMA:
		return pairs_overlap(&isa->dest, &isa->src[0]) ||
				       pairs_overlap(&isa->dest, &isa->src[1]) ?
			       "a matrix multiply cannot write over the matrices that it multiplies" :
			       NULL;
	case ISA_OP_LOCAL_ATOMIC:
		return isa->src[1].file == ISA_UNIFORM ? "a local atomic cannot take a uniform" :
							 NULL;
	case ISA_OP_ICMP_BALLOT:
	case ISA_OP_FCMP_BALLOT:
		return isa->src[0].file == ISA_UNIFORM || isa->src[1].file == ISA_UNIFORM ?
			       "a ballot cannot take a uniform" :
			       NULL;
	default:
		return NULL;
	}
}

void step_stage(struct step *step)
{
	enum model_stage stage = step->proof->stage;
	enum isa_op op = step->insn->isa.op;
	const char *unsupported = find_unsupported(&step->insn->isa);

	if (unsupported)
		step_breach(step, RULE_UNSUPPORTED_OPERAND, NULL, "%s", unsupported);
	if (stage == MODEL_STAGE_PRESHADER && (op == ISA_OP_BARRIER || op == ISA_OP_FENCE))
		step_breach(step, RULE_PRESHADER_BARRIER, NULL, "a preshader has a %s",
			    isa_op_name(op));
	step_effects(step);
	if (stage == MODEL_STAGE_FRAGMENT)
		step_fragment(step);
	else if (stage == MODEL_STAGE_VERTEX)
		step_vertex(step);
}

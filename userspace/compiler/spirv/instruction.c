/* SPDX-License-Identifier: MIT */
/* Hands each instruction to the file that translates its kind. */
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/spirv/reader.h"
#include "compiler/verify/opcodes.h"

static void extended(struct spv_reader *r, const struct spv_instr *in)
{
	switch (spv_id(r, in, 2)->set) {
	case SPV_SET_GLSL:
		spv_glsl_instruction(r, in);
		break;
	case SPV_SET_OPENCL:
		spv_opencl_instruction(r, in);
		break;
	case SPV_SET_NONE:
		spv_invalid(r, "%%%u is not an instruction set", in->words[2]);
	case SPV_SET_IGNORED:
		break;
	}
}

static void geometry(struct spv_reader *r, const struct spv_instr *in)
{
	enum {
		STREAMS = 4
	};
	bool emit = in->op == SpvOpEmitVertex || in->op == SpvOpEmitStreamVertex;
	uint32_t stream = in->count ? spv_constant(r, in, 0) : 0;

	if (r->shader->info.stage != IR_STAGE_GEOMETRY || stream >= STREAMS)
		spv_invalid(r, "there is no stream %u to emit to", stream);
	if (emit)
		spv_store_outputs(r);
	ir_emit(r->b, emit ? IR_EMIT_VERTEX : IR_END_PRIMITIVE, .base = stream);
}

/*
 * Whether a relaxed result says that the operands are relaxed too. It does not for the built-ins
 * with a precision of their own: bitCount() gives a lowp result from a highp argument.
 */
static bool has_one_precision(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpSNegate:
	case SpvOpIAdd:
	case SpvOpISub:
	case SpvOpIMul:
	case SpvOpShiftRightLogical ... SpvOpNot:
		return true;
	case SpvOpExtInst:
		return spv_id(r, in, 2)->set == SPV_SET_GLSL &&
		       (spv_word(r, in, 3) == GLSLstd450SAbs ||
			(in->words[3] >= GLSLstd450UMin && in->words[3] <= GLSLstd450SClamp));
	default:
		return false;
	}
}

static uint8_t precision_flags(struct spv_reader *r, const struct spv_instr *in)
{
	bool arithmetic = in->op == SpvOpExtInst || (in->op >= SpvOpSNegate && in->op <= SpvOpDot);

	if (!arithmetic && !has_one_precision(r, in))
		return 0;

	const struct spv_notes *notes = spv_notes(spv_id(r, in, 1));
	enum ir_scalar scalar = spv_type(r, in, 0)->scalar;

	if (scalar != IR_SCALAR_FLOAT) {
		if (!spv_has(notes, SpvDecorationRelaxedPrecision) || !has_one_precision(r, in))
			return 0;
		return scalar == IR_SCALAR_INT ? IR_SHORT | IR_SIGNED : IR_SHORT;
	}
	if (r->kernel || r->exact)
		return IR_EXACT;
	return spv_has(notes, SpvDecorationRelaxedPrecision) ? IR_RELAXED : 0;
}

/* The verifier cannot tell, since a function may serve several entry points. */
void spv_check_stage(struct spv_reader *r, const struct spv_instr *in)
{
	SpvOp op = spirv_dense_image_op(in->op);
	bool implicit_lod = op >= SpvOpImageSampleImplicitLod && op < SpvOpImageFetch &&
			    (op - SpvOpImageSampleImplicitLod) % 2 == 0;
	bool derives = implicit_lod || (op >= SpvOpDPdx && op <= SpvOpFwidthCoarse);
	bool discards = op == SpvOpKill || op == SpvOpTerminateInvocation ||
			op == SpvOpDemoteToHelperInvocationEXT;
	enum ir_stage stage = r->shader->info.stage;

	if (derives && stage == IR_STAGE_COMPUTE)
		spv_unsupported(r, "derivatives in compute shaders");
	if ((derives || discards) && stage != IR_STAGE_FRAGMENT)
		spv_invalid(r, "only a fragment shader can %s",
			    discards ? "discard" : "take derivatives");
}

void spv_instruction(struct spv_reader *r, const struct spv_instr *in)
{
	spv_check_stage(r, in);
	r->b->flags = precision_flags(r, in);
	switch (in->op) {
	case SpvOpNop:
	case SpvOpLine:
	case SpvOpNoLine:
	case SpvOpLoopMerge:
	case SpvOpSelectionMerge:
	case SpvOpLifetimeStart:
	case SpvOpLifetimeStop:
		break;
	case SpvOpExtInst:
		extended(r, in);
		break;
	case SpvOpEmitVertex ... SpvOpEndPrimitive:
	case SpvOpEmitStreamVertex ... SpvOpEndStreamPrimitive:
		geometry(r, in);
		break;
	case SpvOpDemoteToHelperInvocationEXT:
		ir_emit(r->b, IR_DISCARD);
		break;
	default:
		if (!spv_memory(r, in) && !spv_composite(r, in) && !spv_alu(r, in) &&
		    !spv_image(r, in) && !spv_sync(r, in) && !spv_subgroup(r, in))
			spv_unsupported(r, "%s", grammar_find(&grammar_opcode, in->op)->name);
	}
	r->b->flags = 0;
}

/* SPDX-License-Identifier: MIT */
/* Hands each instruction to the file that translates its kind. */
#include "compiler/spirv/reader.h"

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

static uint8_t precision_flags(struct spv_reader *r, const struct spv_instr *in)
{
	bool arithmetic = in->op == SpvOpExtInst || (in->op >= SpvOpSNegate && in->op <= SpvOpDot);

	if (!arithmetic)
		return 0;

	const struct spv_notes *notes = spv_notes(spv_id(r, in, 1));

	if (spv_type(r, in, 0)->scalar != IR_SCALAR_FLOAT)
		return 0;
	if (r->kernel || spv_has(notes, SpvDecorationNoContraction))
		return IR_EXACT;
	return spv_has(notes, SpvDecorationRelaxedPrecision) ? IR_RELAXED : 0;
}

void spv_instruction(struct spv_reader *r, const struct spv_instr *in)
{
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
			spv_unsupported(r, "SPIR-V opcode %u", in->op);
	}
	r->b->flags = 0;
}

/* SPDX-License-Identifier: MIT */
/* Built-in variables: system values, and the slots of built-in inputs and outputs. */
#include "compiler/spirv/reader.h"

#define MAX_DISTANCES 8

static const struct source {
	SpvBuiltIn builtin;
	enum ir_op op;
	unsigned first, comps;
} sources[] = {
	{ SpvBuiltInVertexId, IR_LOAD_SYSVAL, IR_SYSVAL_VERTEX_ID, 1 },
	{ SpvBuiltInVertexIndex, IR_LOAD_SYSVAL, IR_SYSVAL_VERTEX_ID, 1 },
	{ SpvBuiltInInstanceId, IR_LOAD_SYSVAL, IR_SYSVAL_INSTANCE_ID, 1 },
	{ SpvBuiltInBaseVertex, IR_LOAD_SYSVAL, IR_SYSVAL_BASE_VERTEX, 1 },
	{ SpvBuiltInBaseInstance, IR_LOAD_SYSVAL, IR_SYSVAL_BASE_INSTANCE, 1 },
	{ SpvBuiltInDrawIndex, IR_LOAD_SYSVAL, IR_SYSVAL_DRAW_ID, 1 },
	{ SpvBuiltInPrimitiveId, IR_LOAD_SYSVAL, IR_SYSVAL_PRIMITIVE_ID, 1 },
	{ SpvBuiltInInvocationId, IR_LOAD_SYSVAL, IR_SYSVAL_INVOCATION_ID, 1 },
	{ SpvBuiltInPatchVertices, IR_LOAD_SYSVAL, IR_SYSVAL_PATCH_VERTICES, 1 },
	{ SpvBuiltInTessCoord, IR_LOAD_SYSVAL, IR_SYSVAL_TESS_COORD_X, 3 },
	{ SpvBuiltInFragCoord, IR_LOAD_SYSVAL, IR_SYSVAL_FRAG_COORD_X, 4 },
	{ SpvBuiltInPointCoord, IR_LOAD_SYSVAL, IR_SYSVAL_POINT_COORD_X, 2 },
	{ SpvBuiltInFrontFacing, IR_LOAD_SYSVAL, IR_SYSVAL_FRONT_FACING, 1 },
	{ SpvBuiltInHelperInvocation, IR_LOAD_SYSVAL, IR_SYSVAL_HELPER_INVOCATION, 1 },
	{ SpvBuiltInSampleId, IR_LOAD_SYSVAL, IR_SYSVAL_SAMPLE_ID, 1 },
	{ SpvBuiltInSampleMask, IR_LOAD_SYSVAL, IR_SYSVAL_SAMPLE_MASK, 1 },
	{ SpvBuiltInViewIndex, IR_LOAD_SYSVAL, IR_SYSVAL_VIEW_INDEX, 1 },
	{ SpvBuiltInNumWorkgroups, IR_LOAD_SYSVAL, IR_SYSVAL_WORKGROUP_COUNT_X, 3 },
	{ SpvBuiltInWorkgroupId, IR_SPECIAL_REG, IR_SPECIAL_WORKGROUP_X, 3 },
	{ SpvBuiltInWorkgroupSize, IR_SPECIAL_REG, IR_SPECIAL_WORKGROUP_SIZE_X, 3 },
	{ SpvBuiltInLocalInvocationId, IR_SPECIAL_REG, IR_SPECIAL_LOCAL_X, 3 },
	{ SpvBuiltInLocalInvocationIndex, IR_SPECIAL_REG, IR_SPECIAL_LOCAL_INDEX, 1 },
	{ SpvBuiltInGlobalInvocationId, IR_SPECIAL_REG, IR_SPECIAL_GLOBAL_X, 3 },
	{ SpvBuiltInSubgroupLocalInvocationId, IR_SPECIAL_REG, IR_SPECIAL_LANE, 1 },
	{ SpvBuiltInSubgroupId, IR_SPECIAL_REG, IR_SPECIAL_SIMD_GROUP, 1 },
};

static ir_value component(struct spv_reader *r, SpvBuiltIn builtin, unsigned comp)
{
	struct ir_builder *b = r->b;

	if (builtin == SpvBuiltInInstanceIndex)
		return ir_iadd(b, ir_sysval(b, IR_SYSVAL_INSTANCE_ID),
			       ir_sysval(b, IR_SYSVAL_BASE_INSTANCE));
	if (builtin == SpvBuiltInSamplePosition)
		return ir_float(b, 0.5f);
	if (builtin == SpvBuiltInSubgroupSize || builtin == SpvBuiltInSubgroupMaxSize)
		return ir_uint(b, SPV_SIMD_LANES);
	for (const struct source *s = sources; s < sources + ARRAY_SIZE(sources); s++) {
		if (s->builtin == builtin && comp >= s->comps)
			spv_invalid(r, "built-in %u has the wrong type", builtin);
		if (s->builtin == builtin)
			return ir_emit(b, s->op, .bits = 32, .base = s->first + comp);
	}
	return NULL;
}

bool spv_system_value(struct spv_reader *r, SpvBuiltIn builtin, struct spv_value *value)
{
	for (uint32_t i = 0; i < value->type->scalars; i++) {
		unsigned bits = spv_scalar_bits(value->type, i);
		ir_value word = component(r, builtin, i);

		if (!word)
			return false;
		value->comps[i] =
			bits == 1 ? ir_alu_imm(r->b, IR_INE, word, 0) : ir_u2u(r->b, word, bits);
	}
	return true;
}

static unsigned distance_slot(struct spv_reader *r, struct spv_pointer *p, bool clip)
{
	struct ir_info *info = &r->shader->info;
	const struct spv_type *type = p->type;

	if (type->element && type->element->op == SpvOpTypeArray)
		type = type->element;
	if (type->length > MAX_DISTANCES)
		spv_unsupported(r, "more than %u clip or cull distances", MAX_DISTANCES);
	/* Indexing any member of gl_PerVertex by a variable makes all of them look written. */
	if ((p->space == SPV_INPUT) == (info->stage == IR_STAGE_FRAGMENT) && (clip || r->culls))
		*(clip ? &info->clip_distances : &info->cull_distances) = type->length;
	p->compact = true;
	return clip ? IR_SLOT_CLIP_DISTANCE : IR_SLOT_CULL_DISTANCE;
}

static unsigned builtin_slot(struct spv_reader *r, struct spv_pointer *p,
			     const struct spv_notes *notes)
{
	SpvBuiltIn builtin = notes->values[SpvDecorationBuiltIn];

	switch (builtin) {
	case SpvBuiltInPosition:
		return IR_SLOT_POSITION;
	case SpvBuiltInPointSize:
		return IR_SLOT_POINT_SIZE;
	case SpvBuiltInClipDistance:
	case SpvBuiltInCullDistance:
		return distance_slot(r, p, builtin == SpvBuiltInClipDistance);
	case SpvBuiltInLayer:
	case SpvBuiltInViewportIndex:
		p->interp = IR_INTERP_FLAT;
		return builtin == SpvBuiltInLayer ? IR_SLOT_LAYER : IR_SLOT_VIEWPORT;
	case SpvBuiltInPrimitiveId:
		return IR_SLOT_PRIMITIVE_ID;
	case SpvBuiltInFragDepth:
		return IR_SLOT_FRAG_DEPTH;
	case SpvBuiltInSampleMask:
		return IR_SLOT_SAMPLE_MASK;
	case SpvBuiltInTessLevelOuter:
	case SpvBuiltInTessLevelInner:
		p->patch = p->compact = true;
		return builtin == SpvBuiltInTessLevelOuter ? IR_PATCH_SLOT_OUTER :
							     IR_PATCH_SLOT_INNER;
	default:
		spv_unsupported(r, "the built-in %s",
				grammar_find(&grammar_BuiltIn, builtin)->name);
	}
}

/* Applies what a variable's or member's decorations say about its place. */
void spv_place_io(struct spv_reader *r, struct spv_pointer *p, const struct spv_notes *notes)
{
	if (spv_has(notes, SpvDecorationFlat))
		p->interp = IR_INTERP_FLAT;
	else if (spv_has(notes, SpvDecorationNoPerspective))
		p->interp = IR_INTERP_LINEAR;
	if (notes->values[SpvDecorationIndex])
		spv_unsupported(r, "dual-source blending");

	if (spv_has(notes, SpvDecorationBuiltIn)) {
		p->offset_B = builtin_slot(r, p, notes) * SPV_SLOT_B;
	} else if (spv_has(notes, SpvDecorationLocation)) {
		unsigned first = p->patch ? IR_PATCH_SLOT_USER : IR_SLOT_USER;

		p->offset_B = (first + MIN(notes->values[SpvDecorationLocation], IR_SLOT_COUNT)) *
				      SPV_SLOT_B +
			      notes->values[SpvDecorationComponent] % 4 * SPV_WORD_B;
	}
}

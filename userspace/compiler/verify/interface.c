/* SPDX-License-Identifier: MIT */
/* Entry points: their functions, execution modes, inputs and outputs. */
#include "compiler/verify/verify.h"

/* Execution models, as bits. Those past them are the reader's to refuse. */
enum {
	VS = BIT(SpvExecutionModelVertex),
	TCS = BIT(SpvExecutionModelTessellationControl),
	TES = BIT(SpvExecutionModelTessellationEvaluation),
	GS = BIT(SpvExecutionModelGeometry),
	FS = BIT(SpvExecutionModelFragment),
	CS = BIT(SpvExecutionModelGLCompute),
	KERNEL = BIT(SpvExecutionModelKernel),
	BEFORE_FS = VS | TCS | TES | GS,
	AFTER_VS = TCS | TES | GS,
};

#define ANY_LENGTH UINT32_MAX

static const struct builtin {
	SpvBuiltIn builtin;
	unsigned inputs, outputs;
	SpvOp kind;
	unsigned count;
	uint32_t length; /* 0 unless it is an array */
} builtins[] = {
	{ SpvBuiltInPosition, AFTER_VS, BEFORE_FS, SpvOpTypeFloat, 4, 0 },
	{ SpvBuiltInPointSize, AFTER_VS, BEFORE_FS, SpvOpTypeFloat, 1, 0 },
	{ SpvBuiltInClipDistance, AFTER_VS | FS, BEFORE_FS, SpvOpTypeFloat, 1, ANY_LENGTH },
	{ SpvBuiltInCullDistance, AFTER_VS | FS, BEFORE_FS, SpvOpTypeFloat, 1, ANY_LENGTH },
	{ SpvBuiltInVertexId, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInInstanceId, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInVertexIndex, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInInstanceIndex, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInBaseVertex, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInBaseInstance, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInDrawIndex, VS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInPrimitiveId, AFTER_VS | FS, GS, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInInvocationId, TCS | GS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInLayer, FS, VS | TES | GS, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInViewportIndex, FS, VS | TES | GS, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInViewIndex, BEFORE_FS | FS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInTessLevelOuter, TES, TCS, SpvOpTypeFloat, 1, 4 },
	{ SpvBuiltInTessLevelInner, TES, TCS, SpvOpTypeFloat, 1, 2 },
	{ SpvBuiltInTessCoord, TES, 0, SpvOpTypeFloat, 3, 0 },
	{ SpvBuiltInPatchVertices, TCS | TES, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInFragCoord, FS, 0, SpvOpTypeFloat, 4, 0 },
	{ SpvBuiltInPointCoord, FS, 0, SpvOpTypeFloat, 2, 0 },
	{ SpvBuiltInFrontFacing, FS, 0, SpvOpTypeBool, 1, 0 },
	{ SpvBuiltInSampleId, FS, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInSamplePosition, FS, 0, SpvOpTypeFloat, 2, 0 },
	{ SpvBuiltInSampleMask, FS, FS, SpvOpTypeInt, 1, ANY_LENGTH },
	{ SpvBuiltInFragDepth, 0, FS, SpvOpTypeFloat, 1, 0 },
	{ SpvBuiltInHelperInvocation, FS, 0, SpvOpTypeBool, 1, 0 },
	{ SpvBuiltInNumWorkgroups, CS | KERNEL, 0, SpvOpTypeInt, 3, 0 },
	{ SpvBuiltInWorkgroupSize, CS | KERNEL, 0, SpvOpTypeInt, 3, 0 },
	{ SpvBuiltInWorkgroupId, CS | KERNEL, 0, SpvOpTypeInt, 3, 0 },
	{ SpvBuiltInLocalInvocationId, CS | KERNEL, 0, SpvOpTypeInt, 3, 0 },
	{ SpvBuiltInGlobalInvocationId, CS | KERNEL, 0, SpvOpTypeInt, 3, 0 },
	{ SpvBuiltInLocalInvocationIndex, CS | KERNEL, 0, SpvOpTypeInt, 1, 0 },
	{ SpvBuiltInSubgroupId, CS | KERNEL, 0, SpvOpTypeInt, 1, 0 },
};

static bool has_type(struct verifier *v, const struct builtin *b, uint32_t type)
{
	struct instr array = verify_type(v, type);
	uint64_t length = 0;

	if (b->length && array.op != SpvOpTypeArray)
		return false;
	if (b->length && verify_integer(v, array.words[2], &length) && length > b->length)
		return false;

	struct numbers n = verify_numbers(v, b->length ? array.words[1] : type);

	return n.op == b->kind && n.count == b->count;
}

static void check_builtin(struct verifier *v, SpvBuiltIn builtin, uint32_t type, bool output,
			  bool per_vertex)
{
	const char *name = grammar_find(&grammar_BuiltIn, builtin)->name;
	struct instr outer = verify_type(v, type);

	for (const struct builtin *b = builtins; b < builtins + ARRAY_SIZE(builtins); b++) {
		if (b->builtin != builtin)
			continue;
		require(v, (output ? b->outputs : b->inputs) & BIT(v->in.words[0]),
			"%s is not an %s of this stage", name, output ? "output" : "input");
		if (per_vertex && builtin <= SpvBuiltInCullDistance && outer.op == SpvOpTypeArray)
			type = outer.words[1];
		require(v, has_type(v, b, type), "%s has the wrong type", name);
	}
}

/* Without a place, every variable would share the first. */
static void check_io(struct verifier *v, struct instr variable)
{
	uint32_t id = variable.words[1], type = verify_type(v, variable.words[0]).words[2];
	const struct decoration *builtin = verify_decoration(v, id, WHOLE, SpvDecorationBuiltIn);
	bool placed = verify_decoration(v, id, WHOLE, SpvDecorationLocation);
	bool output = variable.words[2] == SpvStorageClassOutput;
	struct instr one = verify_innermost(v, type);

	if (builtin) {
		check_builtin(v, builtin->value, type, output,
			      BIT(v->in.words[0]) & (output ? TCS : AFTER_VS));
		return;
	}
	require(v, placed || one.op == SpvOpTypeStruct, "%%%u has no Location", id);
	if (placed || v->ids[one.words[0]].seen == v->mark + output)
		return;
	v->ids[one.words[0]].seen = v->mark + output;
	for (uint32_t i = 0; i + 1 < one.count; i++) {
		builtin = verify_decoration(v, one.words[0], i, SpvDecorationBuiltIn);
		if (builtin)
			check_builtin(v, builtin->value, one.words[1 + i], output, false);
		else
			require(v, verify_decoration(v, one.words[0], i, SpvDecorationLocation),
				"member %u of %%%u has no Location", i, id);
	}
}

void verify_entry_point(struct verifier *v)
{
	const struct instr *in = &v->in;
	struct instr function = verify_expect(v, in->words[1], SpvOpFunction);
	struct instr type = verify_type(v, function.words[3]);
	bool known = in->words[0] <= SpvExecutionModelKernel;

	require(v, verify_type(v, type.words[1]).op == SpvOpTypeVoid, "its function has a result");
	require(v, type.count == 2 || in->words[0] == SpvExecutionModelKernel,
		"its function has parameters");
	v->ids[in->words[1]].models |= known ? BIT(in->words[0]) : UINT32_MAX;
	v->mark += 2;
	for (uint32_t i = 3 + strlen((const char *)&in->words[2]) / sizeof(uint32_t); i < in->count;
	     i++) {
		struct instr variable = verify_expect(v, in->words[i], SpvOpVariable);
		SpvStorageClass storage = variable.words[2];

		require(v, storage != SpvStorageClassFunction, "%%%u is not global", in->words[i]);
		if (known && (storage == SpvStorageClassInput || storage == SpvStorageClassOutput))
			check_io(v, variable);
	}
}

static unsigned models_with(SpvExecutionMode mode)
{
	switch (mode) {
	case SpvExecutionModeInvocations:
	case SpvExecutionModeInputPoints ... SpvExecutionModeInputLinesAdjacency:
	case SpvExecutionModeInputTrianglesAdjacency:
	case SpvExecutionModeOutputPoints ... SpvExecutionModeOutputTriangleStrip:
		return GS;
	case SpvExecutionModeSpacingEqual ... SpvExecutionModeVertexOrderCcw:
	case SpvExecutionModePointMode:
	case SpvExecutionModeQuads ... SpvExecutionModeIsolines:
		return TCS | TES;
	case SpvExecutionModeTriangles:
	case SpvExecutionModeOutputVertices:
		return AFTER_VS;
	case SpvExecutionModePixelCenterInteger ... SpvExecutionModeEarlyFragmentTests:
	case SpvExecutionModeDepthReplacing ... SpvExecutionModeDepthUnchanged:
		return FS;
	case SpvExecutionModeLocalSize:
	case SpvExecutionModeLocalSizeId:
		return CS | KERNEL;
	default:
		return UINT32_MAX;
	}
}

/* Groups of modes, of which an entry point may have one each. */
enum {
	SPACING = BIT(0),
	WINDING = BIT(1),
	ORIGIN = BIT(2),
	INPUT = BIT(3),
	OUTPUT = BIT(4),
};

static unsigned group_of(SpvExecutionMode mode)
{
	switch (mode) {
	case SpvExecutionModeSpacingEqual ... SpvExecutionModeSpacingFractionalOdd:
		return SPACING;
	case SpvExecutionModeVertexOrderCw ... SpvExecutionModeVertexOrderCcw:
		return WINDING;
	case SpvExecutionModeOriginUpperLeft ... SpvExecutionModeOriginLowerLeft:
		return ORIGIN;
	case SpvExecutionModeInputPoints ... SpvExecutionModeIsolines:
		return INPUT;
	case SpvExecutionModeOutputPoints ... SpvExecutionModeOutputTriangleStrip:
		return OUTPUT;
	default:
		return 0;
	}
}

void verify_execution_mode(struct verifier *v)
{
	struct definition *entry = &v->ids[v->in.words[0]];
	SpvExecutionMode mode = v->in.words[1];
	const struct grammar_entry *grammar = grammar_find(&grammar_ExecutionMode, mode);
	bool takes_ids = grammar->operand_count && grammar->operands->form == GRAMMAR_ID;

	require(v, entry->models, "%%%u is not an entry point", v->in.words[0]);
	require(v, entry->models & models_with(mode), "this stage has no mode %s", grammar->name);
	require(v, !(entry->mode_groups & group_of(mode)), "%s contradicts another mode",
		grammar->name);
	require(v, takes_ids == (v->in.op == SpvOpExecutionModeId), "%s needs the other opcode",
		grammar->name);
	entry->mode_groups |= group_of(mode);
	for (uint32_t i = 2; takes_ids && i < v->in.count; i++)
		require(v, verify_is_constant(v, v->in.words[i]), "%%%u is not a constant",
			v->in.words[i]);
	if (mode == SpvExecutionModeLocalSizeId) {
		for (uint32_t i = 2; i < v->in.count; i++)
			verify_operand(v, i, SpvOpTypeInt, 1);
	}
}

void verify_required_modes(struct verifier *v)
{
	uint32_t groups = v->ids[v->in.words[1]].mode_groups;

	require(v, v->in.words[0] != SpvExecutionModelFragment || groups & ORIGIN,
		"no mode gives its origin");
	require(v,
		v->in.words[0] != SpvExecutionModelGeometry || (groups & INPUT && groups & OUTPUT),
		"no mode gives its input or output primitive");
}

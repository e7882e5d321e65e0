/* SPDX-License-Identifier: MIT */
/* The three walks through a module, and the order of its sections. */
#include "compiler/verify/verify.h"

#define HEADER_VERSION 1
#define HEADER_BOUND 3
#define NEWEST_VERSION 0x10600
#define MAX_IDS 0x3fffff /* the specification's own limit */

#define foreach_instr(v)                                                                           \
	for (uint32_t at = VERIFY_HEADER_WORDS;                                                    \
	     at < (v)->word_count && ((v)->in = verify_at(v, at), true);                           \
	     at += verify_at(v, at).count + 1)

enum section {
	CAPABILITIES,
	EXTENSIONS,
	IMPORTS,
	MEMORY_MODEL,
	ENTRY_POINTS,
	MODES,
	SOURCES,
	NAMES,
	PROCESSES,
	DECORATIONS,
	DECLARATIONS,
	FUNCTIONS,
};

static void check_header(struct verifier *v, size_t word_count)
{
	require(v, word_count >= VERIFY_HEADER_WORDS && v->words[0] == SpvMagicNumber,
		"it does not start with a little-endian SPIR-V header");
	require(v, word_count <= INT32_MAX, "it is too long");

	uint32_t version = v->words[HEADER_VERSION];

	require(v, !(version & 0xff0000ff) && version >> 16, "%#x is not a version", version);
	if (version > NEWEST_VERSION)
		verify_unsupported(v, "SPIR-V %u.%u", version >> 16, version >> 8 & 0xff);
	require(v, v->words[HEADER_BOUND] <= MAX_IDS, "its ID bound is over %u", MAX_IDS);
	v->word_count = word_count;
	v->id_count = v->words[HEADER_BOUND];
	v->ids = xcalloc(v->id_count + 1, sizeof(*v->ids));
	v->capabilities = xcalloc(grammar_Capability.count, sizeof(*v->capabilities));
}

static bool is_type(const struct grammar_entry *entry)
{
	return !strncmp(entry->name, "OpType", strlen("OpType"));
}

static enum section section_of(const struct grammar_entry *entry, enum section current)
{
	/* clang-format off */
	switch (entry->value) {
	case SpvOpCapability: return CAPABILITIES;
	case SpvOpExtension: return EXTENSIONS;
	case SpvOpExtInstImport: return IMPORTS;
	case SpvOpMemoryModel: return MEMORY_MODEL;
	case SpvOpEntryPoint: return ENTRY_POINTS;
	case SpvOpExecutionMode: case SpvOpExecutionModeId: return MODES;
	case SpvOpSourceContinued ... SpvOpSourceExtension: case SpvOpString: return SOURCES;
	case SpvOpName: case SpvOpMemberName: return NAMES;
	case SpvOpModuleProcessed: return PROCESSES;
	case SpvOpDecorate ... SpvOpGroupMemberDecorate: case SpvOpDecorateId:
	case SpvOpDecorateString: case SpvOpMemberDecorateString: return DECORATIONS;
	case SpvOpConstantTrue ... SpvOpSpecConstantOp: return DECLARATIONS;
	case SpvOpVariable: case SpvOpUndef: case SpvOpLine: case SpvOpNoLine: case SpvOpExtInst:
		return MAX(current, DECLARATIONS);
	default: return is_type(entry) ? DECLARATIONS : FUNCTIONS;
	}
	/* clang-format on */
}

static bool is_terminator(SpvOp op)
{
	return (op >= SpvOpBranch && op <= SpvOpUnreachable) || op == SpvOpTerminateInvocation ||
	       op == SpvOpIgnoreIntersectionKHR || op == SpvOpTerminateRayKHR ||
	       op == SpvOpEmitMeshTasksEXT;
}

/* Follows which function and block the instruction is in. `blocks` counts the function's. */
static void enter(struct verifier *v, uint32_t *blocks)
{
	switch (v->in.op) {
	case SpvOpFunction:
		require(v, !v->function, "the function before it has no end");
		v->function = v->in.words[1];
		*blocks = 0;
		break;
	case SpvOpFunctionParameter:
		require(v, v->function && !*blocks, "it is not at the start of a function");
		break;
	case SpvOpFunctionEnd:
	case SpvOpLabel:
		require(v, v->function, "it is outside any function");
		require(v, !v->block, "the block before it has no end");
		v->block = v->in.op == SpvOpLabel ? ++*blocks : 0;
		break;
	case SpvOpLine:
	case SpvOpNoLine:
	case SpvOpExtInst:
		break;
	default:
		require(v, v->block, "it is outside any block");
	}
}

static void leave(struct verifier *v)
{
	if (is_terminator(v->in.op))
		v->block = 0;
	if (v->in.op == SpvOpFunctionEnd)
		v->function = 0;
}

static void define(struct verifier *v, const struct grammar_entry *entry)
{
	for (unsigned i = 0; i < MIN(entry->operand_count, 2); i++) {
		if (entry->operands[i].form != GRAMMAR_RESULT)
			continue;

		struct definition *d = verify_id(v, v->in.words[i]);

		require(v, !d->position, "%%%u is defined twice", v->in.words[i]);
		d->position = v->in.position;
		d->type = i ? v->in.words[0] : 0;
		d->function = v->in.op == SpvOpFunction ? 0 : v->function;
		d->block = v->block;
		d->align_B = is_type(entry);
	}
}

static void find_definitions(struct verifier *v)
{
	enum section current = CAPABILITIES;
	uint32_t blocks = 0, models = 0;

	foreach_instr(v)
	{
		require(v, v->in.count < v->word_count - at, "its %u words do not fit",
			v->in.count + 1);

		const struct grammar_entry *entry = verify_lookup(v, &grammar_opcode, v->in.op);
		enum section section = section_of(entry, current);

		require(v,
			v->in.count >= entry->operand_count ||
				entry->operands[v->in.count].repeats != GRAMMAR_ONE,
			"it has too few operands");
		require(v, section >= current, "it comes too late in the module");
		current = section;
		models += section == MEMORY_MODEL;
		if (section == CAPABILITIES)
			verify_add_capability(v, v->in.words[0]);
		v->has_extensions |= section == EXTENSIONS;
		if (v->in.op == SpvOpTypeForwardPointer)
			verify_id(v, v->in.words[0])->announced = at;
		if (section == DECORATIONS)
			verify_note_decoration(v);
		if (section == FUNCTIONS)
			enter(v, &blocks);
		define(v, entry);
		leave(v);
	}
	require(v, !v->function, "the module ends inside a function");
	v->in = (struct instr){};
	v->kernel = verify_has_capability(v, SpvCapabilityKernel);
	if (v->kernel && verify_has_capability(v, SpvCapabilityShader))
		verify_unsupported(v, "shaders and kernels in one module");
	require(v, models == 1, "it has %u memory models", models);
}

static void check_instructions(struct verifier *v)
{
	uint32_t blocks = 0;

	foreach_instr(v)
	{
		if (v->function || v->in.op == SpvOpFunction)
			enter(v, &blocks);
		verify_operands(v);

		/* What none of these knows, the reader refuses. */
		(void)(verify_flow(v) || verify_declaration(v) || verify_arithmetic(v) ||
		       verify_composite(v) || verify_memory(v) || verify_image(v));
		leave(v);
	}
}

static void check_outline(struct verifier *v)
{
	verify_decorations(v);
	foreach_instr(v)
	{
		if (v->in.op == SpvOpEntryPoint)
			verify_entry_point(v);
		if (v->in.op == SpvOpExecutionMode || v->in.op == SpvOpExecutionModeId)
			verify_execution_mode(v);
	}
	foreach_instr(v)
	{
		if (v->in.op == SpvOpEntryPoint)
			verify_required_modes(v);
	}
}

static bool check(struct verifier *v, size_t word_count)
{
	if (setjmp(v->failed))
		return false;
	check_header(v, word_count);
	find_definitions(v);
	verify_sort_decorations(v);
	check_instructions(v);
	check_outline(v);
	return true;
}

bool spirv_verify(const uint32_t *words, size_t word_count, struct error *error)
{
	struct verifier v = { .words = words, .error = error };
	bool ok = check(&v, word_count);

	free(v.ids);
	free(v.capabilities);
	vec_free(&v.decorations);
	vec_free(&v.blocks);
	vec_free(&v.edges);
	vec_free(&v.scratch);
	return ok;
}

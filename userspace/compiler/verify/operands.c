/* SPDX-License-Identifier: MIT */
/* Matches an instruction's words with the grammar: counts, enumerants, capabilities and IDs. */
#include "compiler/verify/verify.h"

static void take_all(struct verifier *v, const struct grammar_entry *entry, unsigned skipped,
		     uint32_t *next);

static int compare_value(const void *key, const void *entry)
{
	uint32_t a = *(const uint32_t *)key, b = ((const struct grammar_entry *)entry)->value;

	return (a > b) - (a < b);
}

const struct grammar_entry *grammar_find(const struct grammar_table *table, uint32_t value)
{
	return bsearch(&value, table->entries, table->count, sizeof(*table->entries),
		       compare_value);
}

/* With an extension, what we do not know may only be newer than the headers we were built with. */
const struct grammar_entry *verify_lookup(struct verifier *v, const struct grammar_table *table,
					  uint32_t value)
{
	const struct grammar_entry *entry = grammar_find(table, value);

	if (entry)
		return entry;
	require(v, v->has_extensions || table == &grammar_Capability, "there is no %s %u",
		table->name, value);
	verify_unsupported(v, "SPIR-V's %s %u", table->name, value);
}

static bool *capability_flag(struct verifier *v, uint32_t capability)
{
	return &v->capabilities[verify_lookup(v, &grammar_Capability, capability) -
				grammar_Capability.entries];
}

bool verify_has_capability(struct verifier *v, uint32_t capability)
{
	return *capability_flag(v, capability);
}

void verify_add_capability(struct verifier *v, uint32_t capability)
{
	const struct grammar_entry *entry = verify_lookup(v, &grammar_Capability, capability);

	if (*capability_flag(v, capability))
		return;
	*capability_flag(v, capability) = true;
	for (unsigned i = 0; i < entry->capability_count; i++)
		verify_add_capability(v, entry->capabilities[i]);
}

static void check_enabled(struct verifier *v, const struct grammar_entry *entry)
{
	bool enabled = !entry->capability_count;

	for (unsigned i = 0; i < entry->capability_count; i++)
		enabled |= *capability_flag(v, entry->capabilities[i]);
	require(v, enabled, "%s needs the capability %s", entry->name,
		grammar_find(&grammar_Capability, entry->capabilities[0])->name);
}

static uint32_t take_word(struct verifier *v, uint32_t *next)
{
	require(v, *next < v->in.count, "it has too few operands");
	return v->in.words[(*next)++];
}

static bool may_look_ahead(SpvOp op)
{
	switch (op) {
	case SpvOpName:
	case SpvOpMemberName:
	case SpvOpEntryPoint:
	case SpvOpExecutionMode:
	case SpvOpExecutionModeId:
	case SpvOpDecorate ... SpvOpGroupMemberDecorate:
	case SpvOpDecorateId:
	case SpvOpDecorateString:
	case SpvOpMemberDecorateString:
	case SpvOpTypeForwardPointer:
	case SpvOpPhi:
		return true;
	default:
		return false;
	}
}

static void take_id(struct verifier *v, uint32_t *next)
{
	uint32_t id = take_word(v, next);
	SpvOp source = verify_source(v, id).op;
	const struct definition *d = &v->ids[id];

	if (may_look_ahead(v->in.op) || source == SpvOpFunction)
		return;
	if (d->function && source != SpvOpLabel)
		verify_reaches(v, id, v->block);
	else if (d->function)
		require(v, d->function == v->function, "%%%u is a block of another function", id);
	if (source != SpvOpLabel && (!d->function || d->block == v->block))
		require(v,
			d->position < v->in.position ||
				(d->announced && d->announced < v->in.position &&
				 v->in.op >= SpvOpTypeArray && v->in.op <= SpvOpTypeFunction),
			"%%%u is used before it is defined", id);
}

static void take_ordering(struct verifier *v, bool scope, uint32_t *next)
{
	const uint32_t orders = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
				SpvMemorySemanticsAcquireReleaseMask |
				SpvMemorySemanticsSequentiallyConsistentMask;
	uint64_t value = 0;

	take_id(v, next);

	uint32_t id = v->in.words[*next - 1];

	require(v, verify_operand(v, *next - 1, SpvOpTypeInt, 1).bits == 32,
		"%%%u is not 32 bits wide", id);
	require(v, v->kernel || verify_is_constant(v, id), "%%%u is not a constant", id);
	verify_integer(v, id, &value);
	require(v, scope ? value <= SpvScopeShaderCallKHR : __builtin_popcount(value & orders) <= 1,
		"%%%u is not a %s", id, scope ? "scope" : "memory order");
}

static void take_string(struct verifier *v, uint32_t *next)
{
	const char *text = (const char *)&v->in.words[*next];
	const char *end = memchr(text, 0, (v->in.count - *next) * sizeof(uint32_t));

	require(v, end, "a string has no end");
	*next += (end - text) / sizeof(uint32_t) + 1;
}

static void take_number(struct verifier *v, uint32_t type, uint32_t *next)
{
	struct numbers n = verify_numbers(v, type);

	require(v, n.count == 1 && n.op != SpvOpTypeBool, "%%%u is not a type of number", type);
	take_word(v, next);
	if (n.bits > 32)
		take_word(v, next);
}

static void take_choice(struct verifier *v, const struct grammar_table *table, uint32_t value,
			uint32_t *next)
{
	/* The source language changes nothing, and new ones keep coming. */
	if (table == &grammar_SourceLanguage)
		return;

	const struct grammar_entry *entry = verify_lookup(v, table, value);

	/* gl_PerVertex declares built-ins whether or not the shader has their capabilities. */
	if (table != &grammar_BuiltIn && table != &grammar_Capability)
		check_enabled(v, entry);
	take_all(v, entry, 0, next);
}

static void take_one(struct verifier *v, const struct grammar_operand *operand, uint32_t *next)
{
	switch (operand->form) {
	case GRAMMAR_RESULT_TYPE:
		take_id(v, next);
		verify_type(v, v->in.words[0]);
		break;
	case GRAMMAR_RESULT:
	case GRAMMAR_WORD:
		take_word(v, next);
		break;
	case GRAMMAR_SCOPE:
	case GRAMMAR_SEMANTICS:
		take_ordering(v, operand->form == GRAMMAR_SCOPE, next);
		break;
	case GRAMMAR_STRING:
		take_string(v, next);
		break;
	case GRAMMAR_NUMBER:
		take_number(v, v->in.words[0], next);
		break;
	case GRAMMAR_OPCODE:
		take_all(v, verify_lookup(v, &grammar_opcode, take_word(v, next)), 2, next);
		break;
	case GRAMMAR_CASE:
		take_number(v, verify_type_of(v, 0), next);
		take_id(v, next);
		break;
	case GRAMMAR_ID_AND_WORD:
		take_id(v, next);
		take_word(v, next);
		break;
	case GRAMMAR_TWO_IDS:
		take_id(v, next);
		/* fall through */
	case GRAMMAR_ID:
		take_id(v, next);
		break;
	case GRAMMAR_CHOICE:
		take_choice(v, operand->choices, take_word(v, next), next);
		break;
	case GRAMMAR_MASK:
		foreach_bit(bit, take_word(v, next))
			take_choice(v, operand->choices, BIT(bit), next);
		break;
	}
}

static void take_all(struct verifier *v, const struct grammar_entry *entry, unsigned skipped,
		     uint32_t *next)
{
	require(v, !skipped || entry->value != SpvOpSpecConstantOp, "it holds another");
	for (unsigned i = skipped; i < entry->operand_count; i++) {
		const struct grammar_operand *operand = &entry->operands[i];

		if (operand->repeats == GRAMMAR_ONE || *next < v->in.count)
			take_one(v, operand, next);
		while (operand->repeats == GRAMMAR_ANY && *next < v->in.count)
			take_one(v, operand, next);
	}
}

/* Other sets hold debug information, which is not read, or are refused by the reader. */
static void take_extended(struct verifier *v, const struct grammar_entry *entry, uint32_t *next)
{
	enum {
		SET = 2,
		OWN_OPERANDS = 4
	};
	struct grammar_entry head = *entry;

	head.operand_count = OWN_OPERANDS;
	take_all(v, &head, 0, next);

	const char *set =
		(const char *)&verify_expect(v, v->in.words[SET], SpvOpExtInstImport).words[1];
	const struct grammar_table *table = !strcmp(set, "GLSL.std.450") ? &grammar_glsl :
					    !strcmp(set, "OpenCL.std")   ? &grammar_opencl :
									   NULL;

	if (!table) {
		*next = v->in.count;
		return;
	}
	entry = grammar_find(table, v->in.words[SET + 1]);
	require(v, entry, "%s has no instruction %u", set, v->in.words[SET + 1]);
	require(v, v->block, "%s is outside any block", entry->name);
	check_enabled(v, entry);
	take_all(v, entry, 0, next);
}

void verify_operands(struct verifier *v)
{
	const struct grammar_entry *entry = grammar_find(&grammar_opcode, v->in.op);
	uint32_t next = 0;

	check_enabled(v, entry);
	if (v->in.op == SpvOpExtInst)
		take_extended(v, entry, &next);
	else
		take_all(v, entry, 0, &next);
	require(v, next == v->in.count, "it has too many operands");
}

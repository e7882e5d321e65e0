/* SPDX-License-Identifier: MIT */
/* Decorations: what each may stand on, and those that memory with a layout needs. */
#include "compiler/verify/verify.h"

#define POINTER_B 8
#define MAX_FROM_GROUPS (1u << 22)

void verify_note_decoration(struct verifier *v)
{
	const struct instr *in = &v->in;
	unsigned member = in->op == SpvOpMemberDecorate;

	if (in->op != SpvOpDecorate && !member)
		return;
	require(v, !member || in->words[1] != WHOLE, "there is no such member");
	vec_push(&v->decorations,
		 (struct decoration){
			 in->words[0], member ? in->words[1] : WHOLE, in->words[1 + member],
			 in->count > 2 + member ? in->words[2 + member] : 0, in->position });
}

static int compare(const void *left, const void *right)
{
	const struct decoration *a = left, *b = right;

	if (a->target != b->target)
		return a->target < b->target ? -1 : 1;
	if (a->member != b->member)
		return a->member < b->member ? -1 : 1;
	return (a->kind > b->kind) - (a->kind < b->kind);
}

static void sort(struct verifier *v)
{
	if (v->decorations.count)
		qsort(v->decorations.items, v->decorations.count, sizeof(struct decoration),
		      compare);
}

/* The place of the first decoration, among the first `count`, that is not before `key`. */
static size_t lower_bound(const struct verifier *v, size_t count, const struct decoration *key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (compare(&v->decorations.items[middle], key) < 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void apply_group(struct verifier *v, size_t own_count)
{
	struct decoration key = { .target = v->in.words[0] };

	verify_expect(v, key.target, SpvOpDecorationGroup);
	for (size_t i = lower_bound(v, own_count, &key);
	     i < own_count && v->decorations.items[i].target == key.target; i++) {
		for (unsigned k = 1; k < v->in.count; k++) {
			require(v, v->decorations.count - own_count < MAX_FROM_GROUPS,
				"groups give more than %u decorations", MAX_FROM_GROUPS);
			vec_push(&v->decorations, v->decorations.items[i])->target = v->in.words[k];
		}
	}
}

void verify_sort_decorations(struct verifier *v)
{
	size_t own_count = v->decorations.count;

	sort(v);
	for (uint32_t at = VERIFY_HEADER_WORDS; at < v->word_count; at += v->in.count + 1) {
		v->in = verify_at(v, at);
		if (v->in.op == SpvOpGroupDecorate)
			apply_group(v, own_count);
		if (v->in.op == SpvOpGroupMemberDecorate)
			verify_unsupported(v, "OpGroupMemberDecorate");
	}
	if (v->decorations.count > own_count)
		sort(v);
}

const struct decoration *verify_decoration(struct verifier *v, uint32_t target, uint32_t member,
					   SpvDecoration kind)
{
	struct decoration key = { .target = target, .member = member, .kind = kind };
	size_t i = lower_bound(v, v->decorations.count, &key);

	return i < v->decorations.count && !compare(&v->decorations.items[i], &key) ?
		       &v->decorations.items[i] :
		       NULL;
}

static bool may_decorate(SpvDecoration kind, SpvOp op, bool member)
{
	bool object = op == SpvOpVariable || op == SpvOpFunctionParameter;

	switch (kind) {
	case SpvDecorationSpecId:
		return !member && op >= SpvOpSpecConstantTrue && op <= SpvOpSpecConstant;
	case SpvDecorationBlock:
	case SpvDecorationBufferBlock:
	case SpvDecorationGLSLShared ... SpvDecorationCPacked:
		return !member && op == SpvOpTypeStruct;
	case SpvDecorationRowMajor:
	case SpvDecorationColMajor:
	case SpvDecorationMatrixStride:
		return member;
	case SpvDecorationArrayStride:
		return op == SpvOpTypeArray || op == SpvOpTypeRuntimeArray ||
		       op == SpvOpTypePointer;
	case SpvDecorationBuiltIn:
		return member || op == SpvOpVariable || op == SpvOpConstantComposite ||
		       op == SpvOpSpecConstantComposite;
	case SpvDecorationNoPerspective ... SpvDecorationAliased:
	case SpvDecorationVolatile:
	case SpvDecorationRestrictPointer ... SpvDecorationAliasedPointer:
	case SpvDecorationCoherent ... SpvDecorationNonReadable:
	case SpvDecorationStream ... SpvDecorationComponent:
	case SpvDecorationOffset ... SpvDecorationXfbStride:
		return member || object;
	case SpvDecorationIndex ... SpvDecorationDescriptorSet:
	case SpvDecorationInputAttachmentIndex:
		return op == SpvOpVariable;
	default:
		return true;
	}
}

void verify_decorations(struct verifier *v)
{
	vec_foreach(d, &v->decorations) {
		v->in = verify_at(v, d->position);

		struct instr target = verify_source(v, d->target);
		const char *name = grammar_find(&grammar_Decoration, d->kind)->name;
		bool member = d->member != WHOLE;

		require(v,
			!member || (target.op == SpvOpTypeStruct && d->member < target.count - 1),
			"%%%u has no member %u", d->target, d->member);
		require(v,
			target.op == SpvOpDecorationGroup ||
				may_decorate(d->kind, target.op, member),
			"%%%u cannot be decorated with %s", d->target, name);
		require(v,
			d == v->decorations.items || compare(d - 1, d) || d[-1].value == d->value ||
				d->kind == SpvDecorationFuncParamAttr,
			"%%%u is given two values of %s", d->target, name);
		if (d->kind == SpvDecorationBuiltIn && verify_is_constant(v, d->target)) {
			struct numbers size = verify_numbers(v, target.words[0]);

			require(v,
				d->value == SpvBuiltInWorkgroupSize && size.op == SpvOpTypeInt &&
					size.count == 3,
				"the only constant built-in is a workgroup's three sizes");
		}
		require(v, d->kind != SpvDecorationComponent || d->value < 4,
			"there is no component %u", d->value);
		if (d->kind == SpvDecorationBlock || d->kind == SpvDecorationRowMajor)
			require(v, !verify_decoration(v, d->target, d->member, d->kind + 1),
				"%s contradicts another decoration of %%%u", name, d->target);
	}
}

/* The hardware rounds a misaligned address down, so those count as missing. */
static bool is_aligned(struct verifier *v, uint32_t member, SpvDecoration kind, uint32_t align_B)
{
	const struct decoration *d = verify_decoration(v, v->in.words[0], member, kind);

	return d && d->value % align_B == 0 && (d->value || kind == SpvDecorationOffset);
}

static bool has_matrix_layout(struct verifier *v, uint32_t member, uint32_t align_B)
{
	return is_aligned(v, member, SpvDecorationMatrixStride, align_B) &&
	       (verify_decoration(v, v->in.words[0], member, SpvDecorationRowMajor) ||
		verify_decoration(v, v->in.words[0], member, SpvDecorationColMajor));
}

/* Works out, for the type being declared, what verify_layout() will need to know. */
void verify_note_layout(struct verifier *v)
{
	const struct instr *in = &v->in;
	struct definition *type = &v->ids[in->words[0]];

	if (in->op == SpvOpTypeInt || in->op == SpvOpTypeFloat)
		type->align_B = MAX(in->words[1] / 8, 1);
	if (in->op != SpvOpTypeVector && in->op != SpvOpTypeMatrix &&
	    (in->op < SpvOpTypeArray || in->op > SpvOpTypeStruct))
		return;

	for (uint32_t i = 1; i < (in->op == SpvOpTypeStruct ? in->count : 2); i++) {
		const struct definition *part = &v->ids[in->words[i]];
		uint32_t align_B = verify_type(v, in->words[i]).op == SpvOpTypePointer ?
					   POINTER_B :
					   part->align_B;
		bool complete = true;

		if (in->op == SpvOpTypeStruct)
			complete = is_aligned(v, i - 1, SpvDecorationOffset, align_B) &&
				   (!part->bare_matrix || has_matrix_layout(v, i - 1, align_B));
		else if (in->op >= SpvOpTypeArray)
			complete = is_aligned(v, WHOLE, SpvDecorationArrayStride, align_B);
		type->align_B = MAX(type->align_B, align_B);
		type->layout_of = type->layout_of ?: complete ? part->layout_of : in->words[0];
		type->bare_matrix = in->op == SpvOpTypeMatrix ||
				    (in->op != SpvOpTypeStruct && part->bare_matrix);
	}
}

void verify_layout(struct verifier *v, uint32_t type)
{
	require(v, !v->ids[type].layout_of,
		"%%%u lacks an offset, a stride or a matrix's order, or is misaligned",
		v->ids[type].layout_of);
}

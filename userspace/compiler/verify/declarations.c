/* SPDX-License-Identifier: MIT */
/* Types, constants and variables. */
#include <xxhash.h>

#include "compiler/verify/verify.h"

#define MAX_MEMBERS 16383 /* the specification's own limit */
#define MAX_ARRAY_DEPTH 255

static uint64_t mix(uint64_t hash, uint64_t word)
{
	return XXH64(&word, sizeof(word), hash);
}

/* A part of an aggregate, which also goes into the aggregate's shape. */
static struct instr take_part(struct verifier *v, uint32_t type)
{
	struct definition *whole = &v->ids[v->in.words[0]];
	struct instr part = verify_type(v, type);
	bool aggregate = part.op == SpvOpTypeArray || part.op == SpvOpTypeStruct;

	require(v, part.op != SpvOpTypeVoid && part.op != SpvOpTypeFunction,
		"%%%u cannot be part of another type", type);
	whole->shape = mix(whole->shape, aggregate ? v->ids[type].shape : type);
	return part;
}

static void check_array(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	struct instr part = take_part(v, w[1]);
	uint64_t length = w[v->in.count - 1];

	require(v, part.op != SpvOpTypeRuntimeArray, "its elements have no size");
	for (unsigned depth = 1; part.op == SpvOpTypeArray; depth++) {
		require(v, depth < MAX_ARRAY_DEPTH, "it has more than %u dimensions", depth);
		part = verify_type(v, part.words[1]);
	}
	if (v->in.op == SpvOpTypeRuntimeArray)
		return;

	struct numbers n = verify_operand(v, 2, SpvOpTypeInt, 1);

	require(v, verify_is_constant(v, w[2]), "its length is not a constant");
	if (verify_integer(v, w[2], &length))
		require(v,
			length && !(verify_type(v, n.scalar).words[2] &&
				    sign_extend(length, n.bits) < 0),
			"its length is less than 1");
	v->ids[w[0]].shape = mix(v->ids[w[0]].shape, ~length);
}

static void check_struct(struct verifier *v)
{
	const struct instr *in = &v->in;

	require(v, in->count - 1 <= MAX_MEMBERS, "it has more than %u members", MAX_MEMBERS);
	for (uint32_t i = 1; i < in->count; i++)
		require(v,
			take_part(v, in->words[i]).op != SpvOpTypeRuntimeArray ||
				i + 1 == in->count,
			"an array with no length is not its last member");
}

static void check_image_type(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	struct numbers texel = verify_numbers(v, w[1]);

	require(v, texel.op == SpvOpTypeVoid || (texel.count == 1 && texel.op != SpvOpTypeBool),
		"its texels are not numbers");
	require(v, w[3] <= 2 && w[4] <= 1 && w[5] <= 1 && w[6] <= 2, "an operand is out of range");
	require(v, w[2] != SpvDimSubpassData || (w[6] == 2 && w[7] == SpvImageFormatUnknown),
		"an attachment is sampled, or has a format");
}

static void check_type(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	struct instr other;

	switch (v->in.op) {
	case SpvOpTypeInt:
		require(v, w[2] <= !v->kernel, "its signedness is %u", w[2]);
		/* fall through */
	case SpvOpTypeFloat:
		require(v, w[1] - 1 < 64, "it has %u bits", w[1]);
		break;
	case SpvOpTypeVector:
		require(v, verify_numbers(v, w[1]).count == 1, "its components are not scalars");
		require(v, (w[2] >= 2 && w[2] <= 4) || (v->kernel && (w[2] == 8 || w[2] == 16)),
			"it has %u components", w[2]);
		break;
	case SpvOpTypeMatrix:
		verify_expect(v, verify_expect(v, w[1], SpvOpTypeVector).words[1], SpvOpTypeFloat);
		require(v, w[2] >= 2 && w[2] <= 4, "it has %u columns", w[2]);
		break;
	case SpvOpTypeImage:
		check_image_type(v);
		break;
	case SpvOpTypeSampledImage:
		require(v, verify_expect(v, w[1], SpvOpTypeImage).words[6] != 2,
			"its image is not for sampling");
		break;
	case SpvOpTypeArray:
	case SpvOpTypeRuntimeArray:
		check_array(v);
		break;
	case SpvOpTypeStruct:
		check_struct(v);
		break;
	case SpvOpTypePointer:
		verify_type(v, w[2]);
		if (w[1] == SpvStorageClassPhysicalStorageBuffer)
			verify_layout(v, w[2]);
		break;
	case SpvOpTypeFunction:
		for (uint32_t i = 1; i < v->in.count; i++)
			require(v, verify_type(v, w[i]).op != SpvOpTypeVoid || i == 1,
				"a parameter is void");
		break;
	case SpvOpTypeForwardPointer:
		other = verify_expect(v, w[0], SpvOpTypePointer);
		require(v, other.words[1] == w[1] && other.position > v->in.position,
			"%%%u does not follow with that storage class", w[0]);
		return;
	default:
		break;
	}
	verify_note_layout(v);
}

/* It is checked as the instruction that it holds. */
static void check_operation(struct verifier *v)
{
	struct instr outer = v->in;
	const struct grammar_entry *entry = grammar_find(&grammar_opcode, outer.words[2]);
	bool literals = entry->value >= SpvOpVectorShuffle && entry->value <= SpvOpCompositeInsert;
	uint32_t ids = !literals ? outer.count : entry->value == SpvOpCompositeExtract ? 4 : 5;

	for (uint32_t i = 3; i < MIN(ids, outer.count) && !v->kernel; i++)
		require(v,
			verify_is_constant(v, outer.words[i]) ||
				verify_source(v, outer.words[i]).op == SpvOpUndef,
			"%%%u is not a constant", outer.words[i]);
	vec_reserve(&v->edges, outer.count);

	uint32_t *words = v->edges.items; /* no function has begun to use them */

	memcpy(words, outer.words, 2 * sizeof(*words));
	memcpy(words + 2, outer.words + 3, (outer.count - 3) * sizeof(*words));
	v->in = (struct instr){ entry->value, words, outer.count - 1, outer.position };

	bool known = entry->operand_count > 2 && entry->operands[0].form == GRAMMAR_RESULT_TYPE &&
		     entry->value != SpvOpExtInst && entry->value < SpvOpDPdx &&
		     (verify_arithmetic(v) || verify_composite(v) ||
		      (entry->value >= SpvOpAccessChain && verify_memory(v)));

	v->in = outer;
	require(v, known, "%s cannot be part of a constant", entry->name);
}

static void check_variable(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	struct instr pointer = verify_expect(v, w[0], SpvOpTypePointer);
	struct instr one = verify_innermost(v, pointer.words[2]);
	SpvStorageClass storage = w[2];
	bool opaque = one.op >= SpvOpTypeImage && one.op <= SpvOpTypeSampledImage;

	require(v, pointer.words[1] == storage, "its storage class is not that of its type");
	require(v, (storage == SpvStorageClassFunction) == (v->function != 0),
		"only variables in functions, and all of those, have the Function class");
	require(v,
		storage != SpvStorageClassGeneric &&
			storage != SpvStorageClassPhysicalStorageBuffer,
		"no variable has that storage class");
	require(v, one.op != SpvOpTypeVoid && one.op != SpvOpTypeFunction, "it holds nothing");
	require(v,
		!opaque || storage == SpvStorageClassUniformConstant ||
			storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate,
		"an image or sampler cannot have that storage class");
	if (storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
	    storage == SpvStorageClassPushConstant) {
		require(v,
			verify_decoration(v, one.words[0], WHOLE, SpvDecorationBlock) ||
				verify_decoration(v, one.words[0], WHOLE, SpvDecorationBufferBlock),
			"%%%u is not a block", one.words[0]);
		verify_layout(v, storage == SpvStorageClassPushConstant ? pointer.words[2] :
									  one.words[0]);
	}
	if (v->in.count > 3) {
		verify_same(v, 3, pointer.words[2]);
		require(v,
			verify_is_constant(v, w[3]) || (!v->ids[w[3]].function &&
							verify_source(v, w[3]).op == SpvOpVariable),
			"its initialiser is not a constant");
		require(v,
			storage != SpvStorageClassInput && storage != SpvStorageClassUniform &&
				storage != SpvStorageClassStorageBuffer &&
				storage != SpvStorageClassPushConstant,
			"that storage class has no initialisers");
	}
}

bool verify_declaration(struct verifier *v)
{
	const uint32_t *w = v->in.words;
	struct instr type;

	switch (v->in.op) {
	case SpvOpTypeVoid ... SpvOpTypeForwardPointer:
		check_type(v);
		return true;
	case SpvOpConstantTrue ... SpvOpConstantFalse:
	case SpvOpSpecConstantTrue ... SpvOpSpecConstantFalse:
		verify_result(v, SpvOpTypeBool, 1);
		return true;
	case SpvOpConstantComposite:
	case SpvOpSpecConstantComposite:
		for (uint32_t i = 2; i < v->in.count; i++)
			require(v,
				verify_is_constant(v, w[i]) ||
					verify_source(v, w[i]).op == SpvOpUndef || v->kernel,
				"%%%u is not a constant", w[i]);
		verify_constituents(v);
		return true;
	case SpvOpConstantNull:
	case SpvOpUndef:
		type = verify_type(v, w[0]);
		require(v, type.op != SpvOpTypeVoid && type.op != SpvOpTypeFunction,
			"there is no value of type %%%u", w[0]);
		return true;
	case SpvOpSpecConstantOp:
		check_operation(v);
		return true;
	case SpvOpVariable:
		check_variable(v);
		return true;
	case SpvOpMemberName:
		require(v, w[1] < verify_expect(v, w[0], SpvOpTypeStruct).count - 1,
			"%%%u has no member %u", w[0], w[1]);
		return true;
	case SpvOpSource:
		if (v->in.count > 2)
			verify_expect(v, w[2], SpvOpString);
		return true;
	case SpvOpLine:
		verify_expect(v, w[0], SpvOpString);
		return true;
	default:
		return false;
	}
}

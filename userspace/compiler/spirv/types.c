/* SPDX-License-Identifier: MIT */
/* Declarations of types and constants. Specialisation constants keep their defaults. */
#include "compiler/spirv/reader.h"

#define MAX_TYPE_DEPTH 64
#define MAX_TYPE_B (1u << 30)
#define POINTER_B 8

bool spv_is_scalar(const struct spv_type *type)
{
	return type->op == SpvOpTypeBool || type->op == SpvOpTypeInt ||
	       type->op == SpvOpTypeFloat || type->op == SpvOpTypePointer;
}

unsigned spv_scalar_bits(const struct spv_type *type, uint32_t scalar)
{
	while (!type->bits) {
		if (type->op != SpvOpTypeStruct) {
			type = type->element;
			scalar %= type->scalars;
			continue;
		}

		const struct spv_member *member = type->members + type->length - 1;

		while (member->first_scalar > scalar)
			member--;
		scalar -= member->first_scalar;
		type = member->type;
	}
	return type->bits;
}

static uint32_t bounded(struct spv_reader *r, uint64_t size)
{
	if (size > MAX_TYPE_B)
		spv_unsupported(r, "a type of more than %u MiB", MAX_TYPE_B >> 20);
	return size;
}

static void declare_scalar(struct spv_reader *r, struct spv_type *type, enum ir_scalar scalar,
			   unsigned bits)
{
	if (scalar == IR_SCALAR_FLOAT && bits == 64)
		spv_unsupported(r, "fp64");
	if (scalar != IR_SCALAR_BOOL &&
	    (!is_power_of_two(bits) || bits > 64 || bits < (scalar == IR_SCALAR_FLOAT ? 16 : 8)))
		spv_unsupported(r, "%u-bit numbers", bits);
	type->scalar = scalar;
	type->bits = bits;
	type->scalars = type->slots = 1;
	type->size_B = type->align_B = bits == 1 ? SPV_WORD_B : bits / 8;
}

static void declare_sequence(struct spv_reader *r, struct spv_type *type,
			     const struct spv_type *element, uint32_t length)
{
	type->element = element;
	type->length = length;
	type->depth = element->depth + 1;
	type->scalars = bounded(r, (uint64_t)element->scalars * length);
	type->slots = bounded(r, (uint64_t)element->slots * length);
	type->size_B = bounded(r, (uint64_t)element->size_B * length);
	type->align_B = element->align_B;
	if (type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray)
		return;

	bool vector = type->op == SpvOpTypeVector;

	if (length < 2 || length > (vector && r->kernel ? 16 : 4) ||
	    (vector ? !spv_is_scalar(element) : element->op != SpvOpTypeVector || r->kernel))
		spv_invalid(r, "there is no such vector or matrix");
	type->bits = element->bits;
	type->scalar = element->scalar;
	if (vector)
		type->slots = 1;
	if (r->kernel)
		type->size_B = type->align_B = element->size_B * (length == 3 ? 4 : length);
}

static void declare_struct(struct spv_reader *r, const struct spv_instr *in, struct spv_type *type)
{
	const struct spv_id *id = spv_id(r, in, 0);
	bool packed = spv_has(type->notes, SpvDecorationCPacked);

	type->length = in->count - 1;
	type->members = spv_alloc(r, type->length, sizeof(*type->members));
	for (uint32_t i = 0; i < type->length; i++) {
		const struct spv_type *member = spv_type(r, in, 1 + i);
		const struct spv_notes *notes =
			i < id->member_notes.count ? id->member_notes.items[i] : NULL;
		uint32_t align_B = packed ? 1 : member->align_B;
		uint32_t offset_B = ALIGN_UP(type->size_B, align_B);

		type->members[i] = (struct spv_member){ member, notes ?: spv_notes(NULL), offset_B,
							type->scalars, type->slots };
		type->size_B = bounded(r, (uint64_t)offset_B + member->size_B);
		type->scalars = bounded(r, (uint64_t)type->scalars + member->scalars);
		type->slots = bounded(r, (uint64_t)type->slots + member->slots);
		type->align_B = MAX(type->align_B, align_B);
		type->depth = MAX(type->depth, member->depth + 1);
	}
	type->size_B = ALIGN_UP(type->size_B, type->align_B);
}

static void declare_pointer(struct spv_reader *r, const struct spv_instr *in, struct spv_type *type)
{
	type->storage = spv_word(r, in, 1);

	bool wide = type->storage == SpvStorageClassCrossWorkgroup ||
		    type->storage == SpvStorageClassUniformConstant ||
		    type->storage == SpvStorageClassPhysicalStorageBuffer;

	r->shader->info.has_addresses |= type->storage == SpvStorageClassPhysicalStorageBuffer;
	declare_scalar(r, type, IR_SCALAR_UINT, wide ? 64 : 32);
	type->size_B = type->align_B = POINTER_B;
	type->element = in->op == SpvOpTypePointer ? spv_type(r, in, 2) : NULL;
}

static void declare_image(struct spv_reader *r, const struct spv_instr *in, struct spv_type *type)
{
	enum {
		DIM = 2,
		ARRAYED = 4,
		MULTISAMPLED,
		SAMPLED,
		STORAGE_IMAGE = 2
	};
	bool storage = spv_word(r, in, SAMPLED) == STORAGE_IMAGE;

	type->dim = in->words[DIM];
	type->arrayed = in->words[ARRAYED];
	type->multisampled = in->words[MULTISAMPLED];
	type->has_integers = spv_type(r, in, 1)->scalar != IR_SCALAR_FLOAT;
	type->resource = type->dim == SpvDimSubpassData ? IR_RESOURCE_ATTACHMENT :
			 storage                        ? IR_RESOURCE_IMAGE :
							  IR_RESOURCE_TEXTURE;
	r->has_images |= type->resource == IR_RESOURCE_IMAGE;
	if (r->kernel)
		spv_unsupported(r, "images in kernels");
	if (spv_type(r, in, 1)->bits != 32)
		spv_unsupported(r, "texels whose channels are not read as 32 bits");
	if (type->dim == SpvDimBuffer)
		spv_unsupported(r, "buffer textures");
	if (type->multisampled && type->resource == IR_RESOURCE_IMAGE)
		spv_unsupported(r, "multisampled storage images");
	if ((type->arrayed && type->dim == SpvDim3D) ||
	    (type->multisampled && type->dim != SpvDim2D && type->dim != SpvDimSubpassData))
		spv_unsupported(r, "arrays of 3D images, and multisampling outside 2D");
}

static void declare_type(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_id *id = spv_id(r, in, 0);
	struct spv_type type = { .op = in->op, .notes = spv_notes(id), .align_B = 1 };

	switch (in->op) {
	case SpvOpTypeBool:
		declare_scalar(r, &type, IR_SCALAR_BOOL, 1);
		break;
	case SpvOpTypeInt:
		declare_scalar(r, &type, spv_word(r, in, 2) ? IR_SCALAR_INT : IR_SCALAR_UINT,
			       spv_word(r, in, 1));
		break;
	case SpvOpTypeFloat:
		declare_scalar(r, &type, IR_SCALAR_FLOAT, spv_word(r, in, 1));
		break;
	case SpvOpTypeVector:
	case SpvOpTypeMatrix:
		declare_sequence(r, &type, spv_type(r, in, 1), spv_word(r, in, 2));
		break;
	case SpvOpTypeArray:
		declare_sequence(r, &type, spv_type(r, in, 1), spv_constant(r, in, 2));
		break;
	case SpvOpTypeRuntimeArray:
		declare_sequence(r, &type, spv_type(r, in, 1), 0);
		break;
	case SpvOpTypeStruct:
		declare_struct(r, in, &type);
		break;
	case SpvOpTypeForwardPointer:
	case SpvOpTypePointer:
		type.op = SpvOpTypePointer;
		declare_pointer(r, in, &type);
		break;
	case SpvOpTypeImage:
		declare_image(r, in, &type);
		break;
	case SpvOpTypeSampledImage:
		type = *spv_type(r, in, 1);
		type.op = in->op;
		break;
	case SpvOpTypeSampler:
		type.resource = IR_RESOURCE_SAMPLER;
		break;
	default:
		break;
	}
	if (type.depth > MAX_TYPE_DEPTH)
		spv_unsupported(r, "types nested more than %u deep", MAX_TYPE_DEPTH);

	/* Only a forward pointer may be declared again. */
	if (id->type && (id->type->op != SpvOpTypePointer || type.op != SpvOpTypePointer ||
			 id->type->element || id->type->storage != type.storage))
		spv_invalid(r, "%%%u is declared twice", in->words[0]);
	id->type = id->type ?: spv_alloc(r, 1, sizeof(type));
	*id->type = type;
}

static void declare_number(struct spv_reader *r, const struct spv_instr *in)
{
	unsigned bits = spv_type(r, in, 0)->bits;
	uint64_t high = bits == 64 ? spv_word(r, in, 3) : 0;

	if (!bits)
		spv_invalid(r, "a constant has the wrong type");
	spv_scalar_result(r, in, ir_const(r->b, bits, high << 32 | spv_word(r, in, 2)));
}

static void declare_operation(struct spv_reader *r, const struct spv_instr *in)
{
	SpvOp op = spv_word(r, in, 2);
	uint32_t *words = spv_alloc(r, in->count, sizeof(*words));

	memcpy(words, in->words, 2 * sizeof(*words));
	memcpy(words + 2, in->words + 3, (in->count - 3) * sizeof(*words));
	spv_instruction(r, &(struct spv_instr){ op, words, in->count - 1 });

	struct spv_value value = spv_any_value(r, in, 1);
	uint64_t folded;

	for (uint32_t i = 0; value.comps && i < value.type->scalars; i++) {
		if (value.comps[i] && ir_evaluate(value.comps[i], &folded))
			value.comps[i] = ir_const(r->b, value.comps[i]->bits, folded);
	}
}

/* A constant with this decoration overrides the execution mode. */
static void take_workgroup_size(struct spv_reader *r, const struct spv_instr *in)
{
	const struct spv_notes *notes = spv_notes(spv_id(r, in, 1));

	if (notes->values[SpvDecorationBuiltIn] != SpvBuiltInWorkgroupSize)
		return;
	for (unsigned axis = 0; axis < 3; axis++)
		spv_set_workgroup_size(r, axis, spv_constant(r, in, 2 + axis));
}

bool spv_declare(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpTypeVoid ... SpvOpTypeFunction:
	case SpvOpTypeForwardPointer:
		declare_type(r, in);
		return true;
	case SpvOpConstantTrue:
	case SpvOpSpecConstantTrue:
		spv_scalar_result(r, in, ir_bool(r->b, true));
		return true;
	case SpvOpConstantFalse:
	case SpvOpSpecConstantFalse:
		spv_scalar_result(r, in, ir_bool(r->b, false));
		return true;
	case SpvOpConstant:
	case SpvOpSpecConstant:
		declare_number(r, in);
		return true;
	case SpvOpSpecConstantOp:
		declare_operation(r, in);
		return true;
	case SpvOpConstantComposite:
	case SpvOpSpecConstantComposite:
		take_workgroup_size(r, in);
		return spv_composite(r, in);
	default:
		return false;
	}
}

/* SPDX-License-Identifier: MIT */
/* Texture sampling, fetches and queries. */
#include "compiler/spirv/reader.h"

enum {
	SRC_COORDINATES,
	SRC_LOD,
	SRC_REFERENCE,
	SRC_OFFSET,
	SRC_ELEMENT
};
enum {
	SIZE_LEVELS = 3
};

static struct spv_pointer texture_of(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer p = spv_pointer(r, in, 2);

	if (p.space != SPV_RESOURCE ||
	    (p.type->op != SpvOpTypeSampledImage && p.type->op != SpvOpTypeImage))
		spv_invalid(r, "%%%u is not a texture", in->words[2]);
	return p;
}

static ir_value gather_vector(struct spv_reader *r, const struct spv_instr *in, unsigned operand,
			      unsigned count, ir_value scale)
{
	ir_value comps[IR_MAX_COMPS];

	for (unsigned i = 0; i < count; i++) {
		comps[i] = spv_comp(r, in, operand, i);
		comps[i] = scale ? ir_fmul(r->b, comps[i], scale) : comps[i];
	}
	return ir_vec(r->b, comps, count);
}

static void read_operands(struct spv_reader *r, const struct spv_instr *in, unsigned operand,
			  struct ir_instr *sample)
{
	const uint32_t lod = SpvImageOperandsBiasMask | SpvImageOperandsLodMask;
	const uint32_t offset = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask;
	uint32_t mask = operand < in->count ? in->words[operand++] : 0;

	if (mask & SpvImageOperandsGradMask)
		spv_unsupported(r, "sampling with explicit gradients");
	if (mask & ~(lod | offset))
		spv_unsupported(r, "the image operands %#x", mask & ~(lod | offset));
	if (mask & lod)
		sample->src[SRC_LOD] = spv_comp(r, in, operand++, 0);
	if (mask & offset)
		sample->src[SRC_OFFSET] =
			gather_vector(r, in, operand, sample->format == IR_DIM_3D ? 3 : 2, NULL);

	if (in->op == SpvOpImageFetch)
		sample->mode = IR_TEX_FETCH;
	else if (mask & lod)
		sample->mode = mask & SpvImageOperandsBiasMask ? IR_TEX_BIAS : IR_TEX_LOD;
}

static void sample(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer texture = texture_of(r, in);
	unsigned variant = in->op - SpvOpImageSampleImplicitLod;
	bool compare = in->op != SpvOpImageFetch && variant & 2;
	bool project = in->op != SpvOpImageFetch && variant & 4;
	unsigned count = texture.type->dim == IR_DIM_2D ? 2 : 3;
	ir_value scale = project ? ir_frcp(r->b, spv_comp(r, in, 3, count)) : NULL;
	struct ir_instr model = {
		.op = IR_SAMPLE,
		.bits = 32,
		.comps = IR_MAX_COMPS,
		.base = texture.resource,
		.format = texture.type->dim,
		.src[SRC_COORDINATES] = gather_vector(r, in, 3, count, scale),
		.src[SRC_REFERENCE] = compare ? gather_vector(r, in, 4, 1, scale) : NULL,
		.src[SRC_ELEMENT] = texture.index,
	};

	read_operands(r, in, 4 + compare, &model);

	ir_value texel = ir_insert(r->b, &model);
	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars && i < IR_MAX_COMPS; i++)
		result.comps[i] = ir_extract(r->b, texel, i);
}

static void query(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer texture = texture_of(r, in);
	bool levels = in->op == SpvOpImageQueryLevels;
	ir_value level = levels ? ir_uint(r->b, 0) : spv_comp(r, in, 3, 0);
	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars && i < SIZE_LEVELS; i++)
		result.comps[i] =
			ir_emit(r->b, IR_TEXTURE_SIZE, .bits = 32, .base = texture.resource,
				.mode = levels ? SIZE_LEVELS : i, .src = { texture.index, level });
}

bool spv_image(struct spv_reader *r, const struct spv_instr *in)
{
	switch (in->op) {
	case SpvOpImageSampleImplicitLod ... SpvOpImageFetch:
		sample(r, in);
		return true;
	case SpvOpImageQuerySizeLod:
	case SpvOpImageQueryLevels:
		query(r, in);
		return true;
	case SpvOpImageGather:
	case SpvOpImageDrefGather:
		spv_unsupported(r, "textureGather");
	case SpvOpImageQueryLod:
		spv_unsupported(r, "textureQueryLod");
	default:
		return false;
	}
}

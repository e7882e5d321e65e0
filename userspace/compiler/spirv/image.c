/* SPDX-License-Identifier: MIT */
/* Texture sampling, fetches and queries. 1D and rectangle textures become 2D ones. */
#include "compiler/spirv/reader.h"

#define GATHERED_TEXELS 4
#define GATHER_ORIGIN 3 /* the texel at the lowest coordinates */

enum {
	SRC_COORDINATES,
	SRC_LOD,
	SRC_REFERENCE,
	SRC_OFFSET,
	SRC_ELEMENT
};

enum {
	OPERAND_TEXTURE = 2,
	OPERAND_COORDINATES,
	OPERAND_EXTRA, /* a level, a reference or a gather's channel */
};

struct lookup {
	struct spv_reader *r;
	const struct spv_instr *in;
	struct spv_pointer texture;
	unsigned given_axes, axes;
	struct ir_instr sample;
};

static struct lookup lookup_begin(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer p = spv_pointer(r, in, OPERAND_TEXTURE);

	if (p.space != SPV_RESOURCE ||
	    (p.type->op != SpvOpTypeSampledImage && p.type->op != SpvOpTypeImage))
		spv_invalid(r, "%%%u is not a texture", in->words[OPERAND_TEXTURE]);

	SpvDim dim = p.type->dim;
	unsigned axes = dim == SpvDim3D || dim == SpvDimCube ? 3 : 2;

	return (struct lookup){
		.r = r,
		.in = in,
		.texture = p,
		.given_axes = dim == SpvDim1D ? 1 : axes,
		.axes = axes,
		.sample = {
			.op = IR_SAMPLE,
			.bits = 32,
			.comps = IR_MAX_COMPS,
			.base = p.resource,
			.format = p.type->arrayed ? IR_DIM_2D_ARRAY : axes == 2 ? IR_DIM_2D : dim == SpvDim3D ? IR_DIM_3D : IR_DIM_CUBE,
			.src[SRC_ELEMENT] = p.index,
		},
	};
}

static ir_value size_of(const struct lookup *l, enum ir_tex_size which)
{
	return ir_emit(l->r->b, IR_TEXTURE_SIZE, .bits = 32, .base = l->texture.resource,
		       .mode = which, .src = { l->texture.index });
}

/* One axis of a coordinate or gradient, as a share of the texture's size. */
static ir_value normalised(const struct lookup *l, unsigned operand, unsigned axis, float absent)
{
	struct ir_builder *b = l->r->b;

	if (axis >= l->given_axes)
		return ir_float(b, absent);

	ir_value x = spv_comp(l->r, l->in, operand, axis);

	return l->texture.type->dim == SpvDimRect ? ir_fdiv(b, x, ir_u2f(b, size_of(l, axis), 32)) :
						    x;
}

/* One axis of an integer vector, which may be in an array. */
static ir_value whole_number(const struct lookup *l, unsigned operand, unsigned axis,
			     unsigned element)
{
	struct spv_value value = spv_value(l->r, l->in, operand);
	unsigned comp = element * l->given_axes + axis;

	if (axis >= l->given_axes)
		return ir_uint(l->r->b, 0);
	if (comp >= value.type->scalars)
		spv_invalid(l->r, "a coordinate or offset has too few components");
	return value.comps[comp];
}

static ir_value read_coordinates(const struct lookup *l, ir_value scale)
{
	struct ir_builder *b = l->r->b;
	bool fetch = l->in->op == SpvOpImageFetch;
	ir_value comps[IR_MAX_COMPS];

	for (unsigned axis = 0; axis < l->axes; axis++) {
		comps[axis] = fetch ? whole_number(l, OPERAND_COORDINATES, axis, 0) :
				      normalised(l, OPERAND_COORDINATES, axis, 0.5f);
		if (scale && axis < l->given_axes)
			comps[axis] = ir_fmul(b, comps[axis], scale);
	}
	if (!l->texture.type->arrayed)
		return ir_vec(b, comps, l->axes);

	ir_value layer = spv_comp(l->r, l->in, OPERAND_COORDINATES, l->given_axes);
	ir_value last = ir_iadd_imm(b, size_of(l, IR_SIZE_LAYERS), -1);

	comps[l->axes] = fetch ? ir_umin(b, layer, last) :
				 ir_fmin(b, ir_fmax(b, layer, ir_float(b, 0)), ir_u2f(b, last, 32));
	return ir_vec(b, comps, l->axes + 1);
}

static ir_value read_offset(const struct lookup *l, unsigned operand, unsigned number)
{
	ir_value comps[IR_MAX_COMPS];

	for (unsigned axis = 0; axis < l->axes; axis++)
		comps[axis] = whole_number(l, operand, axis, number);
	return ir_vec(l->r->b, comps, l->axes);
}

/* Six gradients do not fit one value, so in 3D they become the level that they imply. */
static void read_gradients(struct lookup *l, unsigned operand)
{
	struct ir_builder *b = l->r->b;
	ir_value comps[IR_MAX_COMPS], longest = NULL;

	if (l->sample.format == IR_DIM_CUBE)
		spv_unsupported(l->r, "explicit gradients in cube maps");
	if (l->axes == 2) {
		for (unsigned i = 0; i < IR_MAX_COMPS; i++)
			comps[i] = normalised(l, operand + i % 2, i / 2, 0);
		l->sample.mode = IR_TEX_GRADIENT;
		l->sample.src[SRC_LOD] = ir_vec(b, comps, IR_MAX_COMPS);
		return;
	}
	for (unsigned direction = 0; direction < 2; direction++) {
		for (unsigned axis = 0; axis < l->axes; axis++)
			comps[axis] = ir_fmul(b, normalised(l, operand + direction, axis, 0),
					      ir_u2f(b, size_of(l, axis), 32));

		ir_value square = spv_dot(b, comps, comps, l->axes);

		longest = longest ? ir_fmax(b, longest, square) : square;
	}
	l->sample.mode = IR_TEX_LOD;
	l->sample.src[SRC_LOD] = ir_fmul(b, ir_flog2(b, longest), ir_float(b, 0.5f));
}

/* Gives the operand that holds a gather's four offsets, or 0. */
static unsigned read_operands(struct lookup *l, unsigned operand)
{
	const uint32_t lod = SpvImageOperandsBiasMask | SpvImageOperandsLodMask;
	const uint32_t offset = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask;
	uint32_t known =
		offset |
		(l->sample.mode == IR_TEX_GATHER ? SpvImageOperandsConstOffsetsMask : lod) |
		(l->sample.mode == IR_TEX_AUTO ? SpvImageOperandsGradMask : 0);
	uint32_t mask = operand < l->in->count ? l->in->words[operand++] : 0;

	if (mask & ~known)
		spv_unsupported(l->r, "the image operands %#x", mask & ~known);
	if (mask & lod) {
		l->sample.src[SRC_LOD] = spv_comp(l->r, l->in, operand++, 0);
		if (l->sample.mode == IR_TEX_AUTO)
			l->sample.mode = mask & SpvImageOperandsBiasMask ? IR_TEX_BIAS : IR_TEX_LOD;
	}
	if (mask & SpvImageOperandsGradMask) {
		read_gradients(l, operand);
		operand += 2;
	}
	if (mask & offset)
		l->sample.src[SRC_OFFSET] = read_offset(l, operand++, 0);
	return mask & SpvImageOperandsConstOffsetsMask ? operand : 0;
}

static void sample(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in);
	bool gather = in->op > SpvOpImageFetch;
	unsigned variant = in->op < SpvOpImageFetch ? in->op - SpvOpImageSampleImplicitLod : 0;
	bool compare = variant & 2 || in->op == SpvOpImageDrefGather;
	ir_value scale = variant & 4 ?
				 ir_frcp(r->b, spv_comp(r, in, OPERAND_COORDINATES, l.given_axes)) :
				 NULL;

	l.sample.mode = gather                    ? IR_TEX_GATHER :
			in->op == SpvOpImageFetch ? IR_TEX_FETCH :
						    IR_TEX_AUTO;
	l.sample.src[SRC_COORDINATES] = read_coordinates(&l, scale);
	if (compare) {
		ir_value reference = spv_comp(r, in, OPERAND_EXTRA, 0);

		l.sample.src[SRC_REFERENCE] = scale ? ir_fmul(r->b, reference, scale) : reference;
	} else if (gather) {
		l.sample.mask = spv_constant(r, in, OPERAND_EXTRA) % IR_MAX_COMPS;
	}

	unsigned offsets = read_operands(&l, OPERAND_EXTRA + (compare || gather));
	ir_value texel = ir_insert(r->b, &l.sample);
	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars && i < GATHERED_TEXELS; i++) {
		if (offsets) {
			l.sample.src[SRC_OFFSET] = read_offset(&l, offsets, i);
			texel = ir_insert(r->b, &l.sample);
		}
		result.comps[i] = ir_extract(r->b, texel, offsets ? GATHER_ORIGIN : i);
	}
}

static void query_size(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in);
	ir_value level = in->op == SpvOpImageQuerySizeLod ?
				 spv_comp(r, in, OPERAND_COORDINATES, 0) :
				 ir_uint(r->b, 0);
	struct spv_value result = spv_result(r, in);

	for (uint32_t i = 0; i < result.type->scalars && i <= IR_SIZE_LAYERS; i++)
		result.comps[i] =
			i < l.given_axes ?
				ir_alu_imm(r->b, IR_UMAX, ir_ushr(r->b, size_of(&l, i), level), 1) :
				size_of(&l, IR_SIZE_LAYERS);
}

bool spv_image(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l;

	switch (in->op) {
	case SpvOpImageSampleImplicitLod ... SpvOpImageDrefGather:
		sample(r, in);
		return true;
	case SpvOpImageQuerySizeLod:
	case SpvOpImageQuerySize:
		query_size(r, in);
		return true;
	case SpvOpImageQueryLevels:
		l = lookup_begin(r, in);
		spv_scalar_result(r, in, size_of(&l, IR_SIZE_LEVELS));
		return true;
	case SpvOpImageQueryLod:
		spv_unsupported(r, "textureQueryLod");
	default:
		return false;
	}
}

/* SPDX-License-Identifier: MIT */
/*
 * Textures, storage images and input attachments. 1D and rectangle ones become 2D. A cube that is
 * addressed by integers is an array of its faces, and an attachment is fetched at the pixel.
 */
#include "compiler/spirv/reader.h"
#include "compiler/verify/opcodes.h"

#define GATHERED_TEXELS 4
#define GATHER_ORIGIN 3 /* the texel at the lowest coordinates */
#define CUBE_FACES 6
#define OUTSIDE_PX 0xfff0 /* past any image's edge, even in 16 bits */

enum {
	SRC_COORDINATES,
	SRC_LOD,
	SRC_TEXEL = SRC_LOD,
	SRC_REFERENCE,
	SRC_OFFSET,
	SRC_ELEMENTS
};

/* Counted from the operand that holds the texture. */
enum {
	OPERAND_COORDINATES = 1,
	OPERAND_EXTRA, /* a level, a reference, a texel or a gather's channel */
};

struct lookup {
	struct spv_reader *r;
	const struct spv_instr *in;
	unsigned operand; /* of the texture */
	struct spv_pointer texture;
	unsigned given_axes, axes;
	bool layered;
	ir_value sample_index;
	struct ir_instr sample;
};

static enum ir_tex_dim hardware_dim(const struct spv_type *type, bool layered)
{
	if (type->multisampled)
		return layered ? IR_DIM_2D_MS_ARRAY : IR_DIM_2D_MS;
	if (type->dim == SpvDimCube && type->resource == IR_RESOURCE_TEXTURE)
		return layered ? IR_DIM_CUBE_ARRAY : IR_DIM_CUBE;
	return type->dim == SpvDim3D ? IR_DIM_3D : layered ? IR_DIM_2D_ARRAY : IR_DIM_2D;
}

static struct lookup lookup_begin(struct spv_reader *r, const struct spv_instr *in,
				  unsigned operand)
{
	struct spv_pointer p = spv_pointer(r, in, operand);

	if (p.space != SPV_RESOURCE)
		spv_unsupported(r, "textures in variables (%%%u)", in->words[operand]);
	if (p.type->dim == SpvDimSubpassData && r->shader->info.stage != IR_STAGE_FRAGMENT)
		spv_invalid(r, "only a fragment shader can read an attachment");

	SpvDim dim = p.type->dim;
	bool faces = dim == SpvDimCube && p.type->resource == IR_RESOURCE_IMAGE;
	bool layered = p.type->arrayed || faces || dim == SpvDimSubpassData;
	unsigned axes = dim == SpvDim3D || (dim == SpvDimCube && !faces) ? 3 : 2;
	ir_value elements[] = { p.index ?: ir_uint(r->b, 0), p.sampler_index ?: ir_uint(r->b, 0) };

	return (struct lookup){
		.r = r,
		.in = in,
		.operand = operand,
		.texture = p,
		.given_axes = dim == SpvDim1D ? 1 : axes,
		.axes = axes,
		.layered = layered,
		.sample = {
			.op = IR_SAMPLE,
			.bits = 32,
			.comps = IR_MAX_COMPS,
			.base = p.resource,
			.range = p.sampler,
			.format = hardware_dim(p.type, layered),
			.src[SRC_ELEMENTS] = ir_vec(r->b, elements, ARRAY_SIZE(elements)),
		},
	};
}

static ir_value size_of(const struct lookup *l, enum ir_tex_size which)
{
	return ir_emit(l->r->b, IR_TEXTURE_SIZE, .bits = 32, .base = l->texture.resource,
		       .mode = which, .src = { l->texture.index });
}

/* The array's length, in which a cube counts once. */
static ir_value array_length(const struct lookup *l)
{
	ir_value layers = size_of(l, IR_SIZE_LAYERS);

	return l->texture.type->dim == SpvDimCube ?
		       ir_alu_imm(l->r->b, IR_UDIV, layers, CUBE_FACES) :
		       layers;
}

static ir_value real_number(const struct lookup *l, unsigned operand, unsigned comp)
{
	return ir_f2f(l->r->b, spv_comp(l->r, l->in, operand, comp), 32);
}

static ir_value whole_number(const struct lookup *l, unsigned operand, unsigned comp)
{
	return ir_i2i(l->r->b, spv_comp(l->r, l->in, operand, comp), 32);
}

/* One axis of a coordinate or gradient, as a share of the texture's size. */
static ir_value normalised(const struct lookup *l, unsigned operand, unsigned axis, float absent)
{
	struct ir_builder *b = l->r->b;

	if (axis >= l->given_axes)
		return ir_float(b, absent);

	ir_value x = real_number(l, operand, axis);

	return l->texture.type->dim == SpvDimRect ? ir_fdiv(b, x, ir_u2f(b, size_of(l, axis), 32)) :
						    x;
}

static ir_value read_coordinates(const struct lookup *l, ir_value scale)
{
	unsigned operand = l->operand + OPERAND_COORDINATES;
	struct ir_builder *b = l->r->b;
	ir_value comps[IR_MAX_COMPS];

	for (unsigned axis = 0; axis < l->axes; axis++) {
		comps[axis] = normalised(l, operand, axis, 0.5f);
		if (scale && axis < l->given_axes)
			comps[axis] = ir_fmul(b, comps[axis], scale);
	}
	if (l->layered)
		comps[l->axes] = ir_fmin(
			b, ir_fmax(b, real_number(l, operand, l->given_axes), ir_float(b, 0)),
			ir_u2f(b, ir_iadd_imm(b, array_length(l), -1), 32));
	return ir_vec(b, comps, l->axes + l->layered);
}

/* Integer coordinates, and then the layer if there is one. */
static void read_position(const struct lookup *l, ir_value *comps)
{
	unsigned operand = l->operand + OPERAND_COORDINATES;
	bool attachment = l->texture.type->dim == SpvDimSubpassData;
	struct ir_builder *b = l->r->b;

	for (unsigned axis = 0; axis < l->axes; axis++) {
		comps[axis] = axis < l->given_axes ? whole_number(l, operand, axis) : ir_uint(b, 0);
		if (attachment)
			comps[axis] = ir_iadd(b, comps[axis],
					      ir_special_reg(b, IR_SPECIAL_GLOBAL_X + axis));
	}
	if (l->layered)
		comps[l->axes] = attachment ? ir_special_reg(b, IR_SPECIAL_LAYER) :
					      whole_number(l, operand, l->given_axes);
}

/* The hardware checks x, y and z against the image's size, but would take any layer. */
static ir_value checked_position(const struct lookup *l)
{
	struct ir_builder *b = l->r->b;
	ir_value comps[IR_MAX_COMPS], *last = &comps[l->axes];

	read_position(l, comps);
	if (l->layered) {
		ir_value exists = ir_ult(b, *last, size_of(l, IR_SIZE_LAYERS));

		comps[0] = ir_select(b, exists, comps[0], ir_uint(b, OUTSIDE_PX));
		*last = ir_select(b, exists, *last, ir_uint(b, 0));
	}
	if (l->sample_index && l->layered)
		*last = ir_pack(b, ir_u2u(b, l->sample_index, 16), ir_u2u(b, *last, 16));
	else if (l->sample_index)
		*last = ir_alu_imm(b, IR_IAND, l->sample_index, UINT16_MAX);
	return ir_vec(b, comps, l->axes + (l->layered || l->sample_index));
}

/* `number` picks one of a gather's array of offsets. */
static ir_value read_offset(const struct lookup *l, unsigned operand, unsigned number)
{
	const ir_value *given = spv_value(l->r, l->in, operand).comps + number * l->given_axes;
	ir_value comps[IR_MAX_COMPS];

	for (unsigned axis = 0; axis < l->axes; axis++)
		comps[axis] = axis < l->given_axes ? ir_i2i(l->r->b, given[axis], 32) :
						     ir_uint(l->r->b, 0);
	return ir_vec(l->r->b, comps, l->axes);
}

/* The change of a cube's face coordinates, in texels, when the direction changes by a gradient. */
static void project_on_face(const struct lookup *l, ir_value *gradient)
{
	struct ir_builder *b = l->r->b;
	ir_value v[3], size[3];

	for (unsigned axis = 0; axis < 3; axis++) {
		v[axis] = real_number(l, l->operand + OPERAND_COORDINATES, axis);
		size[axis] = ir_fabs(b, v[axis]);
	}

	ir_value on_z = ir_fge(b, size[2], ir_fmax(b, size[0], size[1]));
	ir_value on_y = ir_fge(b, size[1], size[0]);
	ir_value inverse = ir_frcp(b, ir_select(b, on_z, v[2], ir_select(b, on_y, v[1], v[0])));
	ir_value growth = ir_fmul(
		b, ir_select(b, on_z, gradient[2], ir_select(b, on_y, gradient[1], gradient[0])),
		inverse);
	ir_value scale =
		ir_fmul(b, inverse,
			ir_fmul(b, ir_u2f(b, size_of(l, IR_SIZE_WIDTH), 32), ir_float(b, 0.5f)));

	/* Along the major axis this gives zero. */
	for (unsigned axis = 0; axis < 3; axis++)
		gradient[axis] =
			ir_fmul(b, ir_fsub(b, gradient[axis], ir_fmul(b, v[axis], growth)), scale);
}

/* Six gradients do not fit one value, so in 3D and on cubes they become the level they imply. */
static void read_gradients(struct lookup *l, unsigned operand)
{
	struct ir_builder *b = l->r->b;
	ir_value comps[IR_MAX_COMPS], longest = NULL;

	if (l->axes == 2) {
		for (unsigned i = 0; i < IR_MAX_COMPS; i++)
			comps[i] = normalised(l, operand + i % 2, i / 2, 0);
		l->sample.mode = IR_TEX_GRADIENT;
		l->sample.src[SRC_LOD] = ir_vec(b, comps, IR_MAX_COMPS);
		return;
	}
	for (unsigned direction = 0; direction < 2; direction++) {
		for (unsigned axis = 0; axis < l->axes; axis++) {
			comps[axis] = real_number(l, operand + direction, axis);
			if (l->sample.format == IR_DIM_3D)
				comps[axis] =
					ir_fmul(b, comps[axis], ir_u2f(b, size_of(l, axis), 32));
		}
		if (l->sample.format != IR_DIM_3D)
			project_on_face(l, comps);

		ir_value square = spv_dot(b, comps, comps, l->axes);

		longest = longest ? ir_fmax(b, longest, square) : square;
	}
	l->sample.mode = IR_TEX_LOD;
	l->sample.src[SRC_LOD] = ir_fmul(b, ir_flog2(b, longest), ir_float(b, 0.5f));
}

static void read_minimum_lod(struct lookup *l, unsigned operand)
{
	ir_value *lod = &l->sample.src[SRC_LOD], minimum = real_number(l, operand, 0);

	if (l->sample.mode > IR_TEX_BIAS)
		spv_unsupported(l->r, "a minimum LOD together with gradients");
	l->sample.mode = IR_TEX_BIAS;
	*lod = ir_vec(l->r->b, (ir_value[]){ *lod ?: ir_float(l->r->b, 0), minimum }, 2);
}

/* Gives the operand that holds a gather's four offsets, or 0. */
static unsigned read_operands(struct lookup *l, unsigned operand)
{
	const uint32_t lod = SpvImageOperandsBiasMask | SpvImageOperandsLodMask;
	const uint32_t offset = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask;
	const uint32_t shared = SpvImageOperandsMakeTexelAvailableMask |
				SpvImageOperandsMakeTexelVisibleMask |
				SpvImageOperandsVolatileTexelMask;
	bool storage = l->texture.type->resource == IR_RESOURCE_IMAGE;
	uint32_t known = SpvImageOperandsGradMask | SpvImageOperandsConstOffsetsMask |
			 SpvImageOperandsSampleMask | SpvImageOperandsMinLodMask |
			 SpvImageOperandsNonPrivateTexelMask | SpvImageOperandsSignExtendMask |
			 SpvImageOperandsZeroExtendMask | SpvImageOperandsNontemporalMask |
			 (storage ? shared : offset | (l->sample.mode == IR_TEX_GATHER ? 0 : lod));
	uint32_t mask = operand < l->in->count ? l->in->words[operand++] : 0;
	unsigned offsets = 0;

	if (mask & ~known)
		spv_unsupported(l->r, "the image operands %#x", mask & ~known);
	if (mask & lod && l->sample.mode == IR_TEX_FETCH) {
		l->sample.src[SRC_LOD] = whole_number(l, operand++, 0);
	} else if (mask & lod) {
		l->sample.src[SRC_LOD] = real_number(l, operand++, 0);
		l->sample.mode = mask & SpvImageOperandsBiasMask ? IR_TEX_BIAS : IR_TEX_LOD;
	}
	if (mask & SpvImageOperandsGradMask) {
		read_gradients(l, operand);
		operand += 2;
	}
	if (mask & offset)
		l->sample.src[SRC_OFFSET] = read_offset(l, operand++, 0);
	if (mask & SpvImageOperandsConstOffsetsMask)
		offsets = operand++;
	if (mask & SpvImageOperandsSampleMask)
		l->sample_index = whole_number(l, operand++, 0);
	if (mask & SpvImageOperandsMinLodMask)
		read_minimum_lod(l, operand);
	if (storage && (mask & shared || l->texture.flags & IR_COHERENT))
		l->sample.flags = IR_COHERENT;
	return offsets;
}

/* A sparse lookup's result starts with a code, which only a residency query could read. */
static void give_texel(struct lookup *l, unsigned offsets)
{
	struct ir_builder *b = l->r->b;
	ir_value texel = ir_insert(b, &l->sample);
	struct spv_value result = spv_result(l->r, l->in);
	uint32_t first = result.type->op == SpvOpTypeStruct;

	if (first)
		result.comps[0] = ir_undef(b, spv_scalar_bits(result.type, 0));
	for (uint32_t i = 0; first + i < result.type->scalars && i < GATHERED_TEXELS; i++) {
		if (offsets) {
			l->sample.src[SRC_OFFSET] = read_offset(l, offsets, i);
			texel = ir_insert(b, &l->sample);
		}
		result.comps[first + i] = ir_extract(b, texel, offsets ? GATHER_ORIGIN : i);
	}
}

static void sample(struct spv_reader *r, const struct spv_instr *in, SpvOp op)
{
	struct lookup l = lookup_begin(r, in, 2);
	unsigned extra = l.operand + OPERAND_EXTRA;
	bool gather = op > SpvOpImageFetch;
	unsigned variant = gather ? 0 : op - SpvOpImageSampleImplicitLod;
	bool compare = variant & 2 || op == SpvOpImageDrefGather;
	ir_value scale = variant & 4 ?
				 ir_frcp(r->b, real_number(&l, l.operand + OPERAND_COORDINATES,
							   l.given_axes)) :
				 NULL;

	l.sample.mode = gather ? IR_TEX_GATHER : IR_TEX_AUTO;
	l.sample.src[SRC_COORDINATES] = read_coordinates(&l, scale);
	if (compare) {
		ir_value reference = real_number(&l, extra, 0);

		l.sample.src[SRC_REFERENCE] = scale ? ir_fmul(r->b, reference, scale) : reference;
	} else if (gather) {
		l.sample.mask = spv_constant(r, in, extra) % IR_MAX_COMPS;
	}
	give_texel(&l, read_operands(&l, extra + (compare || gather)));
}

static void fetch(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in, 2);

	l.sample.mode = IR_TEX_FETCH;
	read_operands(&l, l.operand + OPERAND_EXTRA);
	l.sample.src[SRC_COORDINATES] = checked_position(&l);
	if (l.texture.type->resource == IR_RESOURCE_IMAGE) {
		l.sample.mode = IR_TEX_READ;
		l.sample.src[SRC_LOD] = ir_uint(r->b, 0);
	}
	give_texel(&l, 0);
}

static void write_texel(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in, 0);
	struct spv_value texel = spv_value(r, in, OPERAND_EXTRA);
	ir_value comps[IR_MAX_COMPS];

	for (uint32_t i = 0; i < IR_MAX_COMPS; i++)
		comps[i] = i < texel.type->scalars ? texel.comps[i] : ir_uint(r->b, 0);
	read_operands(&l, OPERAND_EXTRA + 1);
	l.sample.op = IR_WRITE_IMAGE;
	l.sample.bits = l.sample.comps = 0;
	l.sample.src[SRC_COORDINATES] = checked_position(&l);
	l.sample.src[SRC_TEXEL] = ir_vec(r->b, comps, IR_MAX_COMPS);
	ir_insert(r->b, &l.sample);
	if (!l.texture.write_only)
		ir_emit(r->b, IR_MEMORY_BARRIER, .mode = IR_FENCE_AFTER_IMAGE_WRITE);
}

/* G13 has no image atomics: they go to the texel's memory, which must be in rows. */
static void texel_pointer(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in, 2);
	struct ir_builder *b = r->b;
	ir_value position[IR_MAX_COMPS];
	struct spv_pointer p = {
		.space = SPV_GLOBAL,
		.type = spv_type(r, in, 0)->element,
		.dynamic = ir_emit(b, IR_BUFFER_ADDRESS, .bits = 64, .base = l.texture.resource,
				   .src = { l.texture.index }),
		.texel_exists = ir_bool(b, true),
		.write_only = l.texture.write_only,
	};

	read_position(&l, position);
	for (unsigned axis = 0; axis < l.axes + l.layered; axis++) {
		ir_value stride_B =
			axis ? size_of(&l, IR_SIZE_ROW_B + axis - 1) : ir_uint(b, SPV_WORD_B);

		p.texel_exists =
			ir_iand(b, p.texel_exists, ir_ult(b, position[axis], size_of(&l, axis)));
		p.dynamic =
			ir_iadd(b, p.dynamic,
				ir_imul(b, ir_u2u(b, position[axis], 64), ir_u2u(b, stride_B, 64)));
	}
	spv_pointer_result(r, in, p);
}

static void query_size(struct spv_reader *r, const struct spv_instr *in)
{
	struct lookup l = lookup_begin(r, in, 2);
	struct ir_builder *b = r->b;
	ir_value level = in->op == SpvOpImageQuerySizeLod ? whole_number(&l, 3, 0) : ir_uint(b, 0);
	struct spv_value result = spv_result(r, in);
	unsigned axes = result.type->scalars - l.texture.type->arrayed;

	for (uint32_t i = 0; i < result.type->scalars; i++) {
		ir_value size =
			i < axes ? ir_alu_imm(b, IR_UMAX, ir_ushr(b, size_of(&l, i), level), 1) :
				   array_length(&l);

		result.comps[i] = ir_u2u(b, size, result.type->bits);
	}
}

static void query_count(struct spv_reader *r, const struct spv_instr *in, enum ir_tex_size which)
{
	struct lookup l = lookup_begin(r, in, 2);

	spv_scalar_result(r, in, ir_u2u(r->b, size_of(&l, which), spv_type(r, in, 0)->bits));
}

static void add_sampler(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer texture = spv_pointer(r, in, 2), sampler = spv_pointer(r, in, 3);

	if (sampler.space != SPV_RESOURCE)
		spv_unsupported(r, "samplers in variables (%%%u)", in->words[3]);
	texture.sampler = sampler.resource + 1;
	texture.sampler_index = sampler.index;
	spv_pointer_result(r, in, texture);
}

static void drop_sampler(struct spv_reader *r, const struct spv_instr *in)
{
	struct spv_pointer texture = spv_pointer(r, in, 2);

	texture.sampler = 0;
	texture.sampler_index = NULL;
	spv_pointer_result(r, in, texture);
}

bool spv_image(struct spv_reader *r, const struct spv_instr *in)
{
	SpvOp op = spirv_dense_image_op(in->op);

	switch (op) {
	case SpvOpSampledImage:
		add_sampler(r, in);
		return true;
	case SpvOpImage:
		drop_sampler(r, in);
		return true;
	case SpvOpImageSampleImplicitLod ... SpvOpImageSampleProjDrefExplicitLod:
	case SpvOpImageGather:
	case SpvOpImageDrefGather:
		sample(r, in, op);
		return true;
	case SpvOpImageFetch:
	case SpvOpImageRead:
		fetch(r, in);
		return true;
	case SpvOpImageWrite:
		write_texel(r, in);
		return true;
	case SpvOpImageTexelPointer:
		texel_pointer(r, in);
		return true;
	case SpvOpImageQuerySizeLod:
	case SpvOpImageQuerySize:
		query_size(r, in);
		return true;
	case SpvOpImageQueryLevels:
		query_count(r, in, IR_SIZE_LEVELS);
		return true;
	case SpvOpImageQuerySamples:
		query_count(r, in, IR_SIZE_SAMPLES);
		return true;
	case SpvOpImageQueryLod:
		spv_unsupported(r, "textureQueryLod");
	case SpvOpImageSparseTexelsResident:
		spv_unsupported(r, "residency queries on sparse textures");
	default:
		return false;
	}
}

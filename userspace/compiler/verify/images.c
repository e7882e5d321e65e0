/* SPDX-License-Identifier: MIT */
/* The types of image instructions, and which operands each kind of image takes. */
#include "compiler/verify/opcodes.h"
#include "compiler/verify/verify.h"

#define TEXEL_CHANNELS 4

struct image {
	uint32_t id, channel_type;
	SpvDim dim;
	bool arrayed, multisampled, storage;
	unsigned axes;
};

static struct image image_type(struct verifier *v, uint32_t id)
{
	const uint32_t *w = verify_expect(v, id, SpvOpTypeImage).words;
	unsigned axes = w[2] == SpvDim1D || w[2] == SpvDimBuffer ? 1 :
			w[2] == SpvDim3D || w[2] == SpvDimCube   ? 3 :
								   2;

	return (struct image){ id, w[1], w[2], w[4], w[5], w[6] == 2, axes };
}

static struct image sampled_image_type(struct verifier *v, uint32_t id)
{
	return image_type(v, verify_expect(v, id, SpvOpTypeSampledImage).words[1]);
}

static void check_coordinates(struct verifier *v, unsigned operand, SpvOp kind, unsigned count)
{
	unsigned given = verify_operand(v, operand, kind, 0).count;

	require(v, given >= count, "it has %u coordinates, but needs %u", given, count);
}

/* A cube's face and layer share one coordinate. */
static unsigned position_count(const struct image *image)
{
	return image->dim == SpvDimCube ? 3 : image->axes + image->arrayed;
}

/* `count` is 0 where any will do. */
static void check_texel(struct verifier *v, const struct image *image, uint32_t type,
			unsigned count)
{
	struct numbers n = verify_numbers(v, type),
		       channel = verify_numbers(v, image->channel_type);

	require(v, n.bits > 1 && (!count || n.count == count), "its texel has the wrong shape");
	require(v, !channel.count || (n.op == channel.op && n.bits == channel.bits),
		"its texel is not of the image's type");
}

static uint32_t result_texel(struct verifier *v, SpvOp op)
{
	if (op == v->in.op)
		return v->in.words[0];

	struct instr pair = verify_expect(v, v->in.words[0], SpvOpTypeStruct);

	require(v, pair.count == 3, "its result is not a residency code and a texel");
	verify_expect(v, pair.words[1], SpvOpTypeInt);
	return pair.words[2];
}

static void check_four_offsets(struct verifier *v, unsigned operand)
{
	struct instr array = verify_expect(v, verify_type_of(v, operand), SpvOpTypeArray);
	struct numbers offset = verify_numbers(v, array.words[1]);
	uint64_t length;

	require(v,
		verify_integer(v, array.words[2], &length) && length == 4 &&
			offset.op == SpvOpTypeInt && offset.count == 2,
		"its offsets are not four pairs of integers");
}

static void check_operand(struct verifier *v, const struct image *image, uint32_t which,
			  bool integer_lod, unsigned *next)
{
	switch (which) {
	case SpvImageOperandsBiasMask:
	case SpvImageOperandsLodMask:
	case SpvImageOperandsMinLodMask:
		verify_operand(v, (*next)++, integer_lod ? SpvOpTypeInt : SpvOpTypeFloat, 1);
		break;
	case SpvImageOperandsGradMask:
		verify_operand(v, (*next)++, SpvOpTypeFloat, image->axes);
		verify_operand(v, (*next)++, SpvOpTypeFloat, image->axes);
		break;
	case SpvImageOperandsConstOffsetMask:
		require(v, verify_is_constant(v, v->in.words[*next]),
			"its offset is not a constant");
		/* fall through */
	case SpvImageOperandsOffsetMask:
		verify_operand(v, (*next)++, SpvOpTypeInt, image->axes);
		break;
	case SpvImageOperandsConstOffsetsMask:
		check_four_offsets(v, (*next)++);
		break;
	case SpvImageOperandsSampleMask:
	case SpvImageOperandsMakeTexelAvailableMask:
	case SpvImageOperandsMakeTexelVisibleMask:
		verify_operand(v, (*next)++, SpvOpTypeInt, 1);
		break;
	default:
		break;
	}
}

static void check_operands(struct verifier *v, SpvOp op, const struct image *image, unsigned next)
{
	const uint32_t explicit = SpvImageOperandsLodMask | SpvImageOperandsGradMask;
	const uint32_t offsets = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask |
				 SpvImageOperandsConstOffsetsMask;
	uint32_t mask = next < v->in.count ? v->in.words[next++] : 0, banned = 0;
	bool samples = op < SpvOpImageFetch,
	     gathers = op == SpvOpImageGather || op == SpvOpImageDrefGather;
	bool implicit = samples && (op - SpvOpImageSampleImplicitLod) % 2 == 0;

	if (!implicit && !gathers)
		banned |= SpvImageOperandsBiasMask;
	if (!implicit && !(mask & SpvImageOperandsGradMask))
		banned |= SpvImageOperandsMinLodMask;
	if (implicit || image->multisampled)
		banned |= explicit;
	if (!samples)
		banned |= SpvImageOperandsGradMask;
	if (!gathers)
		banned |= SpvImageOperandsConstOffsetsMask;
	if (image->dim == SpvDimCube)
		banned |= offsets;
	foreach_bit(bit, mask & banned)
		verify_fail(v, "it cannot take %s here",
			    grammar_find(&grammar_ImageOperands, BIT(bit))->name);
	require(v, !samples || implicit || __builtin_popcount(mask & explicit) == 1,
		"it needs either Lod or Grad");
	require(v, __builtin_popcount(mask & offsets) <= 1, "it has two kinds of offset");
	require(v, !(mask & SpvImageOperandsSampleMask) == !image->multisampled,
		"a Sample goes with a multisampled image, and only with one");
	foreach_bit(bit, mask)
		check_operand(v, image, BIT(bit), !samples && !gathers, &next);
}

static void check_sample(struct verifier *v, SpvOp op)
{
	struct image image = sampled_image_type(v, verify_type_of(v, 2));
	bool gathers = op > SpvOpImageFetch;
	unsigned variant = gathers ? 0 : op - SpvOpImageSampleImplicitLod;
	bool compares = variant & 2 || op == SpvOpImageDrefGather, projects = variant & 4;
	bool integers = v->kernel && verify_numbers(v, verify_type_of(v, 3)).op == SpvOpTypeInt;

	require(v, !image.multisampled && image.dim != SpvDimBuffer, "its image cannot be sampled");
	require(v, !projects || (!image.arrayed && image.dim != SpvDimCube),
		"its image cannot be projected on");
	require(v, !gathers || (image.axes > 1 && image.dim != SpvDim3D),
		"its image cannot be gathered from");
	check_texel(v, &image, result_texel(v, op), compares && !gathers ? 1 : TEXEL_CHANNELS);
	check_coordinates(v, 3, integers ? SpvOpTypeInt : SpvOpTypeFloat,
			  image.axes + image.arrayed + projects);
	if (compares || gathers)
		verify_operand(v, 4, compares ? SpvOpTypeFloat : SpvOpTypeInt, 1);
	check_operands(v, op, &image, 4 + (compares || gathers));
}

static void check_texel_access(struct verifier *v, SpvOp op)
{
	unsigned first = op == SpvOpImageWrite ? 0 : 2;
	struct image image = image_type(v, verify_type_of(v, first));

	require(v,
		op == SpvOpImageFetch ?
			!image.storage && image.dim != SpvDimCube :
			(image.storage || v->kernel) && (first || image.dim != SpvDimSubpassData),
		"its image is not of the right kind");
	check_texel(v, &image, first ? result_texel(v, op) : verify_type_of(v, 2),
		    op == SpvOpImageFetch ? TEXEL_CHANNELS : 0);
	check_coordinates(v, first + 1, SpvOpTypeInt, position_count(&image));
	check_operands(v, op, &image, first ? 4 : 3);
}

static void check_texel_pointer(struct verifier *v)
{
	struct instr result = verify_expect(v, v->in.words[0], SpvOpTypePointer);
	struct image image =
		image_type(v, verify_expect(v, verify_type_of(v, 2), SpvOpTypePointer).words[2]);

	require(v, result.words[1] == SpvStorageClassImage && result.words[2] == image.channel_type,
		"its result does not point to the image's texels");
	require(v, image.storage && image.dim != SpvDimSubpassData, "its image is not for storage");
	verify_operand(v, 3, SpvOpTypeInt, position_count(&image));
	verify_operand(v, 4, SpvOpTypeInt, 1);
}

static void check_query(struct verifier *v, SpvOp op)
{
	struct image image = image_type(v, verify_type_of(v, 2));
	bool has_levels = image.dim <= SpvDimCube && !image.multisampled;
	bool sizes = op == SpvOpImageQuerySizeLod || op == SpvOpImageQuerySize;

	verify_result(v, SpvOpTypeInt,
		      sizes ? image.axes - (image.dim == SpvDimCube) + image.arrayed : 1);
	if (op == SpvOpImageQuerySizeLod)
		verify_operand(v, 3, SpvOpTypeInt, 1);
	require(v,
		op == SpvOpImageQuerySamples ? image.multisampled :
		op == SpvOpImageQuerySize    ? !has_levels || image.storage || v->kernel :
					       has_levels,
		"its image is not of the right kind");
}

bool verify_image(struct verifier *v)
{
	SpvOp op = spirv_dense_image_op(v->in.op);

	switch (op) {
	case SpvOpSampledImage:
		verify_same(v, 2, sampled_image_type(v, v->in.words[0]).id);
		verify_expect(v, verify_type_of(v, 3), SpvOpTypeSampler);
		break;
	case SpvOpImage:
		require(v, sampled_image_type(v, verify_type_of(v, 2)).id == v->in.words[0],
			"its result is not its operand's image");
		break;
	case SpvOpImageSampleImplicitLod ... SpvOpImageSampleProjDrefExplicitLod:
	case SpvOpImageGather:
	case SpvOpImageDrefGather:
		check_sample(v, op);
		break;
	case SpvOpImageFetch:
	case SpvOpImageRead:
	case SpvOpImageWrite:
		check_texel_access(v, op);
		break;
	case SpvOpImageTexelPointer:
		check_texel_pointer(v);
		break;
	case SpvOpImageQuerySizeLod:
	case SpvOpImageQuerySize:
	case SpvOpImageQueryLevels:
	case SpvOpImageQuerySamples:
		check_query(v, op);
		break;
	default:
		return false;
	}
	return true;
}

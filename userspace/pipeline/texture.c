/* SPDX-License-Identifier: MIT */
/* An image as a shader sees it: with a shape, a range of levels and a swizzle. */
#include "pipeline/context.h"

static const enum g13_dimension dimensions[] = {
	[IR_DIM_2D] = G13_DIMENSION_2D,
	[IR_DIM_2D_ARRAY] = G13_DIMENSION_2D_ARRAY,
	[IR_DIM_3D] = G13_DIMENSION_3D,
	[IR_DIM_CUBE] = G13_DIMENSION_CUBE,
	[IR_DIM_CUBE_ARRAY] = G13_DIMENSION_CUBE_ARRAY,
	[IR_DIM_2D_MS] = G13_DIMENSION_2D_MS,
	[IR_DIM_2D_MS_ARRAY] = G13_DIMENSION_2D_MS_ARRAY,
};

/*
 * A fetch obeys its sampler's wrap modes, so a border of zeros gives robustness (implied by Mesa).
 */
const struct g13_sampler fetch_sampler = {
	.max_lod_64ths = PIPE_MAX_LOD_64THS,
	.mip_filter = G13_MIP_FILTER_NEAREST,
	.wrap_s = G13_WRAP_CLAMP_TO_BORDER,
	.wrap_t = G13_WRAP_CLAMP_TO_BORDER,
	.wrap_r = G13_WRAP_CLAMP_TO_BORDER,
};

bool image_has_shape(const struct pipe_image *image, enum ir_resource_kind use, enum ir_tex_dim dim)
{
	bool cubes = image->dim == IR_DIM_CUBE || image->dim == IR_DIM_CUBE_ARRAY;

	if (!image->tiled)
		return dim == IR_DIM_2D || dim == IR_DIM_2D_ARRAY;
	if (use == IR_RESOURCE_IMAGE && cubes)
		return dim == IR_DIM_2D_ARRAY;
	/* Attachments are read as arrays, whether or not they have layers. */
	if (use == IR_RESOURCE_ATTACHMENT &&
	    (image->dim == IR_DIM_2D || image->dim == IR_DIM_2D_MS))
		return dim == (image->samples ? IR_DIM_2D_MS_ARRAY : IR_DIM_2D_ARRAY);
	return dim == image->dim;
}

static unsigned first_level(const struct pipe_texture *texture)
{
	return MIN(texture->first_level, pipe_image_levels(texture->image) - 1);
}

unsigned texture_size(const struct pipe_texture *texture, enum ir_tex_size which)
{
	const struct pipe_image *image = texture->image;
	unsigned levels = pipe_image_levels(image) - first_level(texture);
	const unsigned sizes[] = {
		[IR_SIZE_WIDTH] = minify(image->width_px, first_level(texture)),
		[IR_SIZE_HEIGHT] = minify(image->height_px, first_level(texture)),
		[IR_SIZE_LAYERS] = image->layers,
		[IR_SIZE_LEVELS] =
			texture->level_count ? MIN(texture->level_count, levels) : levels,
		[IR_SIZE_SAMPLES] = MAX(image->samples, 1),
		[IR_SIZE_ROW_B] = image->stride_B,
		[IR_SIZE_LAYER_B] = image->layer_stride_B,
	};

	return sizes[which];
}

struct g13_texture texture_descriptor(const struct pipe_texture *texture, enum ir_tex_dim dim)
{
	const struct pipe_image *image = texture->image;
	struct g13_texture descriptor =
		image_texture(image, !image->tiled && dim == IR_DIM_2D_ARRAY);

	if (image->tiled) {
		descriptor.dimension = dimensions[dim];
		descriptor.tiling = G13_TILING_GPU;
		descriptor.depth =
			image->layers /
			(dim == IR_DIM_CUBE || dim == IR_DIM_CUBE_ARRAY ? CUBE_FACES : 1);
		descriptor.samples = image->samples == 4 ? G13_SAMPLE_COUNT_4 : G13_SAMPLE_COUNT_2;
		descriptor.mipmapped = image->mipmapped;
		descriptor.page_aligned_layers = image->layers > 1;
		descriptor.first_level = first_level(texture);
		descriptor.last_level =
			descriptor.first_level + texture_size(texture, IR_SIZE_LEVELS) - 1;
	}
	if (descriptor.channels == G13_CHANNELS_R32 && !texture->swizzled) {
		descriptor.swizzle_g = descriptor.swizzle_b = G13_SWIZZLE_ZERO;
		descriptor.swizzle_a = G13_SWIZZLE_ONE;
	}
	if (texture->swizzled) {
		descriptor.swizzle_r = texture->swizzle[0];
		descriptor.swizzle_g = texture->swizzle[1];
		descriptor.swizzle_b = texture->swizzle[2];
		descriptor.swizzle_a = texture->swizzle[3];
	}
	return descriptor;
}

struct g13_pbe texture_pbe(const struct pipe_texture *texture, enum ir_tex_dim dim)
{
	const struct pipe_image *image = texture->image;
	struct g13_pbe descriptor = image_pbe(image, !image->tiled && dim == IR_DIM_2D_ARRAY);

	if (descriptor.channels == G13_CHANNELS_R32)
		descriptor.swizzle_g = descriptor.swizzle_b = descriptor.swizzle_a = G13_SWIZZLE_R;
	if (image->tiled) {
		descriptor.dimension = dimensions[dim];
		descriptor.tiling = G13_TILING_GPU;
		descriptor.layers = image->layers;
		descriptor.mipmapped = image->mipmapped;
		descriptor.page_aligned_layers = image->layers > 1;
		descriptor.level = first_level(texture);
		descriptor.levels = pipe_image_levels(image);
	}
	return descriptor;
}

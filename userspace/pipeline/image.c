/* SPDX-License-Identifier: MIT */
/*
 * Images and their descriptors. Shaders read through a texture descriptor, and write through one
 * for the PBE, the pixel back end. These rules are implied by Mesa (layout.c, agx_state.c):
 *
 * - A linear image's descriptor gives its stride, which is a multiple of 16 bytes. Its layers are
 *   described in the last 8 bytes, which the hardware reads only if `extended` is set.
 * - A tiled image's descriptor gives no level offsets and no layer stride. The hardware works them
 *   out, so ours must agree. A mipmapped layer holds the whole chain of levels.
 * - The PBE can write the layers of a tiled image only if each starts on a page.
 */
#include "pipeline/context.h"

#define CACHE_LINE_B 128

static const struct {
	unsigned texel_B;
	enum g13_channels channels;
	enum g13_channel_type type;
} formats[] = {
	[PIPE_RGBA8] = { 4, G13_CHANNELS_R8G8B8A8, G13_CHANNEL_TYPE_UNORM },
	[PIPE_RGBA32F] = { 16, G13_CHANNELS_R32G32B32A32, G13_CHANNEL_TYPE_FLOAT },
	[PIPE_R32F] = { 4, G13_CHANNELS_R32, G13_CHANNEL_TYPE_FLOAT },
	[PIPE_R32UI] = { 4, G13_CHANNELS_R32, G13_CHANNEL_TYPE_UINT },
	[PIPE_R32I] = { 4, G13_CHANNELS_R32, G13_CHANNEL_TYPE_SINT },
};

unsigned image_texel_B(const struct pipe_image *image)
{
	return formats[image->format].texel_B * MAX(image->samples, 1);
}

static uint8_t *image_row(const struct pipe_image *image, unsigned layer, unsigned y)
{
	return (uint8_t *)image->memory->map + layer * image->layer_stride_B +
	       (size_t)y * image->stride_B;
}

static bool check_size(const struct pipe_image *image, struct error *error)
{
	return (image->width_px - 1 < PIPE_MAX_IMAGE_PX &&
		image->height_px - 1 < PIPE_MAX_IMAGE_PX && image->layers - 1 < PIPE_MAX_LAYERS) ||
	       error_set(error, ERROR_INPUT,
			 "an image of %ux%u with %u layers: sides go from 1 to %u, layers to %u",
			 image->width_px, image->height_px, image->layers, PIPE_MAX_IMAGE_PX,
			 PIPE_MAX_LAYERS);
}

unsigned pipe_image_levels(const struct pipe_image *image)
{
	return image->mipmapped ? g13_log2(MAX(image->width_px, image->height_px)) + 1 : 1;
}

static uint64_t level_offset_B(const struct pipe_image *image, unsigned level)
{
	uint64_t offset_B = 0;

	for (unsigned l = 0; l < level; l++)
		offset_B += ALIGN_UP(tiled_size_B(image_texel_B(image), minify(image->width_px, l),
						  minify(image->height_px, l)),
				     CACHE_LINE_B);
	return offset_B;
}

bool pipe_tiled_image_create(struct pipe_context *context, struct pipe_image *image,
			     struct error *error)
{
	bool powers_of_two =
		__builtin_popcount(image->width_px) + __builtin_popcount(image->height_px) == 2;
	bool multisampled = image->dim == IR_DIM_2D_MS || image->dim == IR_DIM_2D_MS_ARRAY;
	bool cubes = image->dim == IR_DIM_CUBE || image->dim == IR_DIM_CUBE_ARRAY;

	if (!check_size(image, error))
		return false;
	if (multisampled ? image->samples != 2 && image->samples != 4 : image->samples)
		return error_set(error, ERROR_INPUT, "this image cannot have %u samples",
				 image->samples);
	if (cubes && image->layers % CUBE_FACES)
		return error_set(error, ERROR_INPUT, "%u layers are not whole cubes",
				 image->layers);
	if (formats[image->format].texel_B != sizeof(uint32_t) ||
	    (image->mipmapped && (image->dim != IR_DIM_2D || !powers_of_two)))
		return error_set(
			error, ERROR_UNSUPPORTED,
			"a tiled image needs texels of 4 bytes, and for mipmaps two sides that are powers of two");
	image->tiled = true;
	image->layer_stride_B = level_offset_B(image, pipe_image_levels(image));
	if (image->layers > 1)
		image->layer_stride_B = ALIGN_UP(image->layer_stride_B, GPU_PAGE_B);
	image->memory =
		pipe_buffer_create(context, NULL, image->layer_stride_B * image->layers, error);
	return image->memory;
}

void *pipe_image_texel(const struct pipe_image *image, unsigned level, unsigned layer, unsigned x,
		       unsigned y)
{
	if (!image->tiled)
		return image_row(image, layer, y) + (size_t)x * formats[image->format].texel_B;
	return image_row(image, layer, 0) + level_offset_B(image, level) +
	       image_texel_B(image) * tiled_texel(image_texel_B(image),
						  minify(image->width_px, level),
						  minify(image->height_px, level), x, y);
}

bool pipe_image_create(struct pipe_context *context, struct pipe_image *image,
		       enum pipe_format format, unsigned width_px, unsigned height_px,
		       unsigned layers, const void *texels, struct error *error)
{
	size_t row_B = (size_t)width_px * formats[format].texel_B;

	*image = (struct pipe_image){
		.format = format, .width_px = width_px, .height_px = height_px, .layers = layers
	};
	if (!check_size(image, error))
		return false;

	image->stride_B = ALIGN_UP(row_B, CACHE_LINE_B);
	image->layer_stride_B = (uint64_t)image->stride_B * height_px;
	image->memory = pipe_buffer_create(context, NULL, image->layer_stride_B * layers, error);
	for (size_t y = 0; image->memory && texels && y < (size_t)height_px * layers; y++)
		memcpy(image_row(image, 0, y), (const uint8_t *)texels + y * row_B, row_B);
	return image->memory;
}

#define IMAGE_FIELDS(image, layered)                                                               \
	.dimension = (layered) ? G13_DIMENSION_2D_ARRAY : G13_DIMENSION_2D,                        \
	.tiling = G13_TILING_LINEAR, .channels = formats[(image)->format].channels,                \
	.type = formats[(image)->format].type, .swizzle_r = G13_SWIZZLE_R,                         \
	.swizzle_g = G13_SWIZZLE_G, .swizzle_b = G13_SWIZZLE_B, .swizzle_a = G13_SWIZZLE_A,        \
	.width = (image)->width_px, .height = (image)->height_px, .address = (image)->memory->va,  \
	.linear_stride_B = (image)->stride_B, .extended = (layered),                               \
	.linear_layers = (layered) ? (image)->layers : 0,                                          \
	.linear_layer_stride_B = (layered) ? (image)->layer_stride_B : 0

struct g13_texture image_texture(const struct pipe_image *image, bool layered)
{
	return (struct g13_texture){ IMAGE_FIELDS(image, layered) };
}

struct g13_pbe image_pbe(const struct pipe_image *image, bool layered)
{
	return (struct g13_pbe){ IMAGE_FIELDS(image, layered) };
}

uint64_t image_upload_texture(struct cmd_pool *pool, const struct pipe_image *image)
{
	struct cmd_ptr ptr = cmd_pool_alloc(pool, G13_TEXTURE_SIZE_B);

	g13_texture_pack(ptr.map, image_texture(image, image->layers > 1));
	return ptr.va;
}

uint64_t image_upload_pbe(struct cmd_pool *pool, const struct pipe_image *image)
{
	struct cmd_ptr ptr = cmd_pool_alloc(pool, G13_PBE_SIZE_B);

	g13_pbe_pack(ptr.map, image_pbe(image, image->layers > 1));
	return ptr.va;
}

/* SPDX-License-Identifier: MIT */
/* Render targets: a linear RGBA8 image, and tiled depth. */
#include "pipeline/context.h"

uint64_t target_depth_layer_B(const struct pipe_target *target)
{
	return ALIGN_UP(
		tiled_size_B(sizeof(float), target->colour.width_px, target->colour.height_px),
		GPU_PAGE_B);
}

bool pipe_target_create(struct pipe_context *context, struct pipe_target *target, unsigned width_px,
			unsigned height_px, unsigned layers, struct error *error)
{
	target->depth = NULL;
	if (pipe_image_create(context, &target->colour, PIPE_RGBA8, width_px, height_px, layers,
			      NULL, error))
		target->depth = pipe_buffer_create(context, NULL,
						   target_depth_layer_B(target) * layers, error);
	if (!target->depth)
		pipe_target_destroy(context, target);
	return target->depth;
}

void pipe_target_destroy(struct pipe_context *context, struct pipe_target *target)
{
	pipe_buffer_destroy(context, target->colour.memory);
	pipe_buffer_destroy(context, target->depth);
	*target = (struct pipe_target){ 0 };
}

static bool begin_read(struct pipe_context *context, const struct pipe_target *target,
		       unsigned layer, struct error *error)
{
	if (layer >= target->colour.layers)
		return error_set(error, ERROR_INPUT, "the target has no layer %u", layer);
	return pipe_flush(context, error);
}

bool pipe_read_colour(struct pipe_context *context, const struct pipe_target *target,
		      unsigned layer, uint8_t *rgba, struct error *error)
{
	const struct pipe_image *image = &target->colour;
	size_t row_B = image->width_px * sizeof(uint32_t);

	if (!begin_read(context, target, layer, error))
		return false;
	for (unsigned y = 0; y < image->height_px; y++)
		memcpy(rgba + y * row_B, pipe_image_texel(image, 0, layer, 0, y), row_B);
	return true;
}

bool pipe_read_depth(struct pipe_context *context, const struct pipe_target *target, unsigned layer,
		     float *depth, struct error *error)
{
	if (!begin_read(context, target, layer, error))
		return false;

	const float *texels = (const float *)target->depth->map +
			      layer * (target_depth_layer_B(target) / sizeof(float));

	for (unsigned y = 0; y < target->colour.height_px; y++) {
		for (unsigned x = 0; x < target->colour.width_px; x++)
			*depth++ = texels[tiled_texel(sizeof(float), target->colour.width_px,
						      target->colour.height_px, x, y)];
	}
	return true;
}

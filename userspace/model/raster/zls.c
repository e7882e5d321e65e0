// SPDX-License-Identifier: MIT
/*
 * The ZLS unit (Z load and store), which moves depth and stencil at each end of a tile. They are
 * separate images, laid out as textures are, so that a shader can sample them. Their layer strides
 * count pages (implied by Mesa's layout/layout.c), though the UAPI's header says bytes.
 */
#include "model/raster/fragment.h"

static void describe(struct worker *worker, const struct render *render, struct image *image,
		     const struct drm_asahi_zls_buffer *buffer, enum g13_channels channels,
		     bool twiddled, bool compressed)
{
	struct g13_zls_pixels size =
		mmu_unpack(worker, zls_pixels, &render->command->isp_zls_pixels);

	*image = (struct image){
		.tiling = twiddled ? G13_TILING_TWIDDLED : G13_TILING_GPU,
		.address = buffer->base & -(uint64_t)sizeof(float),
		.samples = render->tile.samples,
	};
	texel_format_init(&image->format, channels, G13_CHANNEL_TYPE_UINT, 0);
	image_lay_out(image,
		      &(struct image_shape){ size.width, size.height, render->command->layers,
					     .metadata = compressed ? buffer->comp_base : 0 });
	image->layer_stride_B =
		(uint64_t)mmu_unpack(worker, zls_stride, &buffer->stride).pages * MODEL_PAGE_B;
	image->metadata_stride_B =
		mmu_unpack(worker, zls_metadata_stride, &buffer->comp_stride).lines * IMAGE_LINE_B;
}

void zls_set_up(struct worker *worker, struct render *render)
{
	const struct drm_asahi_cmd_render *command = render->command;
	struct g13_zls_control zls = render->zls =
		mmu_unpack(worker, zls_control, &command->zls_ctrl);

	if (zls.depth_resolve || zls.stencil_resolve)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "a depth or stencil resolve");

	enum g13_channels depth = depth_is_unorm(render) ? G13_CHANNELS_R16 : G13_CHANNELS_R32;

	if (zls.depth_load || zls.depth_store || (render->is_partial && command->depth.base)) {
		describe(worker, render, &render->depth[0], &command->depth, depth,
			 zls.depth_load_tiling, zls.depth_load_compressed);
		describe(worker, render, &render->depth[1], &command->depth, depth,
			 zls.depth_store_tiling, zls.depth_store_compressed);
	}
	if (zls.stencil_load || zls.stencil_store ||
	    (render->is_partial && command->stencil.base)) {
		describe(worker, render, &render->stencil[0], &command->stencil, G13_CHANNELS_R8,
			 zls.stencil_load_tiling, zls.stencil_load_compressed);
		describe(worker, render, &render->stencil[1], &command->stencil, G13_CHANNELS_R8,
			 zls.stencil_store_tiling, zls.stencil_store_compressed);
	}
	if (zls.depth_store)
		observe(worker, EVENT_IMAGE,
			.image = &(struct image_access){ &render->depth[1],
							 .use = IMAGE_DEPTH_STORE });
	if (zls.stencil_store)
		observe(worker, EVENT_IMAGE,
			.image = &(struct image_access){ &render->stencil[1],
							 .use = IMAGE_DEPTH_STORE });
}

#define TILE_ARRAY(tile, samples)                                                                  \
	(&(struct texel_array){ samples, (tile)->box.end_x - (tile)->box.min_x,                    \
				(tile)->box.end_y - (tile)->box.min_y, sizeof((samples)[0][0]),    \
				sizeof((samples)[0]) })

#define foreach_sample(tile, s, pixel)                                                             \
	for (unsigned s = 0, samples_ = (tile)->render->tile.samples; s < samples_; s++)           \
		for (unsigned pixel = 0; pixel < TILE_PIXELS; pixel++)

/* The tile holds 16-bit depths as floats. */
static VECTORISED void move(struct tile *tile, const struct image *image, bool store)
{
	struct texel_position corner = { tile->box.min_x, tile->box.min_y, .layer = tile->layer };
	uint16_t unorm[MAX_SAMPLES][TILE_PIXELS];

	mmu_sync(tile->worker);
	if (image->format.size_B == sizeof(uint8_t)) {
		image_copy(tile->worker, image, &corner, TILE_ARRAY(tile, tile->stencil), store);
	} else if (image->format.size_B == sizeof(float)) {
		image_copy(tile->worker, image, &corner, TILE_ARRAY(tile, tile->depth), store);
	} else {
		foreach_sample(tile, s, pixel)
			unorm[s][pixel] = (int32_t)tile->depth[s][pixel];
		image_copy(tile->worker, image, &corner, TILE_ARRAY(tile, unorm), store);
		if (!store)
			foreach_sample(tile, s, pixel)
				tile->depth[s][pixel] = unorm[s][pixel];
	}
}

VECTORISED void zls_load(struct tile *tile)
{
	const struct render *render = tile->render;
	const struct drm_asahi_cmd_render *command = render->command;
	uint32_t bits = command->isp_bgobjdepth;
	float clear = depth_is_unorm(render) ? (uint16_t)bits : bits_float(bits);

	foreach_sample(tile, s, pixel)
		tile->depth[s][pixel] = clear;
	memset(tile->stencil,
	       mmu_unpack(tile->worker, background_values, &command->isp_bgobjvals).stencil,
	       render->tile.samples * sizeof(tile->stencil[0]));

	if (tile->resumes ? command->depth.base : render->zls.depth_load)
		move(tile, &render->depth[0], false);
	if (tile->resumes ? command->stencil.base : render->zls.stencil_load)
		move(tile, &render->stencil[0], false);
}

/* A partial render stores whichever buffers exist, even if the command would discard them. */
void zls_store(struct tile *tile)
{
	const struct render *render = tile->render;

	if (render->is_partial ? render->command->depth.base : render->zls.depth_store)
		move(tile, &render->depth[1], true);
	if (render->is_partial ? render->command->stencil.base : render->zls.stencil_store)
		move(tile, &render->stencil[1], true);
}

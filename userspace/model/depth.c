// SPDX-License-Identifier: MIT
/* Depth and stencil: their tests, and the loads and stores at each end of a tile. */
#include "model/fragment.h"

static bool is_unorm(const struct render *render)
{
	return render->zls.depth_format == G13_ZLS_FORMAT_UNORM16;
}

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

void depth_set_up(struct worker *worker, struct render *render)
{
	const struct drm_asahi_cmd_render *command = render->command;
	struct g13_zls_control zls = render->zls =
		mmu_unpack(worker, zls_control, &command->zls_ctrl);

	if (zls.depth_resolve || zls.stencil_resolve)
		worker_fault(worker, MODEL_FAULT_UNIMPLEMENTED, "a depth or stencil resolve");
	if (zls.depth_load || zls.depth_store)
		describe(worker, render, &render->depth, &command->depth,
			 is_unorm(render) ? G13_CHANNELS_R16 : G13_CHANNELS_R32,
			 zls.depth_load_tiling || zls.depth_store_tiling,
			 zls.depth_load_compressed || zls.depth_store_compressed);
	if (zls.stencil_load || zls.stencil_store)
		describe(worker, render, &render->stencil, &command->stencil, G13_CHANNELS_R8,
			 zls.stencil_load_tiling || zls.stencil_store_tiling,
			 zls.stencil_load_compressed || zls.stencil_store_compressed);
}

#define TILE_ARRAY(tile, samples)                                                                  \
	(&(struct texel_array){ samples, (tile)->box.end_x - (tile)->box.min_x,                    \
				(tile)->box.end_y - (tile)->box.min_y, sizeof((samples)[0]),       \
				sizeof((samples)[0][0]), sizeof((samples)[0][0][0]) })

/* The tile holds 16-bit depths as floats. */
static void move(struct tile *tile, const struct image *image, bool store)
{
	struct texel_position corner = { tile->box.min_x, tile->box.min_y, .layer = tile->layer };
	typeof(image_load) *copy = store ? image_store : image_load;
	uint16_t unorm[TILE_SIDE][TILE_SIDE][MAX_SAMPLES];

	mmu_sync(tile->worker);
	if (image->format.size_B == sizeof(uint8_t)) {
		copy(tile->worker, image, &corner, TILE_ARRAY(tile, tile->stencil));
	} else if (image->format.size_B == sizeof(float)) {
		copy(tile->worker, image, &corner, TILE_ARRAY(tile, tile->depth));
	} else {
		for (unsigned y = 0; y < TILE_SIDE; y++)
			for (unsigned x = 0; x < TILE_SIDE; x++)
				for (unsigned s = 0; s < MAX_SAMPLES; s++)
					unorm[y][x][s] = tile->depth[y][x][s];
		copy(tile->worker, image, &corner, TILE_ARRAY(tile, unorm));
		for (unsigned y = 0; !store && y < TILE_SIDE; y++)
			for (unsigned x = 0; x < TILE_SIDE; x++)
				for (unsigned s = 0; s < MAX_SAMPLES; s++)
					tile->depth[y][x][s] = unorm[y][x][s];
	}
}

void depth_load(struct tile *tile)
{
	const struct render *render = tile->render;
	uint32_t bits = render->command->isp_bgobjdepth;
	float clear = is_unorm(render) ? (uint16_t)bits : bits_float(bits);

	for (unsigned y = 0; y < TILE_SIDE; y++)
		for (unsigned x = 0; x < TILE_SIDE; x++)
			for (unsigned s = 0; s < MAX_SAMPLES; s++)
				tile->depth[y][x][s] = clear;
	memset(tile->stencil,
	       mmu_unpack(tile->worker, background_values, &render->command->isp_bgobjvals).stencil,
	       sizeof(tile->stencil));

	if (render->zls.depth_load)
		move(tile, &render->depth, false);
	if (render->zls.stencil_load)
		move(tile, &render->stencil, false);
}

void depth_store(struct tile *tile)
{
	if (tile->render->zls.depth_store)
		move(tile, &tile->render->depth, true);
	if (tile->render->zls.stencil_store)
		move(tile, &tile->render->stencil, true);
}

/* The function's three bits stand for less, equal and greater. */
INLINE bool passes(enum g13_zs_func function, float value, float stored)
{
	return function >> (value < stored ? 0 : value == stored ? 1 : 2) & 1;
}

static uint8_t stencil_apply(enum g13_stencil_op op, uint8_t stored, uint8_t reference)
{
	switch (op) {
	case G13_STENCIL_OP_ZERO:
		return 0;
	case G13_STENCIL_OP_REPLACE:
		return reference;
	case G13_STENCIL_OP_INCREMENT_SATURATE:
		return stored + (stored < UINT8_MAX);
	case G13_STENCIL_OP_DECREMENT_SATURATE:
		return stored - (stored > 0);
	case G13_STENCIL_OP_INVERT:
		return ~stored;
	case G13_STENCIL_OP_INCREMENT_WRAP:
		return stored + 1;
	case G13_STENCIL_OP_DECREMENT_WRAP:
		return stored - 1;
	default:
		return stored;
	}
}

static bool stencil_test(const struct ppp_side *side, uint8_t *stored, bool depth_passes,
			 const struct depth_override *override)
{
	const struct g13_ppp_stencil *state = &side->stencil;
	uint8_t reference = override && override->has_stencil ? override->stencil :
								side->face.stencil_reference;
	bool pass = passes(state->func, reference & state->read_mask, *stored & state->read_mask);
	enum g13_stencil_op op = !pass        ? state->stencil_fail :
				 depth_passes ? state->depth_pass :
						state->depth_fail;

	*stored ^= (*stored ^ stencil_apply(op, *stored, reference)) & state->write_mask;
	return pass;
}

VECTORISED unsigned depth_test(struct tile *tile, const struct surface *surface, unsigned quad_x,
			       unsigned quad_y, unsigned samples,
			       const struct depth_override *override)
{
	const struct render *render = tile->render;
	const struct primitive *primitive = surface->primitive;
	const struct ppp *ppp = primitive->draw->ppp;
	const struct ppp_side *side = &ppp->sides[primitive->back_facing];
	const struct ppp_view *view = &ppp->views[primitive->view];
	enum g13_zs_func function = side->face.depth_func & side->object.depth_func;
	bool writes = !(side->face.no_depth_write && side->object.no_depth_write);

	if (function == G13_ZS_FUNC_ALWAYS && !writes && !ppp->control.stencil_test) {
		tile->passed_samples += __builtin_popcount(samples);
		return samples;
	}

	foreach_bit(bit, samples) {
		unsigned s = bit % MAX_SAMPLES, pixel = bit / MAX_SAMPLES;
		unsigned x = quad_x + pixel % 2, y = quad_y + pixel / 2;
		float pixel_x = (tile->box.min_x + x) % TILE_SIDE,
		      pixel_y = (tile->box.min_y + y) % TILE_SIDE;
		float *stored = &tile->depth[y][x][s];
		float depth =
			override && override->has_depth ?
				override->depth :
				plane_at(surface->depth,
					 pixel_x + render->sample_positions[s].x / (float)SUBPIXELS,
					 pixel_y +
						 render->sample_positions[s].y / (float)SUBPIXELS);

		depth = float_clamp(depth, view->min_z, view->max_z);
		if (is_unorm(render))
			depth = float_to_unorm(depth, 16);

		bool pass = passes(function, depth, *stored);

		if (ppp->control.stencil_test)
			pass &= stencil_test(ppp->control.two_sided_stencil ? side : ppp->sides,
					     &tile->stencil[y][x][s], pass, override);
		if (pass && writes)
			*stored = depth;
		if (!pass)
			samples &= ~BIT(bit);
		tile->passed_samples += pass;
	}
	return samples;
}

void depth_count(struct tile *tile)
{
	uint64_t passed = tile->passed_samples;

	tile->passed_samples = 0;
	if (!passed || tile->draw->ppp->control.visibility == G13_VISIBILITY_NONE)
		return;

	const struct ppp *ppp = tile->draw->ppp;
	uint64_t slot =
		tile->render->command->isp_oclqry_base / sizeof(uint64_t) + ppp->occlusion_index;

	mmu_sync(tile->worker);

	uint64_t *counter =
		mmu_map(tile->worker, slot * sizeof(uint64_t), true, "occlusion counter");

	if (ppp->control.visibility == G13_VISIBILITY_COUNTING)
		__atomic_fetch_add(counter, passed, __ATOMIC_RELAXED);
	else
		__atomic_fetch_or(counter, 1, __ATOMIC_RELAXED);
}

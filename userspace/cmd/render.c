/* SPDX-License-Identifier: MIT */
/*
 * The render command. The kernel driver checks its flags, sizes and sample count, but hands every
 * address and register value to the firmware unchecked. So these rules are implied by Mesa
 * (agx_pipe.c), and none was tried on hardware by us:
 *
 * - Without PROCESS_EMPTY_TILES, a tile that no primitive touches runs neither the background nor
 *   the end-of-tile program, so a clear needs the flag.
 * - The driver starts the tiler's memory small, and grows it only after an overflow. So a first
 *   large draw has partial renders, and partial_bg must load the colour, never clear it.
 * - The driver reuses zls_ctrl for partial renders, so depth is always stored.
 * - isp_merge_upper_* is tan 60 degrees divided by the size, although the UAPI header multiplies.
 * - depth.stride counts pages, although the UAPI header says bytes.
 *
 * Depth is never compressed. The driver once marked compression as mandatory on the Pro, Max and
 * Ultra, but the upstream UAPI has no such flag, and Mesa chooses without regard to the chip.
 */
#include "cmd/render.h"

/* Mesa's values, here and in fields named unknown_*. */
#define PROGRAM_TAG 4
#define TAN_60_DEGREES 1.732051f

static struct drm_asahi_bg_eot tile_program(struct cmd_usc usc, bool is_background)
{
	usc.counts.unknown_16 = is_background ? UINT16_MAX : 0;
	return (struct drm_asahi_bg_eot){
		.usc = g13_word(program_pointer, 0, .offset = usc.offset, .tag = PROGRAM_TAG),
		.rsrc_spec = g13_shader_counts_encode(usc.counts).words[0],
	};
}

struct drm_asahi_cmd_render cmd_render_build(const struct cmd_pass *pass)
{
	bool clears = pass->clears_colour || pass->clears_depth;
	struct drm_asahi_cmd_render render = {
		.flags = clears ? DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES : 0,
		.vdm_ctrl_stream_base = pass->vdm,
		.isp_scissor_base = pass->scissors,
		.isp_dbias_base = pass->depth_biases,
		.width_px = pass->width_px,
		.height_px = pass->height_px,
		.layers = pass->layers,
		.utile_width_px = CMD_TILE_PX,
		.utile_height_px = CMD_TILE_PX,
		.samples = 1,
		.sample_size_B = CMD_SAMPLE_B,
		.isp_merge_upper_x = float_bits(TAN_60_DEGREES / (float)pass->width_px),
		.isp_merge_upper_y = float_bits(TAN_60_DEGREES / (float)pass->height_px),
		.bg = tile_program(pass->background, true),
		.partial_bg = tile_program(pass->reload, true),
		.eot = tile_program(pass->end_of_tile, false),
		.partial_eot = tile_program(pass->end_of_tile, false),
		.depth.base = pass->depth,
		.isp_bgobjdepth = float_bits(pass->clear_depth),
	};

	g13_pack(&render.ppp_ctrl, render_control, .w_clamp = true, .fixed_point_format = true);
	g13_pack(&render.ppp_multisamplectl, sample_position, .x_16ths = 8, .y_16ths = 8);
	g13_pack(&render.isp_bgobjvals, background_values, .unknown_8 = 3);
	g13_pack(&render.isp_zls_pixels, zls_pixels, .width = pass->width_px,
		 .height = pass->height_px);
	g13_pack(&render.depth.stride, zls_stride, .enable = true,
		 .pages = pass->depth_layer_B / GPU_PAGE_B);
	g13_pack(&render.zls_ctrl, zls_control, .depth_load = !pass->clears_depth,
		 .depth_store = true, .depth_format = G13_ZLS_FORMAT_FLOAT32);
	return render;
}

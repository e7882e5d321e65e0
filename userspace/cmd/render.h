/* SPDX-License-Identifier: MIT */
#pragma once

#include "cmd/usc.h"

/* A single-sampled render pass with a float depth buffer, which is always stored. */
struct cmd_pass {
	unsigned width_px, height_px, layers;

	/* GPU addresses: the stream, and the two arrays that its PPP state indexes. */
	uint64_t vdm, scissors, depth_biases;

	/* `reload` also restores a tile after the tiler has run out of memory mid-pass. */
	struct cmd_usc background, reload, end_of_tile;
	bool clears_colour; /* `background` does, so it must run on empty tiles too */

	uint64_t depth;         /* the GPU address of the tiled depth buffer */
	uint64_t depth_layer_B; /* whole pages */
	bool clears_depth;      /* to clear_depth; otherwise it is loaded */
	float clear_depth;
};

/* The caller adds the helper programs, if any shader has a stack. */
struct drm_asahi_cmd_render cmd_render_build(const struct cmd_pass *pass);

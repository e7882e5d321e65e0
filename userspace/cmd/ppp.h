/* SPDX-License-Identifier: MIT */
/* PPP state updates, grouped as Mesa groups them. */
#pragma once

#include "cmd/stream.h"

/* Both faces get the same state. There is no stencil test. */
struct cmd_raster_state {
	struct g13_ppp_face face;
	enum g13_object_type object_type;
	struct g13_ppp_cull cull;
	bool primitive_id; /* the hardware generates it for the fragment shader */

	struct g13_ppp_output_select outputs;
	struct g13_ppp_varyings varyings; /* the 32-bit ones; there are no others */
	unsigned output_words;            /* of each vertex, as in struct cmd_vertex_state */

	bool has_fragment_shader; /* if not, only depth is tested and written */
	struct cmd_usc fragment;
	uint32_t cf_bindings; /* the USC offset of the varyings' coefficient bindings */
	unsigned cf_binding_count;

	/* What the fragment shader does. needs_whole_quads turns triangle merging off. */
	bool is_translucent, writes_sample_mask, writes_depth, needs_whole_quads;
};

/* What never changes within a pass. */
void cmd_ppp_initial_state(struct cmd_stream *vdm);

/* `scissor` is what the pass's array holds at scissor_index. */
void cmd_ppp_viewport(struct cmd_stream *vdm, const struct g13_ppp_viewport *viewport,
		      const struct g13_scissor *scissor, unsigned scissor_index);
void cmd_ppp_raster(struct cmd_stream *vdm, const struct cmd_raster_state *state);

/* SPDX-License-Identifier: MIT */
/* The fixed-function state between the vertex and fragment shaders, and its updates. */
#pragma once

#include "streams/streams.h"

#define MAX_VIEWPORTS 16
#define REGION_UNIT_PX 32
#define POSITION_WORDS 4 /* a vertex's first outputs */

/* In pixels. The ends are exclusive. */
struct box {
	int min_x, min_y, end_x, end_y;
};

static inline struct box box_intersect(struct box a, struct box b)
{
	return (struct box){ MAX(a.min_x, b.min_x), MAX(a.min_y, b.min_y), MIN(a.end_x, b.end_x),
			     MIN(a.end_y, b.end_y) };
}

static inline bool box_is_empty(struct box box)
{
	return box.min_x >= box.end_x || box.min_y >= box.end_y;
}

struct ppp_side {
	struct g13_ppp_face face;
	struct g13_ppp_object object;
	struct g13_ppp_stencil stencil;
};

static inline bool ppp_writes_depth(const struct ppp_side *side)
{
	return !side->face.no_depth_write || !side->object.no_depth_write;
}

struct ppp_view {
	struct g13_ppp_viewport viewport;
	struct g13_ppp_region_clip region;

	/* Set by ppp_resolve(): the pixels that may be drawn, and the range of depth. */
	struct box box;
	float min_z, max_z;
};

/* It starts as zeros, and lasts for one VDM stream. */
struct ppp {
	uint32_t control_words[2];
	uint64_t control_addresses[2]; /* of those, or 0 */
	struct ppp_side sides[2];      /* front, back */
	struct g13_ppp_indices indices;
	struct ppp_view views[MAX_VIEWPORTS];
	unsigned view_count;
	float min_w;
	struct g13_ppp_output_select select;
	struct g13_ppp_varyings varyings;
	struct g13_ppp_cull cull;
	struct g13_ppp_cull_2 cull_2;
	struct g13_ppp_fragment_shader fragment_shader;
	unsigned occlusion_index, output_words;
	bool has_shader_with_control; /* the last update to have either had both */

	/* Set by ppp_resolve(). The last four are offsets in a vertex, and its size. */
	struct g13_ppp_control control;
	struct g13_depth_bias depth_bias;
	unsigned point_size_word, layer_word, clip_word, vertex_words;
};

/*
 * Applies the update at the cursor, and gives its header. The caller can compare how far the cursor
 * has moved with the size that the PPP State block declares.
 */
struct g13_ppp_header ppp_take_update(struct stream_cursor *cursor, struct ppp *ppp);

/* Works out what follows from the records, reading the command's scissor and depth bias arrays. */
void ppp_resolve(struct stream_reader *reader, struct ppp *ppp,
		 const struct drm_asahi_cmd_render *command);

/* SPDX-License-Identifier: MIT */
/* The fixed-function state, which partial updates change. */
#pragma once

#include "model/memory/mmu.h"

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

struct ppp_view {
	struct g13_ppp_viewport viewport;
	struct g13_ppp_region_clip region;

	/* Set by ppp_resolve(). */
	struct box box;
	float min_z, max_z;
};

struct ppp {
	uint32_t control_words[2];
	struct ppp_side sides[2]; /* front, back */
	struct g13_ppp_indices indices;
	struct ppp_view views[MAX_VIEWPORTS];
	unsigned view_count;
	float min_w;
	struct g13_ppp_output_select select;
	struct g13_ppp_varyings varyings;
	struct g13_ppp_cull cull;
	struct g13_ppp_cull_2 cull_2;
	struct g13_ppp_fragment_shader fragment_shader;
	unsigned occlusion_index;

	/* Set by ppp_resolve(). */
	struct g13_ppp_control control;
	struct g13_depth_bias depth_bias;
	unsigned point_size_word, layer_word, clip_word, vertex_words;
};

/* Applies the records of one update. True if they include the fragment shader. */
bool ppp_update(struct worker *worker, struct ppp *ppp, uint64_t address, unsigned size_B);

/* Works out what follows from the records, reading the scissor and depth bias arrays. */
void ppp_resolve(struct worker *worker, struct ppp *ppp);

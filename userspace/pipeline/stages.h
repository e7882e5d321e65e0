/* SPDX-License-Identifier: MIT */
/* How the API's stages and topologies map to what G13 has. */
#pragma once

#include "pipeline/pipeline.h"

enum step {
	STEP_END,
	STEP_CONTROL,    /* the VS and TCS, merged */
	STEP_TESSELLATE, /* writes Index List words, or counts, scans and writes one list */
	STEP_GEOMETRY,   /* the GS merged with the stage before it; scan; list; capture */
};

struct stage_plan {
	bool has_tessellation, has_geometry;
	enum step compute[4];
	enum ir_stage before_geometry;
	enum ir_stage hardware_vertex; /* for the GS, a shader that reads back its vertices */
};

/* A passthrough GS counts as a GS. */
const struct stage_plan *stage_plan_find(bool has_tessellation, bool has_geometry);

struct topology_info {
	const char *name;
	struct topology_rule rule;
	unsigned corners;           /* the vertices of one primitive, as a GS gets them */
	enum ir_primitive gs_input; /* 0 if only a passthrough GS takes it */
	enum ir_primitive drawn_as; /* points, lines or triangles */
	bool has_edge_flags;
	bool in_hardware;
	enum g13_primitive hardware;
};

/* For patches, the rule and corners depend on the draw. */
const struct topology_info *topology_info(enum pipe_topology topology);

/* Whether one primitive becomes several triangles. */
static inline bool topology_is_cut_up(enum pipe_topology topology)
{
	return topology == PIPE_QUADS || topology == PIPE_QUAD_STRIP || topology == PIPE_POLYGON;
}

/* The list topology of points, lines or triangles. */
enum pipe_topology topology_of_list(enum ir_primitive primitive);

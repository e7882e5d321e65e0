/* SPDX-License-Identifier: MIT */
#include "pipeline/stages.h"

/* clang-format off */
static const struct stage_plan plans[] = {
	/* tess, GS,    compute steps, in order                          before the GS       hardware vertex stage */
	{ false, false, { STEP_END },                                     IR_STAGE_COUNT,     IR_STAGE_VERTEX },
	{ true,  false, { STEP_CONTROL, STEP_TESSELLATE },                IR_STAGE_COUNT,     IR_STAGE_TESS_EVAL },
	{ false, true,  { STEP_GEOMETRY },                                IR_STAGE_VERTEX,    IR_STAGE_GEOMETRY },
	{ true,  true,  { STEP_CONTROL, STEP_TESSELLATE, STEP_GEOMETRY }, IR_STAGE_TESS_EVAL, IR_STAGE_GEOMETRY },
};

#define POINTS IR_PRIMITIVE_POINTS
#define LINES IR_PRIMITIVE_LINES
#define TRIANGLES IR_PRIMITIVE_TRIANGLES
#define LINES_ADJACENCY IR_PRIMITIVE_LINES_ADJACENCY
#define TRIANGLES_ADJACENCY IR_PRIMITIVE_TRIANGLES_ADJACENCY
#define HARDWARE(name) true, G13_PRIMITIVE_##name
#define SOFTWARE false, 0

/* The hardware has quads too, but nothing shows which of their vertices provokes. */
static const struct topology_info topologies[] = {
	[PIPE_POINTS] =                   { "points",                   { 1, 1, 0 }, 1, POINTS,              POINTS,    false, HARDWARE(POINTS) },
	[PIPE_LINES] =                    { "lines",                    { 2, 2, 0 }, 2, LINES,               LINES,     false, HARDWARE(LINES) },
	[PIPE_LINE_LOOP] =                { "a line loop",              { 2, 1, 1 }, 2, LINES,               LINES,     false, HARDWARE(LINE_LOOP) },
	[PIPE_LINE_STRIP] =               { "a line strip",             { 2, 1, 0 }, 2, LINES,               LINES,     false, HARDWARE(LINE_STRIP) },
	[PIPE_TRIANGLES] =                { "triangles",                { 3, 3, 0 }, 3, TRIANGLES,           TRIANGLES, true,  HARDWARE(TRIANGLES) },
	[PIPE_TRIANGLE_STRIP] =           { "a triangle strip",         { 3, 1, 0 }, 3, TRIANGLES,           TRIANGLES, false, HARDWARE(TRIANGLE_STRIP) },
	[PIPE_TRIANGLE_FAN] =             { "a triangle fan",           { 3, 1, 0 }, 3, TRIANGLES,           TRIANGLES, false, HARDWARE(TRIANGLE_FAN) },
	[PIPE_QUADS] =                    { "quads",                    { 4, 4, 0 }, 4, 0,                   TRIANGLES, true,  SOFTWARE },
	[PIPE_QUAD_STRIP] =               { "a quad strip",             { 4, 2, 0 }, 4, 0,                   TRIANGLES, false, SOFTWARE },
	[PIPE_POLYGON] =                  { "a polygon",                { 3, 1, 0 }, 3, 0,                   TRIANGLES, true,  SOFTWARE },
	[PIPE_LINES_ADJACENCY] =          { "lines with adjacency",     { 4, 4, 0 }, 4, LINES_ADJACENCY,     LINES,     false, SOFTWARE },
	[PIPE_LINE_STRIP_ADJACENCY] =     { "lines with adjacency",     { 4, 1, 0 }, 4, LINES_ADJACENCY,     LINES,     false, SOFTWARE },
	[PIPE_TRIANGLES_ADJACENCY] =      { "triangles with adjacency", { 6, 6, 0 }, 6, TRIANGLES_ADJACENCY, TRIANGLES, false, SOFTWARE },
	[PIPE_TRIANGLE_STRIP_ADJACENCY] = { "triangles with adjacency", { 6, 2, 0 }, 6, TRIANGLES_ADJACENCY, TRIANGLES, false, SOFTWARE },
	[PIPE_PATCHES] =                  { "patches",                  { 0, 0, 0 }, 0, 0,                   0,         false, SOFTWARE },
};
/* clang-format on */

const struct stage_plan *stage_plan_find(bool has_tessellation, bool has_geometry)
{
	const struct stage_plan *plan = plans;

	while (plan->has_tessellation != has_tessellation || plan->has_geometry != has_geometry)
		plan++;
	return plan;
}

const struct topology_info *topology_info(enum pipe_topology topology)
{
	return &topologies[topology];
}

enum pipe_topology topology_of_list(enum ir_primitive primitive)
{
	return primitive == POINTS ? PIPE_POINTS : primitive == LINES ? PIPE_LINES : PIPE_TRIANGLES;
}

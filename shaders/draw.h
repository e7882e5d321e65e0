/* SPDX-License-Identifier: MIT */
/*
 * One draw's parameters. The CPU fills in what it knows. The set-up code (shaders/draw_size.h) adds
 * the rest: on the CPU for a plain draw, and as a kernel where the counts are in GPU memory.
 */
#pragma once

#include "shaders/params.h"

#define DRAW_STREAMS 4
#define DRAW_XFB_BUFFERS 4

/* The VDM fetches this far past the last word that it runs. */
#define DRAW_READ_AHEAD_B 0x800u

/* What the draw's own shaders find in their first uniform registers. */
struct draw_values {
	uint64_t heap; /* the struct heap */
	uint64_t heap_base;
	uint64_t indices;
	uint64_t strips;    /* with restart: a struct strip_primitive for each primitive */
	uint64_t vertices;  /* the outputs of a VS that runs unmerged */
	uint64_t patches;   /* TCS outputs: each starts with struct tess_levels */
	uint64_t gs_counts; /* by thread: its last vertex, then each stream's number of indices */
	uint32_t count, instances, first, base_vertex, base_instance;
	uint32_t last_index; /* the last that the index buffer holds */
	uint32_t restart_index;
	uint32_t primitives;         /* of one instance */
	uint32_t all_primitives;     /* of all instances, or of this piece of the draw */
	uint32_t earlier_primitives; /* in the pieces before this one */
	uint32_t all_vertices;
	uint32_t gs_primitives, gs_threads;
	uint32_t gs_room; /* the first unit of the vertices that are set aside for each thread */
	uint32_t tess_first_index; /* in the heap, of the primitives that a TES gives a GS */
	uint32_t padding;
};

/* Primitive `number` of the strip that starts at position `start` of the draw. */
struct strip_primitive {
	uint32_t start, length, number;
	uint32_t strip; /* how many before it have a primitive */
};

/* What measure_polygons leaves in a slot of each polygon's first vertex. */
struct polygon_measures {
	float area;      /* only its sign counts: positive if counter-clockwise */
	uint32_t culled; /* some cull distance is negative at every vertex */
};

/* A strip of n >= least vertices has (n - least) / step + 1 + closes primitives. */
struct topology_rule {
	uint32_t least, step, closes;
};

/* A GS vertex's ID is the number of its first heap unit. Its slots come first, and then this. */
struct gs_vertex_end {
	uint32_t tag;      /* 0, or the stream plus one if the vertex completes a primitive */
	uint32_t previous; /* the ID of the vertex that the thread emitted before it */
};

#define GS_TAG_STREAM 7u
#define GS_TAG_ODD 8u /* the primitive is an odd one of its strip */

/* What transform feedback has done so far. It lives in a buffer, and starts as zeros. */
struct xfb_counters {
	uint32_t offset_B[DRAW_XFB_BUFFERS];
	uint32_t generated[DRAW_STREAMS], written[DRAW_STREAMS]; /* primitives */
};

/* One captured word of each vertex. */
struct xfb_word {
	uint32_t from_B; /* in the GS vertex */
	uint32_t buffer, to_B;
};

/* One vertex stream of a GS: the argument of the kernels that follow it. */
struct stream_params {
	uint64_t draw; /* the struct draw_params */
	struct scan_params scan;
	struct indexed_draw indexed;
	uint32_t number;

	uint64_t words; /* struct xfb_word[word_count] */
	struct {
		uint64_t base, next;
		uint32_t size_B, stride_B; /* the stride is 0 if another stream owns the buffer */
	} buffers[DRAW_XFB_BUFFERS];
	uint32_t word_count, captured_vertices;
	uint32_t capture_grid[3];
	uint32_t padding;
};

struct draw_params {
	struct draw_values values;

	uint64_t indirect;     /* the API's record, or 0 */
	uint64_t link;         /* the VDM path, if indirect: where the words that lead on go */
	uint64_t xfb_counters; /* struct xfb_counters */
	struct topology_rule rule;
	uint32_t index_size_B, restart;

	/* Sizes of 0 stand for stages that the draw does not have. */
	uint32_t vertex_B;
	uint32_t measures_B, cull_B, cull_distances; /* in a vertex, if polygons are measured */
	uint32_t patch_B, patches_per_group, has_slots;
	uint32_t gs_vertex_B, gs_max_vertices, gs_invocations, gs_per_group, gs_streams;
	uint32_t gs_room_B; /* set aside for a thread; if 0, it takes each vertex as it emits it */
	uint32_t gs_corners_in, gs_corners_out, first_provokes;

	/* Workgroups of KERNEL_WORKGROUP_THREADS. */
	uint32_t vertex_grid[3], control_grid[3], tess_grid[3], gs_grid[3], gs_emit_grid[3];

	struct tess_params tess;
	struct scan_params tess_scan;
	struct indexed_draw tess_draw;
	uint32_t padding;
	struct stream_params streams[DRAW_STREAMS];
};

/* skip_pass_if_full: ends a VDM stream at its first word, so that the pass can be repeated. */
struct skip_params {
	uint64_t heap, vdm;
};

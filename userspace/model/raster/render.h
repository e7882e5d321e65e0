/* SPDX-License-Identifier: MIT */
/*
 * A render command. G13 is a tiler: it shades all of a frame's geometry first, and only then draws
 * pixels, a tile at a time, in memory on the chip.
 *
 * The vertex half (front/vdm.c, front/primitive_assembly.c, vertex.c, clip.c) sorts primitives into
 * tiles. The fragment half (tile.c, raster.c, depth.c, fragment.c) then draws each tile alone.
 */
#pragma once

#include "model/core/wave.h"
#include "model/texture/image.h"
#include "streams/ppp.h"

#define SUBPIXELS 256
#define MAX_SAMPLES 4
#define MAX_COEFFICIENTS 256

/* Coefficients are found several at a time, so this many words past the last may be touched. */
#define COEFFICIENT_PADDING 16

/* Shared by the draws that follow one fragment shader record. Loaded if any reaches a tile. */
struct fragment_program {
	const struct shader *shader;
	unsigned coefficient_count, slot_count;
	struct coefficient {
		uint8_t source, shade_model, component;
		uint16_t slot;
		uint16_t run; /* those from here on that differ only in their rising slots */
	} * coefficients;
};

/* One Index List. */
struct draw {
	struct draw *next;
	struct model_site site;
	const struct ppp *ppp; /* NULL if nothing is rasterised */
	const struct shader *vertex_shader;
	struct fragment_program *fragment;
	unsigned vertex_words, vertex_words_again;
	struct g13_vdm_assembly assembly;
	unsigned corners; /* of each primitive: 1, 2 or 3 */
	bool reaches_tiles;
};

struct screen_vertex {
	int32_t x, y; /* in subpixels */
	float z, inverse_w;
	float weights[2]; /* of the primitive's corners 1 and 2, in clip space */
};

/* A point, line or triangle after clipping. */
struct primitive {
	struct draw *draw;
	const uint32_t *corners[3]; /* the outputs of its unclipped vertices; the last repeats */
	struct screen_vertex vertices[3];
	uint16_t pixels[4]; /* as a struct box: those that may be covered */
	uint32_t id, instance;
	uint16_t layer;
	uint8_t view, vertex_count : 2, back_facing : 1;
	uint8_t is_whole; /* it is a triangle whose vertices are its corners */
};

static inline struct box primitive_pixels(const struct primitive *primitive)
{
	const uint16_t *box = primitive->pixels;

	return (struct box){ box[0], box[1], box[2], box[3] };
}

/* A shaded vertex, and what the clipper found for it, to be used by its next primitives. */
struct shaded_vertex {
	const uint32_t *outputs;
	unsigned view;    /* that the rest holds for; MAX_VIEWPORTS at first */
	uint32_t outside; /* a bit for each clip plane */
	struct screen_vertex projected;
};

#define BATCH_PRIMITIVES 1024
#define BATCH_VERTICES (3 * BATCH_PRIMITIVES)

/* A run of one instance's primitives, which one worker shades and clips. */
struct batch {
	struct draw *draw;
	uint32_t instance, first_id, count;
	const uint32_t *vertex_ids; /* draw->corners for each primitive */
	struct primitive_block *first_block, *last_block;
};

/* The outputs of a batch's distinct vertices. */
struct batch_outputs {
	lane_bits *
		words; /* each word of each wave, as the shaders wrote them, until the next batch */
	unsigned count, vertex_words;
	const uint32_t *kept[BATCH_VERTICES / LANES]; /* NULL, or a wave's vertices one by one */
};

void outputs_keep(struct worker *worker, struct batch_outputs *outputs, unsigned wave);

/* They last until the tiles are drawn. */
INLINE const uint32_t *outputs_of(struct worker *worker, struct batch_outputs *outputs,
				  unsigned vertex)
{
	if (unlikely(!outputs->kept[vertex / LANES]))
		outputs_keep(worker, outputs, vertex / LANES);
	return outputs->kept[vertex / LANES] + vertex % LANES * outputs->vertex_words;
}

#define MAX_EDGES 4

/* a * x + b * y + c is not negative inside. */
struct edge {
	int64_t a, b, c;
};

struct primitive_block {
	struct primitive_block *next;
	unsigned count, capacity;
	_Alignas(HOST_LINE_B) struct primitive primitives[];
};

struct bin {
	struct bin_block *first, *last;
	bool resumes; /* a partial render has drawn this tile */
	bool is_used; /* it has had a primitive */
};

struct bin_block {
	struct bin_block *next;
	unsigned count;
	const struct primitive *primitives[14];
};

struct render {
	const struct drm_asahi_cmd_render *command;
	struct tile_layout tile;
	unsigned tiles_across, tiles_down;
	struct {
		int x, y; /* in subpixels, from the pixel's corner */
	} sample_positions[MAX_SAMPLES];

	struct draw *first_draw, **last_draw;
	struct batch batches[256];
	unsigned batch_count;
	struct scratch {
		void *memory;
		size_t size_B;
	} * scratches;     /* for each worker's batch_outputs, among its geometry */
	struct bin **bins; /* for each layer, NULL or one for each tile */

	/* A partial render draws the tiles so far, to free the memory of their primitives. */
	uint64_t waiting_primitives;
	size_t tiled_B; /* what the hardware would have needed so far */
	struct draw *first_waiting_draw;
	bool is_partial, had_partial;

	const struct shader *backgrounds[2]; /* for a new tile, and for one that resumes */
	const struct shader *end_of_tile;
	struct g13_zls_control zls;
	struct image depth[2], stencil[2]; /* as they are loaded, and as they are stored */
};

struct index_list {
	struct g13_vdm_index_list flags;
	struct vdm_index_list words;
	uint32_t restart_index;
};

void render_run(struct worker *worker);

/* Loads a background or end-of-tile program. It lasts until the job ends. */
const struct shader *render_load_program(struct worker *worker,
					 const struct drm_asahi_bg_eot *program);

/* Draws what has been binned, in a way that later primitives can add to, and empties the bins. */
void render_partially(struct worker *worker, struct render *render);

/* Shades what waits, renders partially and frees all geometry. `draw` may have more to come. */
void render_release(struct worker *worker, struct render *render, struct draw *draw);

/* Geometry may take this much before a partial render, and so may the bins. */
static inline size_t tiler_memory_B(const struct worker *worker)
{
	return worker->job->tiler_memory_B ?: 256 << 20;
}

void vdm_run(struct worker *worker, struct render *render);
void assembly_run(struct worker *worker, struct render *render, struct draw *draw,
		  const struct index_list *list);

/* Shades, clips and bins all the batches that wait. */
void vertex_flush(struct worker *worker, struct render *render);

/* Adds what is visible of a primitive to the batch. */
void clip_primitive(struct worker *worker, const struct render *render, struct batch *batch,
		    struct shaded_vertex *const corners[3], uint32_t id);

/*
 * The same for a whole batch, quickly, if it is of filled triangles with no layer, viewport or clip
 * distance. `places` gives each corner's vertex among the outputs.
 */
bool cull_plain_triangles(struct worker *worker, const struct render *render, struct batch *batch,
			  struct batch_outputs *outputs, const uint16_t *places);

INLINE void primitive_report(struct worker *worker, const struct batch *batch,
			     struct shaded_vertex *const corners[3], uint32_t id,
			     enum primitive_fate fate, unsigned layer, unsigned view)
{
	observe(worker, EVENT_PRIMITIVE, .draw = batch->draw,
		.assembled = &(struct assembled_primitive){
			fate,
			id,
			batch->instance,
			layer,
			view,
			batch->vertex_ids + (id - batch->first_id) * batch->draw->corners,
			{ corners[0]->outputs, corners[1]->outputs, corners[2]->outputs } });
}

/* The pixels that may be covered. */
struct box primitive_box(const struct render *render, const struct primitive *primitive);

/* In subpixels. Gives their number, or 0 if the primitive has no area. */
unsigned primitive_edges(const struct render *render, const struct primitive *primitive,
			 struct edge edges[MAX_EDGES]);

void tile_run(struct worker *worker, void *render, uint64_t index);

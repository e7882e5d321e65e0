// SPDX-License-Identifier: MIT
/*
 * Shades each batch's distinct vertices, and sorts the primitives that come of them into tiles.
 *
 * A vertex shader starts with its vertex ID in r5 and its instance in r6 (Mesa's
 * compiler/README.md). There is no vertex fetch: the shader loads its own attributes. How far the
 * hardware reuses a shaded vertex is not known; here it is shaded once in each batch that uses it.
 *
 * Batches are shaded on all workers, and then binned on one, which keeps each tile's list in order.
 */
#include "model/raster/render.h"

#define VERTEX_ID_REGISTER 5
#define INSTANCE_ID_REGISTER 6
/*
 * The kernel driver starts a queue's tiler memory at 8 blocks of 128 KiB, and grows it after an
 * overflow. Here each command starts so, and overflows once, so that its result does not depend on
 * those before it. Assumed: a primitive takes one vertex's outputs, and a word in each of its
 * tiles.
 */
#define FIRST_TILER_B (1 << 20)

/* Not xxHash: this is done for every index, and xxHash nearly doubles the time of shade_batch(). */
#define GOLDEN_RATIO 0x9e3779b1u

static bool are_rising(const uint32_t *ids, unsigned count)
{
	unsigned falls = 0;

	for (size_t i = 1; i < count; i++)
		falls |= ids[i] <= ids[i - 1];
	return !falls;
}

/* Gives the number of distinct IDs, and each use's place among them. */
static unsigned find_distinct(const uint32_t *ids, unsigned count, uint32_t *distinct,
			      uint16_t *places)
{
	unsigned bits = g13_log2(count) + 2, found = 0;
	uint16_t table[4 * BATCH_VERTICES]; /* a place + 1 */

	/* As in a draw with no indices. */
	if (are_rising(ids, count)) {
		for (unsigned i = 0; i < count; i++)
			places[i] = i;
		memcpy(distinct, ids, count * sizeof(*ids));
		return count;
	}

	memset(table, 0, sizeof(*table) << bits);
	for (unsigned i = 0; i < count; i++) {
		unsigned slot = ids[i] * GOLDEN_RATIO >> (32 - bits);

		while (table[slot] && distinct[table[slot] - 1] != ids[i])
			slot = (slot + 1) % (1u << bits);
		if (!table[slot]) {
			distinct[found] = ids[i];
			table[slot] = ++found;
		}
		places[i] = table[slot] - 1;
	}
	return found;
}

static void clip_batch(struct worker *worker, const struct render *render, struct batch *batch,
		       struct batch_outputs *outputs, const uint16_t *places)
{
	const struct draw *draw = batch->draw;
	struct shaded_vertex vertices[BATCH_VERTICES];

	for (unsigned i = 0; i < outputs->count; i++) {
		vertices[i].outputs = outputs_of(worker, outputs, i);
		vertices[i].view = MAX_VIEWPORTS;
	}
	for (unsigned i = 0; i < batch->count; i++, places += draw->corners) {
		struct shaded_vertex *corners[3];

		for (unsigned c = 0; c < 3; c++)
			corners[c] = &vertices[places[MIN(c, draw->corners - 1)]];
		if (draw->ppp)
			clip_primitive(worker, render, batch, corners, batch->first_id + i);
		else
			primitive_report(worker, batch, corners, batch->first_id + i,
					 PRIMITIVE_NOT_RASTERISED, 0, 0);
	}
}

/* The same memory serves batch after batch, so that it stays in the host's cache. */
static void *scratch_memory(struct worker *worker, struct render *render, size_t size_B)
{
	struct scratch *scratch = &render->scratches[worker->index];

	if (size_B > scratch->size_B) {
		scratch->size_B = MAX(size_B, 2 * scratch->size_B);
		scratch->memory = worker_alloc_geometry(worker, scratch->size_B);
	}
	return scratch->memory;
}

static VECTORISED void shade_wave(struct worker *worker, const struct batch *batch,
				  const uint32_t *ids, unsigned lanes, lane_bits *words)
{
	const struct draw *draw = batch->draw;
	struct wave *wave = wave_start_main(worker, 0, draw->vertex_shader, lanes);
	uint32_t instance = wave->instance = batch->instance;

	foreach_lane_alone(i) {
		wave->registers[VERTEX_ID_REGISTER][i] = wave->vertex_ids[i] = ids[i];
		wave->registers[INSTANCE_ID_REGISTER][i] = instance;
	}
	wave->vertex_words = draw->vertex_words;
	wave->vertices = memset(words, 0, draw->vertex_words * sizeof(*words));
	wave_finish(wave);
}

static void shade_batch(struct worker *worker, void *context, uint64_t index)
{
	struct render *render = context;
	struct batch *batch = &render->batches[index];
	struct draw *draw = batch->draw;
	uint32_t ids[BATCH_VERTICES + LANES];
	uint16_t places[BATCH_VERTICES];
	unsigned count =
		find_distinct(batch->vertex_ids, batch->count * draw->corners, ids, places);
	unsigned waves = DIV_ROUND_UP(count, LANES);
	struct batch_outputs outputs;

	worker->site = draw->site;
	outputs.words = scratch_memory(worker, render,
				       (waves * draw->vertex_words + 1) * sizeof(lane_bits));
	outputs.count = count;
	outputs.vertex_words = draw->vertex_words;
	memset(ids + count, 0, sizeof(lane_bits));
	for (unsigned w = 0; w < waves; w++) {
		shade_wave(worker, batch, ids + w * LANES, MIN(count - w * LANES, LANES),
			   outputs.words + w * draw->vertex_words);
		outputs.kept[w] = NULL;
	}

	if (draw->ppp ? !cull_plain_triangles(worker, render, batch, &outputs, places) :
			observed(worker, EVENT_PRIMITIVE))
		clip_batch(worker, render, batch, &outputs, places);
}

INLINE void bin_add(struct worker *worker, struct render *render, struct bin *bin,
		    const struct primitive *primitive)
{
	if (!bin->last || bin->last->count == ARRAY_SIZE(bin->last->primitives)) {
		struct bin_block *block = arena_alloc(&worker->model->bins, sizeof(*block));

		block->next = NULL;
		block->count = 0;
		*(bin->last ? &bin->last->next : &bin->first) = block;
		bin->last = block;
	}
	bin->last->primitives[bin->last->count++] = primitive;
	bin->is_used = true;
	render->tiled_B += sizeof(uint32_t);
}

/* Whether the tile with this corner is not wholly outside one of the edges. */
static bool reaches(const struct render *render, const struct edge *edges, unsigned count, int x,
		    int y)
{
	for (unsigned e = 0; e < count; e++) {
		int64_t inmost_x = x + (edges[e].a > 0) * render->tile.width;
		int64_t inmost_y = y + (edges[e].b > 0) * render->tile.height;

		if ((edges[e].a * inmost_x + edges[e].b * inmost_y) * SUBPIXELS + edges[e].c < 0)
			return false;
	}
	return true;
}

static void bin_primitive(struct worker *worker, struct render *render, struct draw *draw,
			  const struct primitive *primitive)
{
	struct box box = primitive_pixels(primitive);
	struct bin **bins = &render->bins[primitive->layer];
	size_t bins_B = (size_t)render->tiles_across * render->tiles_down * sizeof(struct bin);
	unsigned across = g13_log2(render->tile.width), down = g13_log2(render->tile.height);
	bool is_large = box.end_x - box.min_x > 1 << across && box.end_y - box.min_y > 1 << down;
	struct edge edges[MAX_EDGES];
	unsigned edge_count = is_large ? primitive_edges(render, primitive, edges) : 0;

	if (is_large)
		worker_poll(worker);
	if (!*bins)
		*bins = memset(worker_alloc(worker, bins_B), 0, bins_B);
	for (int y = box.min_y >> down; y <= (box.end_y - 1) >> down; y++)
		for (int x = box.min_x >> across; x <= (box.end_x - 1) >> across; x++)
			if (reaches(render, edges, edge_count, x << across, y << down))
				bin_add(worker, render, &(*bins)[y * render->tiles_across + x],
					primitive);
	draw->reaches_tiles = true;
	render->tiled_B += draw->vertex_words * sizeof(uint32_t);
	if (worker->model->bins.total_B >= tiler_memory_B(worker) ||
	    (render->tiled_B > FIRST_TILER_B && !render->had_partial))
		render_partially(worker, render);
}

void vertex_flush(struct worker *worker, struct render *render)
{
	worker_parallel_for(worker, render->batch_count, shade_batch, render);

	for (unsigned b = 0; b < render->batch_count; b++) {
		for (const struct primitive_block *block = render->batches[b].first_block; block;
		     block = block->next) {
			worker_poll(worker);
			for (unsigned i = 0; i < block->count; i++) {
				if (block->next && i < block->next->count)
					__builtin_prefetch(block->next->primitives[i].pixels);
				bin_primitive(worker, render, render->batches[b].draw,
					      &block->primitives[i]);
			}
		}
	}
	render->batch_count = 0;
}

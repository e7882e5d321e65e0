// SPDX-License-Identifier: MIT
/*
 * One tile, from start to end. Clears, loads and stores of colour are not fixed functions, but
 * programs that the driver supplies (implied by Mesa's lib/agx_bg_eot.c):
 *
 * 1. Depth and stencil are loaded, or set to their clear values.
 * 2. The background program runs on every pixel, and clears or loads the tile buffer.
 * 3. The tile's primitives are drawn in order.
 * 4. The end-of-tile program stores the tile buffer. It is assumed to run in one lane.
 * 5. Depth and stencil are stored.
 *
 * A tile with no primitive is skipped, and its memory is left alone, unless the command has
 * PROCESS_EMPTY_TILES (the UAPI's header).
 */
#include "model/raster/fragment.h"
#include "util/alloc.h"

static void switch_draw(struct tile *tile, struct draw *draw)
{
	fragment_flush(tile);
	depth_count(tile);
	tile->draw = draw;
	tile->worker->site = draw ? draw->site : (struct model_site){ 0 };
}

void tile_begin_primitive(struct tile *tile, const struct primitive *primitive)
{
	if (primitive->draw != tile->draw)
		switch_draw(tile, primitive->draw);
	else if (tile->draw->ppp->control.no_triangle_merging)
		fragment_flush(tile);
}

/*
 * A SIMD group for each block, even past the frame's edge. Implied by Mesa, which met such
 * coordinates in its stores to spilled targets (lib/agx_nir_lower_tilebuffer.c).
 */
static void run_background(struct tile *tile)
{
	const struct render *render = tile->render;
	struct quads *quads = &tile->quads;

	memset(quads->surfaces, 0, sizeof(quads->surfaces));
	for (unsigned block = 0; block < render->tile.width * render->tile.height / LANES;
	     block++) {
		for (unsigned s = 0; s < render->tile.samples; s++)
			quads->live.lanes[s] = quads->rasterised.lanes[s] = UINT32_MAX;
		for (unsigned q = 0; q < WAVE_QUADS; q++)
			quads->first_pixels[q] = block * LANES + q * QUAD_LANES;
		quads->count = WAVE_QUADS;
		tile_shade(tile, render->backgrounds[tile->resumes]);
	}
}

static struct tile *begin(struct worker *worker, const struct render *render, unsigned layer,
			  unsigned index)
{
	const struct tile_layout *layout = &render->tile;
	int x = index % render->tiles_across * layout->width;
	int y = index / render->tiles_across * layout->height;

	if (!worker->tile)
		worker->tile = xaligned_calloc(_Alignof(struct tile), sizeof(struct tile));

	struct tile *tile = worker->tile;

	tile->worker = worker;
	tile->render = render;
	tile->box = box_intersect(
		(struct box){ x, y, x + layout->width, y + layout->height },
		(struct box){ 0, 0, render->command->width_px, render->command->height_px });
	tile->layer = layer;
	tile->draw = NULL;
	tile->passed_samples = 0;
	tile->deferred_count = 0;
	tile->quads.tile = tile;
	tile->quads.count = 0;
	tile->quads.live = tile->quads.rasterised = (struct samples){ 0 };
	memset(tile->waiting, 0, sizeof(tile->waiting));
	memset(worker->local_memory, 0,
	       layout->width * layout->height * layout->samples * layout->sample_size_B);
	return tile;
}

void tile_run(struct worker *worker, void *context, uint64_t index)
{
	const struct render *render = context;
	unsigned per_layer = render->tiles_across * render->tiles_down, layer = index / per_layer;
	struct bin *bins = render->bins[layer], empty = { 0 };
	struct bin *bin = bins ? &bins[index % per_layer] : &empty;
	const struct bin_block *block = bin->first;

	if (!block &&
	    (render->is_partial ||
	     !(bin->resumes || render->command->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES)))
		return;

	struct tile *tile = begin(worker, render, layer, index % per_layer);

	tile->resumes = bin->resumes;
	bin->first = bin->last = NULL;
	bin->resumes = true;
	zls_load(tile);
	observe(worker, EVENT_TILE, .tile = tile);
	run_background(tile);
	for (; block; block = block->next) {
		worker_poll(worker);
		for (unsigned i = 0; i < block->count; i++) {
			const struct primitive *primitive = block->primitives[i];

			tile->defers = hidden_defers(tile, primitive->draw);
			tile_begin_primitive(tile, primitive);
			raster_primitive(tile, primitive);
		}
	}
	hidden_resolve(tile);
	switch_draw(tile, NULL);
	tile_shade(tile, render->end_of_tile);
	zls_store(tile);
}

// SPDX-License-Identifier: MIT
/* One tile, from the background program to the end-of-tile program. */
#include "model/fragment.h"
#include "util/alloc.h"

/* With no quads, one lane runs at the tile's corner. */
VECTORISED void tile_shade(struct tile *tile, const struct shader *shader, struct model_work *work)
{
	struct quads *quads = tile->quads.count ? &tile->quads : NULL;
	struct wave *wave =
		wave_start_main(tile->worker, 0, shader, quads ? quads->count * QUAD_LANES : 1);
	uint32_t used = quads ? UINT32_MAX : 0, x = tile->box.min_x, y = tile->box.min_y;

	wave->tile = tile->render->tile;
	wave->group[2] = tile->layer;
	wave->quads = quads;
	foreach_lane(i) {
		wave->global[0][i] = x + (tile->quads.x[i] & used);
		wave->global[1][i] = y + (tile->quads.y[i] & used);
	}
	wave_finish(wave, work);
	tile->quads.count = 0;
}

static void switch_draw(struct tile *tile, struct draw *draw)
{
	fragment_flush(tile);
	depth_count(tile);
	tile->draw = draw;
	tile->worker->site = draw ? draw->site : (struct site){ 0 };
}

/* A SIMD group covers two rows of 16 pixels. */
VECTORISED static void run_background(struct tile *tile)
{
	unsigned width = tile->box.end_x - tile->box.min_x,
		 height = tile->box.end_y - tile->box.min_y;
	uint32_t all = BIT_MASK(tile->render->tile.samples);
	struct quads *quads = &tile->quads;

	for (unsigned y = 0; y < height; y += 2) {
		for (unsigned x = 0; x < width; x += LANES / 2) {
			foreach_lane(i) {
				quads->x[i] = x + i / QUAD_LANES * 2 + i % 2;
				quads->y[i] = y + i / 2 % 2;
				quads->coverage[i] =
					quads->x[i] < width && quads->y[i] < height ? all : 0;
				quads->input_coverage[i] = quads->coverage[i];
			}
			quads->count = WAVE_QUADS;
			tile_shade(tile, tile->render->background, NULL);
		}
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
	tile->quads = (struct quads){ .tile = tile };
	memset(tile->waiting, 0, sizeof(tile->waiting));
	memset(worker->local_memory, 0,
	       layout->width * layout->height * layout->samples * layout->sample_size_B);
	return tile;
}

void tile_run(struct worker *worker, void *context, uint64_t index)
{
	const struct render *render = context;
	unsigned per_layer = render->tiles_across * render->tiles_down, layer = index / per_layer;
	const struct bin *bins = render->bins[layer];
	const struct bin_block *block = bins ? bins[index % per_layer].first : NULL;

	if (!block && !(render->command->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES))
		return;

	struct tile *tile = begin(worker, render, layer, index % per_layer);

	depth_load(tile);
	run_background(tile);
	for (; block; block = block->next) {
		worker_poll(worker);
		for (unsigned i = 0; i < block->count; i++) {
			const struct primitive *primitive = block->primitives[i];

			if (primitive->draw != tile->draw)
				switch_draw(tile, primitive->draw);
			raster_primitive(tile, primitive);
			if (tile->draw->ppp->control.no_triangle_merging)
				fragment_flush(tile);
		}
	}
	switch_draw(tile, NULL);
	tile_shade(tile, render->end_of_tile, NULL);
	depth_store(tile);
}

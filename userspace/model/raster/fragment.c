// SPDX-License-Identifier: MIT
/*
 * Gathers quads into SIMD groups and runs the fragment shader on them.
 *
 * - A quad is 2x2 pixels, with x in bit 0 of the lane and y in bit 1. A SIMD group is a block of
 * 8x4 pixels, with its quads in two rows of four. Along edges, quads of several primitives share a
 *   group (both measured on an M2 Max), here unless the state forbids triangle merging.
 * - A quad's uncovered pixels run as helper lanes, for derivatives, and their stores are dropped.
 *   Killed lanes run on as helpers (assumed).
 * - The shader runs once for each pixel. Shading by sample is a loop that the driver adds to it.
 * - Two fragments of one sample never share a SIMD group, so that blending sees them in order.
 */
#include "model/raster/fragment.h"

#include "model/simd.h"

#define FIRST_OF_EACH_QUAD 0x11111111u

static bool shader_tests(const struct g13_ppp_control *control)
{
	return !control->no_tag_write &&
	       (control->pass_type == G13_PASS_TYPE_PUNCH_THROUGH ||
		control->pass_type == G13_PASS_TYPE_TRANSLUCENT_PUNCH_THROUGH);
}

INLINE vuint spread_samples(const struct samples *samples, unsigned count, unsigned i)
{
	vuint masks = (vuint)v_mask(samples->lanes[0], i) & 1;

	for (unsigned s = 1; s < count; s++)
		masks |= (vuint)v_mask(samples->lanes[s], i) & 1u << s;
	return masks;
}

INLINE struct wave *start_wave(struct tile *tile, const struct shader *shader, unsigned lanes)
{
	struct wave *wave = wave_start_main(tile->worker, 0, shader, lanes);

	wave->tile = tile->render->tile;
	wave->group[2] = tile->layer;
	return wave;
}

static void shade(struct tile *tile, const struct shader *shader, const struct quad_list *list)
{
	struct wave *wave = start_wave(tile, shader, list->count * QUAD_LANES);
	unsigned samples = tile->render->tile.samples;
	struct quads *quads = wave->quads = &tile->quads;

	quads->surfaces = list->surfaces;
	quads->tests_late = tile->draw && shader_tests(&tile->draw->ppp->control);
	foreach_part(i) {
		vuint pixels =
			v_by_quad(q, i, list->first_pixels[q]) + V(lane_numbers[i]) % QUAD_LANES;

		/* pixel_x() in the low half, and pixel_y() in the high. */
		vuint both = (pixels | pixels << 15) & 0x01550155;

		both = (both | both >> 1) & 0x01330133;
		both = (both | both >> 2) & 0x010f010f;
		both = (both | both >> 4) & 0x001f001f;

		vuint x = (both & UINT16_MAX) + tile->box.min_x, y = (both >> 16) + tile->box.min_y;

		V(quads->pixels[i]) = pixels;
		V(wave->global[0][i]) = x;
		V(wave->global[1][i]) = y;
		V(quads->centre_x[i]) = v_to_floats(x % TILE_SIDE) + 0.5f;
		V(quads->centre_y[i]) = v_to_floats(y % TILE_SIDE) + 0.5f;
		V(quads->untested[i]) = V(quads->coverage[i]) =
			spread_samples(&list->live, samples, i);
		V(quads->input_coverage[i]) = spread_samples(&list->covered, samples, i);
	}
	wave_finish(wave);
	for (unsigned s = 0; observed(tile->worker, EVENT_FRAGMENT) && s < samples; s++)
		quads_report(quads, FATE_SHADED, s, lanes_with(i, quads->coverage[i] >> s & 1));
}

SIMD_FUNCTION(void, tile_shade_corner)(struct tile *tile, const struct shader *shader)
{
	struct wave *wave = start_wave(tile, shader, 1);

	foreach_part(i) {
		V(wave->global[0][i]) = v_words(tile->box.min_x);
		V(wave->global[1][i]) = v_words(tile->box.min_y);
	}
	wave_finish(wave);
}

/* From Morton order to two rows of quads. */
INLINE uint32_t in_rows(uint32_t lanes)
{
	return (lanes & 0xff0000ff) | (lanes >> 8 & 0xff00) | (lanes << 8 & 0xff0000);
}

INLINE void shade_block(struct tile *tile, const struct shader *shader,
			const struct surface *surface, const struct covered_block *block,
			unsigned samples)
{
	static const uint32_t first_pixels[WAVE_QUADS] = { 0, 4, 16, 20, 8, 12, 24, 28 };
	struct quad_list list;

	for (unsigned q = 0; q < WAVE_QUADS; q++) {
		list.first_pixels[q] = block->block * LANES + first_pixels[q];
		list.surfaces[q] = surface;
	}
	for (unsigned s = 0; s < samples; s++) {
		list.live.lanes[s] = in_rows(block->live.lanes[s]);
		list.covered.lanes[s] = in_rows(block->covered.lanes[s]);
	}
	list.count = WAVE_QUADS;
	shade(tile, shader, &list);
}

SIMD_FUNCTION(void, tile_shade_block)
(struct tile *tile, const struct shader *shader, unsigned block)
{
	struct covered_block whole = { .block = block };

	for (unsigned s = 0; s < MAX_SAMPLES; s++)
		whole.live.lanes[s] = whole.covered.lanes[s] = UINT32_MAX;
	shade_block(tile, shader, NULL, &whole, MAX_SAMPLES);
}

static void flush(struct tile *tile)
{
	struct quad_list *queue = &tile->queue;

	for (unsigned q = 0; q < WAVE_QUADS; q++) {
		queue->first_pixels[q] = queue->first_pixels[MIN(q, queue->count - 1)];
		queue->surfaces[q] = queue->surfaces[MIN(q, queue->count - 1)];
		tile->waiting[queue->first_pixels[q] / LANES] = (struct samples){ 0 };
	}
	shade(tile, tile->draw->fragment->shader, queue);
	queue->count = 0;
	queue->live = queue->covered = (struct samples){ 0 };
	tile->surface_waits = false;
}

SIMD_FUNCTION(void, fragment_flush)(struct tile *tile)
{
	if (tile->queue.count)
		flush(tile);
}

INLINE void shade_or_queue(struct tile *tile, const struct surface *surface,
			   const struct covered_block *block, unsigned samples)
{
	struct samples *waiting = &tile->waiting[block->block];
	struct quad_list *queue = &tile->queue;
	uint32_t any = 0, clash = 0;

	for (unsigned s = 0; s < samples; s++) {
		any |= block->live.lanes[s];
		clash |= block->live.lanes[s] & waiting->lanes[s];
	}
	if (clash)
		flush(tile);

	any |= any >> 1;
	any = (any | any >> 2) & FIRST_OF_EACH_QUAD;
	if (any == FIRST_OF_EACH_QUAD)
		return shade_block(tile, tile->draw->fragment->shader, surface, block, samples);

	foreach_bit(from, any) {
		unsigned to = queue->count * QUAD_LANES;

		for (unsigned s = 0; s < samples; s++) {
			uint32_t live = block->live.lanes[s] >> from & BIT_MASK(QUAD_LANES);

			waiting->lanes[s] |= live << from;
			queue->live.lanes[s] |= live << to;
			queue->covered.lanes[s] |=
				(block->covered.lanes[s] >> from & BIT_MASK(QUAD_LANES)) << to;
		}
		queue->first_pixels[queue->count] = block->block * LANES + from;
		queue->surfaces[queue->count] = surface;
		tile->surface_waits = true;
		if (++queue->count == WAVE_QUADS)
			flush(tile);
	}
}

INLINE struct surface *next_surface(struct tile *tile, const struct primitive *primitive)
{
	tile->surface_index += tile->surface_waits;
	if (tile->surface_index == ARRAY_SIZE(tile->surfaces))
		tile->surface_index = 0;
	tile->surface_waits = false;
	surface_init(&tile->surfaces[tile->surface_index], tile, primitive);
	return &tile->surfaces[tile->surface_index];
}

static void shade_surface(struct tile *tile, struct surface *surface,
			  const struct covered_block *blocks, unsigned count)
{
	unsigned samples = tile->render->tile.samples;

	surface_find_coefficients(surface, tile);
	for (const struct covered_block *block = blocks; block < blocks + count; block++) {
		if (samples == 1) /* gets its own code */
			shade_or_queue(tile, surface, block, 1);
		else
			shade_or_queue(tile, surface, block, samples);
	}
}

SIMD_FUNCTION(void, fragment_shade)
(struct tile *tile, const struct covered_block *blocks, unsigned count)
{
	shade_surface(tile, next_surface(tile, blocks->primitive), blocks, count);
}

static void report_tests(struct tile *tile, const struct covered_block *block)
{
	for (unsigned s = 0; s < tile->render->tile.samples; s++) {
		uint32_t live = block->live.lanes[s];

		block_report(tile, FATE_FAILED, block->primitive, block->block, s,
			     block->covered.lanes[s] & ~live);
		block_report(tile, FATE_NO_SHADER, block->primitive, block->block, s,
			     tile->draw->ppp->control.no_tag_write ? live : 0);
	}
}

SIMD_FUNCTION(void, fragment_draw)
(struct tile *tile, const struct primitive *primitive, bool defers)
{
	const struct g13_ppp_control *control = &tile->draw->ppp->control;
	struct covered_block *blocks = &tile->deferred[tile->deferred_count];
	struct surface *surface = next_surface(tile, primitive);
	unsigned count = raster_primitive(tile, primitive, blocks);

	if (!count)
		return;
	for (unsigned c = 0; !control->no_tag_write && c < 3; c++)
		__builtin_prefetch(primitive->corners[c] + POSITION_WORDS);

	bool any_lives = shader_tests(control) || depth_test_blocks(tile, surface, blocks, count);

	for (unsigned i = 0; observed(tile->worker, EVENT_FRAGMENT) && i < count; i++)
		report_tests(tile, &blocks[i]);
	if (defers)
		tile->deferred_count += any_lives ? count : 0;
	else if (any_lives && !control->no_tag_write)
		shade_surface(tile, surface, blocks, count);
}
